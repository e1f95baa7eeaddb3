#include "skep/write/partitioner.h"

#include <algorithm>
#include <optional>
#include <utility>

#include <arrow/array/array_binary.h>
#include <arrow/record_batch.h>
#include <fmt/format.h>

#include "skep/base/text.h"
#include "skep/write/event_clock.h"
#include "skep/write/key_speller.h"
#include "skep/write/key_template.h"
#include "skep/write/row_labels.h"

namespace skep {
namespace {

// A partition key and where its value comes from: the input field of its name, unless it has a
// rule.
struct Key {
  enum class Source : std::uint8_t { kInput, kFixed, kDerived };

  Field field;
  Source source = Source::kInput;
  std::string rule;  // What follows "key=".
  int column = 0;    // Of the input field. A derived key has none.
  PartitionValue fixed_value;
  KeyTemplate derivation;
};

Result<void> AssignRule(std::string_view rule, Key::Source source, std::vector<Key>& keys) {
  const std::string_view flag = source == Key::Source::kFixed ? "--partition" : "--derive";
  const std::size_t equals = rule.find('=');
  if (equals == std::string_view::npos) {
    return Fail(ErrorCode::kUsage, fmt::format("{}: {} is not KEY=VALUE", flag, Quote(rule)));
  }
  const std::string_view name = Trim(rule.substr(0, equals));
  const auto key = std::ranges::find_if(
      keys, [&](const Key& candidate) { return EqualsIgnoreCase(candidate.field.name, name); });
  if (key == keys.end()) {
    std::vector<std::string> names;
    names.reserve(keys.size());
    for (const Key& other : keys) names.push_back(other.field.name);
    std::string hint = DidYouMean(name, names);
    if (hint.empty()) {
      hint = keys.empty() ? "the table is not partitioned" : "its keys are " + Join(names, ", ");
    }
    return Fail(ErrorCode::kUsage,
                fmt::format("{}: the table has no partition key {}", flag, Quote(name)), hint);
  }
  if (key->source != Key::Source::kInput) {
    return Fail(ErrorCode::kUsage, fmt::format("partition key {} is given twice", key->field.name),
                "give each key one --partition or one --derive");
  }
  key->source = source;
  key->rule = rule.substr(equals + 1);
  return {};
}

// A flag's value that does not fit its key is the caller's mistake, and no flag for times mends it.
Failure BadRule(std::string_view flag, const Key& key, const Error& error, std::string_view hint) {
  return Fail(ErrorCode::kUsage, fmt::format("{}: {}", flag, error.message),
              std::string(IsTime(key.field.type.kind) ? hint : ""));
}

RowLabels LabelTexts(const arrow::Array& column) {
  Check(column.type_id() == arrow::Type::STRING, "partition keys are decoded as text");
  const auto& texts = static_cast<const arrow::StringArray&>(column);
  RowLabels labels;
  LabelCache<std::string_view> distinct;
  for (std::int64_t row = 0; row < texts.length(); ++row) {
    const std::string_view text = texts.IsNull(row) ? std::string_view() : texts.GetView(row);
    labels.Push(distinct.Get(text, [&] { return labels.Add(std::string(text)); }));
  }
  return labels;
}

// Adds the dotted names of the dates and timestamps in a column.
void ListTimes(const std::string& name, const Type& type, std::vector<std::string>& names) {
  if (IsTime(type.kind)) names.push_back(name);
  for (const Field& child : type.children) ListTimes(name + "." + child.name, child.type, names);
}

class RulePartitioner final : public Partitioner {
 public:
  Result<void> Prepare(const TableDefinition& table, const PartitionRules& rules,
                       const ValueOptions& options) {
    SKEP_ASSIGN(input_times_, TimeParser::Make(options));
    SKEP_ASSIGN(rule_times_, TimeParser::Make({.timezone = options.timezone}));
    ValueOptions truncating = options;
    truncating.truncate_times = true;
    SKEP_ASSIGN(source_times_, TimeParser::Make(truncating));

    for (const Field& field : table.partition_keys) keys_.push_back({.field = field});
    for (const std::string& rule : rules.fixed)
      SKEP_TRY(AssignRule(rule, Key::Source::kFixed, keys_));
    for (const std::string& rule : rules.derived)
      SKEP_TRY(AssignRule(rule, Key::Source::kDerived, keys_));

    // Keys are decoded as text, so that each distinct value is converted only once.
    fields_ = table.columns;
    for (Key& key : keys_) {
      if (key.source == Key::Source::kDerived) continue;
      key.column = static_cast<int>(fields_.size());
      fields_.push_back({.name = key.field.name, .type = {.kind = TypeKind::kString}});
    }
    for (Key& key : keys_) {
      if (key.source == Key::Source::kFixed) SKEP_TRY(PrepareFixed(key));
      if (key.source == Key::Source::kDerived) {
        SKEP_TRY(PrepareDerived(key, rules.has_record_times, table.columns.size()));
      }
    }
    std::vector<KeyTemplate::Part> parts;
    for (const Key& key : keys_) parts.append_range(key.derivation.parts());
    clock_ = EventClock::Of(parts, source_times_);

    std::vector<std::string> times;
    for (const Field& column : table.columns) ListTimes(column.name, column.type, times);
    for (const Key& key : keys_) {
      if (key.source != Key::Source::kDerived) ListTimes(key.field.name, key.field.type, times);
    }
    for (const KeyTemplate::Part& part : parts) {
      const std::string& name = part.source.name();
      if (!std::ranges::contains(times, name)) times.push_back(name);
    }
    return CheckTimeFormatColumns(options, times);
  }

  const std::vector<Field>& input_fields() const override { return fields_; }
  const std::vector<PartitionKeyValue>& fixed_keys() const override { return fixed_keys_; }
  const EventClock* clock() const override { return clock_ ? &*clock_ : nullptr; }

  Result<std::vector<PartitionRows>> Split(const DecodedRows& rows,
                                           const RowChunk& chunk) const override {
    std::vector<PartitionRows> partitions;
    const std::int64_t count = rows.batch->num_rows();
    if (count == 0) return partitions;
    RowLabels paths(count, "");
    for (const Key& key : keys_) {
      SKEP_ASSIGN(RowLabels segments, KeyTexts(key, rows, chunk));
      const auto to_segment = [&](const RowLabels::Text& text) -> Result<RowLabels::Text> {
        SKEP_ASSIGN(const PartitionValue value, KeyValue(key, text.value_or("")));
        return (&key == &keys_.front() ? "" : "/") + PartitionSegment(key.field.name, value);
      };
      SKEP_TRY(segments.Rewrite(to_segment, chunk));
      paths.Append(segments);
    }
    for (const RowLabels::Text& path : paths.texts())
      partitions.push_back({.path = path.value_or("")});
    for (std::int32_t row = 0; row < count; ++row)
      partitions[paths.of_row()[row]].rows.push_back(row);
    return partitions;
  }

 private:
  Result<void> PrepareFixed(Key& key) {
    Result<PartitionValue> value = SpellKeyValue(key.field, key.rule, rule_times_);
    if (!value) return BadRule("--partition", key, value.error(), "write it like 2026-01-05");
    key.fixed_value = *std::move(value);
    fixed_keys_.push_back({.key = key.field.name, .value = key.fixed_value});
    return {};
  }

  Result<void> PrepareDerived(Key& key, bool has_record_times, std::size_t column_count) {
    SKEP_ASSIGN(key.derivation,
                KeyTemplate::Parse(key.rule, has_record_times, column_count, fields_));
    const Result<PartitionValue> example =
        SpellKeyValue(key.field, key.derivation.Example(), rule_times_);
    if (!example)
      return BadRule("--derive", key, example.error(), "begin the pattern with yyyy-MM-dd");
    return {};
  }

  Result<RowLabels> KeyTexts(const Key& key, const DecodedRows& rows, const RowChunk& chunk) const {
    if (key.source == Key::Source::kDerived) return key.derivation.Fill(source_times_, rows, chunk);
    return LabelTexts(*rows.batch->column(key.column));
  }

  Result<PartitionValue> KeyValue(const Key& key, std::string_view text) const {
    const TimeParser& times = key.source == Key::Source::kDerived ? rule_times_ : input_times_;
    SKEP_ASSIGN(PartitionValue value, SpellKeyValue(key.field, text, times));
    if (key.source != Key::Source::kFixed) return value;
    if (value && value != key.fixed_value) {
      return Fail(ErrorCode::kBadInput,
                  fmt::format("field {} is {}, but --partition says {}", key.field.name,
                              Quote(text), Quote(key.rule)),
                  "leave out that --partition to send each row to its own partition");
    }
    return key.fixed_value;
  }

  TimeParser input_times_;
  TimeParser rule_times_;    // For flags' values and templates' results, which are year-first.
  TimeParser source_times_;  // For the sources of derived keys, whose nanoseconds do not matter.
  std::vector<Key> keys_;
  std::vector<Field> fields_;
  std::vector<PartitionKeyValue> fixed_keys_;
  std::optional<EventClock> clock_;
};

}  // namespace

Result<std::shared_ptr<const Partitioner>> Partitioner::Make(const TableDefinition& table,
                                                             const PartitionRules& rules,
                                                             const ValueOptions& options) {
  auto partitioner = std::make_shared<RulePartitioner>();
  SKEP_TRY(partitioner->Prepare(table, rules, options));
  return partitioner;
}

}  // namespace skep
