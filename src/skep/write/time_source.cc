#include "skep/write/time_source.h"

#include <algorithm>
#include <map>
#include <optional>

#include <arrow/array.h>
#include <arrow/record_batch.h>
#include <fmt/format.h>

#include "skep/base/text.h"
#include "skep/rows/absent_fields.h"
#include "skep/rows/arrow_status.h"

namespace skep {
namespace {

// Labels each row with its formatted time, formatting once for each step of the pattern.
class TimeLabeller {
 public:
  TimeLabeller(const TimePattern& pattern, const TimeZone& zone) : pattern_(pattern), zone_(zone) {}

  void Push(std::int64_t instant) {
    const int offset = zone_.OffsetSecondsAt(instant);
    const std::int64_t local = instant + (offset * kMicrosPerSecond);
    auto& steps = shows_offset_ ? steps_by_offset_[offset] : steps_;
    labels_.Push(steps.Get(FloorDivide(local, step_micros_),
                           [&] { return labels_.Add(pattern_.Format(local, offset)); }));
  }

  void PushNull() {
    if (!null_label_) null_label_ = labels_.Add(std::nullopt);
    labels_.Push(*null_label_);
  }

  RowLabels Finish() { return std::move(labels_); }

 private:
  const TimePattern& pattern_;
  const TimeZone& zone_;
  std::int64_t step_micros_ = pattern_.StepMicros();
  bool shows_offset_ = pattern_.shows_offset();
  LabelCache<std::int64_t> steps_;
  std::map<int, LabelCache<std::int64_t>> steps_by_offset_;
  std::optional<std::int32_t> null_label_;
  RowLabels labels_;
};

bool CanHoldTime(TypeKind kind) {
  return IsTime(kind) || kind == TypeKind::kInt || kind == TypeKind::kBigInt ||
         kind == TypeKind::kString || kind == TypeKind::kVarchar;
}

bool IsZoneless(TypeKind kind) {
  return kind == TypeKind::kDate || kind == TypeKind::kTimestampNtz;
}

std::vector<Field>::iterator FindNamed(std::vector<Field>& fields, std::string_view name) {
  return std::ranges::find_if(fields,
                              [&](const Field& f) { return EqualsIgnoreCase(f.name, name); });
}

Failure NoSuchMember(std::string_view name, const std::vector<Field>& members,
                     std::string_view member) {
  std::vector<std::string> names;
  names.reserve(members.size());
  for (const Field& field : members) names.push_back(field.name);
  const std::string near = DidYouMean(member, names);
  return Fail(ErrorCode::kUsage,
              fmt::format("--derive reads {}, but the table's struct has no field {}", Quote(name),
                          Quote(member)),
              near.empty() ? "add the field to the struct" : near);
}

// `digits` holds the text of a number.
std::string_view TextAt(const arrow::Array& column, std::int64_t row,
                        std::optional<fmt::format_int>& digits) {
  if (column.type_id() == arrow::Type::STRING) {
    return static_cast<const arrow::StringArray&>(column).GetView(row);
  }
  const fmt::format_int& text = digits.emplace(
      column.type_id() == arrow::Type::INT32 ? column.data()->GetValues<std::int32_t>(1)[row]
                                             : column.data()->GetValues<std::int64_t>(1)[row]);
  return {text.data(), text.size()};
}

void ReadRecordTimes(const DecodedRows& rows, auto& sink) {
  // The end of the year 9999. A producer can set any time, and a later one is as good as none.
  constexpr std::int64_t kEndMs = 253'402'300'800'000;
  Check(std::ssize(rows.origins) == rows.batch->num_rows(), "each row has a record time");
  for (const DecodedRows::Origin& origin : rows.origins) {
    if (origin.time_ms < 0 || origin.time_ms >= kEndMs) {
      sink.PushNull();
    } else {
      sink.Push(origin.time_ms * 1000);
    }
  }
}

struct InstantList {
  std::vector<std::optional<std::int64_t>> instants;

  void Push(std::int64_t instant) { instants.emplace_back(instant); }
  void PushNull() { instants.emplace_back(); }
};

}  // namespace

Result<TimeSource> TimeSource::Resolve(std::string_view name, std::size_t column_count,
                                       std::vector<Field>& fields) {
  TimeSource source;
  source.name_ = name;
  if (name == kRecordTime) return source;

  // A leading dot marks a field, so that one can be called @timestamp.
  if (TakeChar(name, '.')) source.name_ = name;
  // A column's own name may hold a dot.
  const std::vector<std::string_view> steps =
      FindNamed(fields, name) != fields.end() ? std::vector{name} : Split(name, '.');
  std::vector<Field>* members = &fields;
  bool in_table = false;
  for (const std::string_view& step : steps) {
    const bool last = &step == &steps.back();
    auto field = FindNamed(*members, step);
    if (field == members->end()) {
      if (in_table) return NoSuchMember(name, *members, step);
      field =
          members->insert(field, {.name = std::string(step),
                                  .type = {.kind = last ? TypeKind::kString : TypeKind::kStruct}});
    }
    source.path_.push_back(static_cast<int>(field - members->begin()));
    in_table = std::cmp_less(source.path_.front(), column_count);
    if (last ? !CanHoldTime(field->type.kind) : field->type.kind != TypeKind::kStruct) {
      return Fail(
          ErrorCode::kUsage,
          fmt::format("--derive cannot read a time from {}: {} is {}", Quote(name), field->name,
                      ToString(field->type)),
          "name a TIMESTAMP, DATE, INT, BIGINT or STRING column, or such a field of a struct");
    }
    source.type_ = field->type;
    members = &field->type.children;
  }
  source.confirmed_ = std::make_shared<std::atomic<bool>>(in_table);
  return source;
}

Result<void> TimeSource::RefuseMisspelling(const DecodedRows& rows, const RowChunk& chunk) const {
  if (*confirmed_) return {};
  if (HasFieldFor(rows, name_)) {
    *confirmed_ = true;
    return {};
  }
  std::vector<std::string> names = rows.batch->schema()->field_names();
  std::erase_if(names, [&](const std::string& name) { return EqualsIgnoreCase(name, name_); });
  for (const auto& [name, count] : rows.unknown_fields) names.push_back(name);
  const std::string near = DidYouMean(name_, names);
  // With a near name at hand the flag is at fault, and no record is to be set aside for it.
  return Failure(
      Error{.code = near.empty() ? ErrorCode::kBadInput : ErrorCode::kRefused,
            .message = fmt::format("--derive reads {}, which is in neither the table nor the input",
                                   Quote(name_)),
            .at = chunk.Locate(0),
            .hint = near.empty() ? "name the field that holds the time" : near});
}

Result<void> TimeSource::Read(const TimeParser& times, const DecodedRows& rows,
                              const RowChunk& chunk, auto& sink) const {
  if (path_.empty()) {
    ReadRecordTimes(rows, sink);
    return {};
  }
  SKEP_TRY(RefuseMisspelling(rows, chunk));
  SKEP_ASSIGN(const std::shared_ptr<arrow::Array> column,
              FromArrow(arrow::FieldPath(path_).GetFlattened(*rows.batch), ErrorCode::kIo, name_));

  const arrow::ArrayData& data = *column->data();
  const TimeParser& own_times = times.For(name_);
  std::optional<fmt::format_int> digits;
  for (std::int64_t row = 0; row < data.length; ++row) {
    if (column->IsNull(row)) {
      sink.PushNull();
    } else if (type_.kind == TypeKind::kTimestamp || type_.kind == TypeKind::kTimestampNtz) {
      sink.Push(data.GetValues<std::int64_t>(1)[row]);
    } else if (type_.kind == TypeKind::kDate) {
      sink.Push(data.GetValues<std::int32_t>(1)[row] * kMicrosPerDay);
    } else {
      const std::string_view text = TextAt(*column, row, digits);
      std::int64_t instant = 0;
      const ValueFault fault = own_times.ParseInstant(text, instant);
      if (fault == ValueFault::kNone) {
        sink.Push(instant);
      } else if (text.empty()) {
        sink.PushNull();
      } else {
        Error error = DescribeFault(
            fault, fmt::format("cannot derive a partition from {} in field {}", Quote(text), name_),
            text, times.options(), name_);
        error.at = chunk.Locate(row);
        return Failure(std::move(error));
      }
    }
  }
  return {};
}

Result<RowLabels> TimeSource::Format(const TimePattern& pattern, const TimeParser& times,
                                     const DecodedRows& rows, const RowChunk& chunk) const {
  // A date is the same in every zone.
  const TimeZone utc;
  TimeLabeller labeller(pattern, IsZoneless(type_.kind) ? utc : times.zone());
  SKEP_TRY(Read(times, rows, chunk, labeller));
  return labeller.Finish();
}

Result<std::vector<std::optional<std::int64_t>>> TimeSource::Instants(const TimeParser& times,
                                                                      const DecodedRows& rows,
                                                                      const RowChunk& chunk) const {
  InstantList list;
  list.instants.reserve(rows.batch->num_rows());
  SKEP_TRY(Read(times, rows, chunk, list));
  for (auto& instant : list.instants) {
    if (instant && IsZoneless(type_.kind)) instant = times.zone().ToInstant(*instant);
  }
  return std::move(list.instants);
}

}  // namespace skep
