#include "skep/format/json/printer.h"

#include <map>
#include <utility>
#include <vector>

#include <arrow/array.h>
#include <arrow/extension_type.h>
#include <arrow/util/base64.h>
#include <arrow/util/decimal.h>
#include <fmt/format.h>

#include "skep/base/text.h"
#include "skep/rows/scalar_text.h"

namespace skep {
namespace {

using Id = arrow::Type;

// What a printer is made for.
struct Column {
  const Type& declared;
  const arrow::DataType& stored;
  const TimeZone& zone;
  ZonelessTimes zoneless;
  std::string path;

  Column As(const arrow::DataType& type) const { return {declared, type, zone, zoneless, path}; }
  Column Child(std::size_t index, const arrow::DataType& type) const {
    const Field& field = declared.children[index];
    return {field.type, type, zone, zoneless, path.empty() ? field.name : path + "." + field.name};
  }
};

Result<JsonPrinter> Make(const Column& column);

Failure Mismatch(const Column& column) {
  return Fail(ErrorCode::kCorrupt,
              fmt::format("column {} is {} in the table, but {} in the file", Quote(column.path),
                          ToString(column.declared), column.stored.ToString()));
}

// `print` gets an array of its own type, and no NULL.
template <typename Array, typename Print>
JsonPrinter Typed(Print print) {
  return [print = std::move(print)](const arrow::Array& array, std::int64_t row,
                                    std::string& out) -> Result<void> {
    if (array.IsNull(row)) {
      out += "null";
    } else if constexpr (std::is_void_v<std::invoke_result_t<Print, const Array&, std::int64_t,
                                                             std::string&>>) {
      print(static_cast<const Array&>(array), row, out);
    } else {
      return print(static_cast<const Array&>(array), row, out);
    }
    return {};
  };
}

Result<void> Printable(bool printed, const std::string& path, std::string_view fault) {
  if (printed) return {};
  return Fail(ErrorCode::kCorrupt, fmt::format("column {} holds {}", Quote(path), fault));
}

template <typename Array>
JsonPrinter Number() {
  return Typed<Array>([](const Array& array, std::int64_t row, std::string& out) {
    if constexpr (std::is_floating_point_v<typename Array::value_type>) {
      AppendJsonReal(array.Value(row), out);
    } else {
      out += fmt::format_int(+array.Value(row)).c_str();
    }
  });
}

template <typename Array, typename Value>
JsonPrinter Decimal(const Column& column) {
  const int scale = static_cast<const arrow::DecimalType&>(column.stored).scale();
  return Typed<Array>([scale](const Array& array, std::int64_t row, std::string& out) {
    AppendJsonDecimal(Value(array.GetValue(row)).ToIntegerString(), scale, out);
  });
}

Result<JsonPrinter> MakeNumber(const Column& column) {
  switch (column.stored.id()) {
    case Id::INT8:
      return Number<arrow::Int8Array>();
    case Id::INT16:
      return Number<arrow::Int16Array>();
    case Id::INT32:
      return Number<arrow::Int32Array>();
    case Id::INT64:
      return Number<arrow::Int64Array>();
    case Id::UINT8:
      return Number<arrow::UInt8Array>();
    case Id::UINT16:
      return Number<arrow::UInt16Array>();
    case Id::UINT32:
      return Number<arrow::UInt32Array>();
    case Id::UINT64:
      return Number<arrow::UInt64Array>();
    case Id::DOUBLE:
      return Number<arrow::DoubleArray>();
    case Id::FLOAT:
      if (column.declared.kind == TypeKind::kFloat) return Number<arrow::FloatArray>();
      return Typed<arrow::FloatArray>([](const auto& array, std::int64_t row, std::string& out) {
        AppendJsonReal(static_cast<double>(array.Value(row)), out);
      });
    case Id::DECIMAL32:
      return Decimal<arrow::Decimal32Array, arrow::Decimal32>(column);
    case Id::DECIMAL64:
      return Decimal<arrow::Decimal64Array, arrow::Decimal64>(column);
    case Id::DECIMAL128:
      return Decimal<arrow::Decimal128Array, arrow::Decimal128>(column);
    case Id::DECIMAL256:
      return Decimal<arrow::Decimal256Array, arrow::Decimal256>(column);
    default:
      return Mismatch(column);
  }
}

// The table decides between text and Base64, since older writers do not mark their strings.
template <typename Array>
JsonPrinter Bytes(const Column& column) {
  if (column.declared.kind == TypeKind::kBinary) {
    return Typed<Array>([](const Array& array, std::int64_t row, std::string& out) {
      AppendJsonString(arrow::util::base64_encode(array.GetView(row)), out);
    });
  }
  return Typed<Array>([path = column.path](const Array& array, std::int64_t row, std::string& out) {
    return Printable(AppendJsonString(array.GetView(row), out), path, "text that is not UTF-8");
  });
}

Result<JsonPrinter> MakeBytes(const Column& column) {
  const Id::type id = column.stored.id();
  if (arrow::is_binary_like(id)) return Bytes<arrow::BinaryArray>(column);
  if (arrow::is_large_binary_like(id)) return Bytes<arrow::LargeBinaryArray>(column);
  if (arrow::is_binary_view_like(id)) return Bytes<arrow::BinaryViewArray>(column);
  if (id == Id::FIXED_SIZE_BINARY) return Bytes<arrow::FixedSizeBinaryArray>(column);
  return Mismatch(column);
}

Result<JsonPrinter> MakeBoolean(const Column& column) {
  if (column.stored.id() != Id::BOOL) return Mismatch(column);
  return Typed<arrow::BooleanArray>([](const auto& array, std::int64_t row, std::string& out) {
    out += array.Value(row) ? "true" : "false";
  });
}

Result<JsonPrinter> MakeDate(const Column& column) {
  if (column.stored.id() != Id::DATE32) return Mismatch(column);
  return Typed<arrow::Date32Array>(
      [path = column.path](const auto& array, std::int64_t row, std::string& out) {
        return Printable(AppendJsonDate(array.Value(row), out), path,
                         "a date outside the years 0 to 9999");
      });
}

// The instant at which the zone's clocks show `time`, in the same ticks. A time far outside the
// years that can be printed stays as it is.
std::int64_t InstantOf(std::int64_t time, std::int64_t ticks, const TimeZone& zone) {
  constexpr std::int64_t kMostSeconds = 1'000'000'000'000;
  const std::int64_t seconds = FloorDivide(time, ticks);
  if (seconds < -kMostSeconds || seconds > kMostSeconds) return time;
  const std::int64_t shift =
      (zone.ToInstant(seconds * kMicrosPerSecond) / kMicrosPerSecond) - seconds;
  return static_cast<std::int64_t>(
      std::clamp<__int128>(static_cast<__int128>(time) + (shift * ticks), INT64_MIN, INT64_MAX));
}

Result<JsonPrinter> MakeTimestamp(const Column& column) {
  if (column.stored.id() != Id::TIMESTAMP) return Mismatch(column);
  const auto& type = static_cast<const arrow::TimestampType&>(column.stored);
  std::int64_t ticks = 1;
  for (int coarser = arrow::TimeUnit::SECOND; coarser < type.unit(); ++coarser) ticks *= 1000;
  if (column.declared.kind == TypeKind::kTimestampNtz) {
    if (!type.timezone().empty()) return Mismatch(column);
    return Typed<arrow::TimestampArray>(
        [ticks, path = column.path](const auto& array, std::int64_t row, std::string& out) {
          return Printable(AppendJsonWallClock(array.Value(row), ticks, out), path,
                           "a time outside the years 0 to 9999");
        });
  }
  const bool is_local = type.timezone().empty() && column.zoneless != ZonelessTimes::kUtc;
  return Typed<arrow::TimestampArray>([ticks, is_local, zone = column.zone, path = column.path](
                                          const auto& array, std::int64_t row, std::string& out) {
    const std::int64_t time =
        is_local ? InstantOf(array.Value(row), ticks, zone) : array.Value(row);
    return Printable(AppendJsonTime(time, ticks, zone, out), path,
                     "a time outside the years 0 to 9999");
  });
}

template <typename Array>
Result<JsonPrinter> List(const Column& column) {
  SKEP_ASSIGN(JsonPrinter element, Make(column.Child(0, *column.stored.field(0)->type())));
  return Typed<Array>([element = std::move(element)](const Array& array, std::int64_t row,
                                                     std::string& out) -> Result<void> {
    out += '[';
    for (std::int64_t i = 0; i < array.value_length(row); ++i) {
      if (i > 0) out += ',';
      SKEP_TRY(element(*array.values(), array.value_offset(row) + i, out));
    }
    out += ']';
    return {};
  });
}

Result<JsonPrinter> MakeList(const Column& column) {
  switch (column.stored.id()) {
    case Id::LIST:
      return List<arrow::ListArray>(column);
    case Id::LARGE_LIST:
      return List<arrow::LargeListArray>(column);
    case Id::FIXED_SIZE_LIST:
      return List<arrow::FixedSizeListArray>(column);
    default:
      return Mismatch(column);
  }
}

Result<JsonPrinter> MakeMap(const Column& column) {
  if (column.stored.id() != Id::MAP) return Mismatch(column);
  const auto& type = static_cast<const arrow::MapType&>(column.stored);
  SKEP_ASSIGN(JsonPrinter key, Make(column.Child(0, *type.key_type())));
  SKEP_ASSIGN(JsonPrinter value, Make(column.Child(1, *type.item_type())));
  const bool as_pairs = IsNested(column.declared.children[0].type);
  return Typed<arrow::MapArray>(
      [key = std::move(key), value = std::move(value), as_pairs](
          const arrow::MapArray& array, std::int64_t row, std::string& out) -> Result<void> {
        out += as_pairs ? '[' : '{';
        for (std::int64_t i = 0; i < array.value_length(row); ++i) {
          if (i > 0) out += ',';
          if (as_pairs) out += R"({"key":)";
          const std::size_t start = out.size();
          SKEP_TRY(key(*array.keys(), array.value_offset(row) + i, out));
          if (!as_pairs && out[start] != '"') out.insert(start, 1, '"') += '"';
          out += as_pairs ? R"(,"value":)" : ":";
          SKEP_TRY(value(*array.items(), array.value_offset(row) + i, out));
          if (as_pairs) out += '}';
        }
        out += as_pairs ? ']' : '}';
        return {};
      });
}

struct Member {
  std::string label;  // From the comma to the colon.
  int index = 0;
  JsonPrinter print;  // None if the member is not stored.
};

Result<JsonPrinter> MakeStruct(const Column& column) {
  if (column.stored.id() != Id::STRUCT) return Mismatch(column);
  std::multimap<std::string, int> stored;
  for (int i = 0; i < column.stored.num_fields(); ++i) {
    stored.emplace(ToLower(column.stored.field(i)->name()), i);
  }
  std::vector<Member> members(column.declared.children.size());
  for (std::size_t i = 0; i < members.size(); ++i) {
    const std::string& name = column.declared.children[i].name;
    Member& member = members[i];
    if (i > 0) member.label = ",";
    SKEP_TRY(Printable(AppendJsonString(name, member.label), name, "a name that is not UTF-8"));
    member.label += ':';
    const auto [first, last] = stored.equal_range(ToLower(name));
    if (first == last) continue;
    if (std::next(first) != last) {
      return Fail(ErrorCode::kCorrupt,
                  fmt::format("the file has several columns named {}, if letter case is ignored",
                              Quote(name)));
    }
    member.index = first->second;
    SKEP_ASSIGN(member.print, Make(column.Child(i, *column.stored.field(member.index)->type())));
  }
  return Typed<arrow::StructArray>(
      [members = std::move(members)](const arrow::StructArray& array, std::int64_t row,
                                     std::string& out) -> Result<void> {
        out += '{';
        for (const Member& member : members) {
          out += member.label;
          if (member.print) {
            SKEP_TRY(member.print(*array.field(member.index), row, out));
          } else {
            out += "null";
          }
        }
        out += '}';
        return {};
      });
}

Result<JsonPrinter> MakeDictionary(const Column& column) {
  const auto& type = static_cast<const arrow::DictionaryType&>(column.stored);
  SKEP_ASSIGN(JsonPrinter value, Make(column.As(*type.value_type())));
  return Typed<arrow::DictionaryArray>(
      [value = std::move(value)](const auto& array, std::int64_t row, std::string& out) {
        return value(*array.dictionary(), array.GetValueIndex(row), out);
      });
}

Result<JsonPrinter> MakeExtension(const Column& column) {
  const auto& type = static_cast<const arrow::ExtensionType&>(column.stored);
  SKEP_ASSIGN(JsonPrinter value, Make(column.As(*type.storage_type())));
  return Typed<arrow::ExtensionArray>(
      [value = std::move(value)](const auto& array, std::int64_t row, std::string& out) {
        return value(*array.storage(), row, out);
      });
}

Result<JsonPrinter> Make(const Column& column) {
  if (column.stored.id() == Id::DICTIONARY) return MakeDictionary(column);
  if (column.stored.id() == Id::EXTENSION) return MakeExtension(column);
  if (column.stored.id() == Id::NA) {
    return Typed<arrow::Array>([](const auto&, std::int64_t, std::string& out) { out += "null"; });
  }
  switch (column.declared.kind) {
    case TypeKind::kBoolean:
      return MakeBoolean(column);
    case TypeKind::kTinyInt:
    case TypeKind::kSmallInt:
    case TypeKind::kInt:
    case TypeKind::kBigInt:
    case TypeKind::kFloat:
    case TypeKind::kDouble:
    case TypeKind::kDecimal:
      return MakeNumber(column);
    case TypeKind::kString:
    case TypeKind::kVarchar:
    case TypeKind::kChar:
    case TypeKind::kBinary:
      return MakeBytes(column);
    case TypeKind::kDate:
      return MakeDate(column);
    case TypeKind::kTimestamp:
    case TypeKind::kTimestampNtz:
      return MakeTimestamp(column);
    case TypeKind::kArray:
      return MakeList(column);
    case TypeKind::kMap:
      return MakeMap(column);
    case TypeKind::kStruct:
      return MakeStruct(column);
  }
  std::unreachable();
}

}  // namespace

Result<JsonPrinter> MakeJsonPrinter(const Type& declared, const arrow::DataType& stored,
                                    const TimeZone& zone, ZonelessTimes zoneless) {
  return Make({declared, stored, zone, zoneless, {}});
}

}  // namespace skep
