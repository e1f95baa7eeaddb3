#include "skep/format/text/json_parser.h"

#include <map>
#include <optional>
#include <string>

#include <simdjson.h>

#include "skep/base/text.h"
#include "skep/rows/column/column_tree.h"

namespace skep {
namespace {

class JsonLineParser final : public LineParser {
 public:
  JsonLineParser(JsonTableKind kind, const Type& row, const TimeParser& times,
                 bool wants_nanoseconds)
      : LineParser(row, times, wants_nanoseconds), is_sparks_(kind == JsonTableKind::kSpark) {}

  Result<void> Parse(std::string_view line) override {
    line_.reserve(line.size() + simdjson::SIMDJSON_PADDING);
    line_ = line;
    try {
      // The other parser keeps the digits of numbers, but checks only what it is asked for.
      const simdjson::error_code checked = checker_.parse(line_).error();
      if (checked != simdjson::SUCCESS && checked != simdjson::BIGINT_ERROR)
        throw simdjson::simdjson_error(checked);
      simdjson::ondemand::document document = parser_.iterate(line_);
      SKEP_TRY(ReadFields(document.get_object(), rows()));
      if (!document.at_end()) throw simdjson::simdjson_error(simdjson::TRAILING_CONTENT);
    } catch (const simdjson::simdjson_error&) {
      return Fail(ErrorCode::kBadInput, Quote(line) + " is not one JSON object",
                  "engines differ on such a line; mend it, or read the table with its own engine");
    }
    rows().AppendNested();
    return {};
  }

 private:
  using Value = simdjson::ondemand::value;
  using JsonType = simdjson::ondemand::json_type;

  std::optional<std::size_t> FieldNamed(const Type& type, std::string_view name) {
    const auto [known, is_new] = places_.try_emplace(&type);
    for (std::size_t i = 0; is_new && i < type.children.size(); ++i) {
      const std::string& own = type.children[i].name;
      known->second[is_sparks_ ? own : ToLower(own)] = i;
      if (!is_sparks_) known->second.try_emplace("_col" + std::to_string(i), i);
    }
    const auto found = is_sparks_ ? known->second.find(name) : known->second.find(ToLower(name));
    return found != known->second.end() ? std::optional(found->second) : std::nullopt;
  }

  Result<void> ReadFields(simdjson::ondemand::object object, ColumnBuilder& column) {
    for (simdjson::ondemand::field field : object) {
      const std::string_view name = field.unescaped_key();
      const auto place = FieldNamed(column.type(), name);
      if (!place) continue;
      if (&column == &rows()) BeginColumn(*place);
      ColumnBuilder& child = column.children()[*place];
      if (child.length() > column.length())
        return Fail(ErrorCode::kBadInput, "an object has the field " + Quote(name) + " twice");
      SKEP_TRY(Read(field.value(), child));
    }
    for (ColumnBuilder& child : column.children()) {
      if (child.length() == column.length()) child.AppendNull();
    }
    return {};
  }

  Result<void> ReadEntries(simdjson::ondemand::object object, ColumnBuilder& column) {
    ColumnBuilder& keys = column.children()[0];
    const std::int64_t first = keys.length();
    for (simdjson::ondemand::field field : object) {
      const std::string_view key = field.unescaped_key();
      if (keys.AppendText(key) != ValueFault::kNone) return Misfit(key);
      SKEP_TRY(Read(field.value(), column.children()[1]));
    }
    if (HasDuplicates(keys, first)) return Fail(ErrorCode::kBadInput, "a map has a key twice");
    return {};
  }

  Result<void> Read(Value value, ColumnBuilder& column) {
    const JsonType type = value.type();
    const TypeKind kind = column.type().kind;
    if (type == JsonType::null) {
      column.AppendNull();
      return {};
    }
    if (type == JsonType::object && kind == TypeKind::kStruct) {
      SKEP_TRY(ReadFields(value.get_object(), column));
    } else if (type == JsonType::object && kind == TypeKind::kMap) {
      SKEP_TRY(ReadEntries(value.get_object(), column));
    } else if (type == JsonType::array && kind == TypeKind::kArray) {
      for (Value element : value.get_array()) SKEP_TRY(Read(element, column.children()[0]));
    } else {
      return ReadScalar(type,
                        type == JsonType::string ? std::string_view(value.get_string())
                                                 : Trim(std::string_view(value.raw_json())),
                        column);
    }
    column.AppendNested();
    return {};
  }

  bool Takes(TypeKind kind, JsonType type, std::string_view text) const {
    switch (kind) {
      case TypeKind::kBoolean:
        return type == JsonType::boolean;
      case TypeKind::kTinyInt:
      case TypeKind::kSmallInt:
      case TypeKind::kInt:
      case TypeKind::kBigInt:
        return type == JsonType::number && text.find_first_of(".eE") == std::string_view::npos;
      case TypeKind::kFloat:
      case TypeKind::kDouble:
        return type == JsonType::number || text == "NaN" || text == "Infinity" ||
               text == "-Infinity";
      case TypeKind::kDecimal:
        return type == JsonType::number || type == JsonType::string;
      case TypeKind::kString:
      case TypeKind::kVarchar:
      case TypeKind::kChar:
        return is_sparks_ || (type != JsonType::object && type != JsonType::array);
      // Hive 3 takes the text itself, and Hive 4 decodes it.
      case TypeKind::kBinary:
        return is_sparks_ && type == JsonType::string;
      default:
        return IsTime(kind) && type == JsonType::string;
    }
  }

  Result<void> ReadScalar(JsonType type, std::string_view text, ColumnBuilder& column) {
    if (!Takes(column.type().kind, type, text)) return Misfit(text);
    if (is_sparks_) return AppendLikeSpark(text, column);
    return AppendLikeHive(text, column) ? Result<void>() : Misfit(text);
  }

  const bool is_sparks_;
  std::string line_;
  simdjson::dom::parser checker_;
  simdjson::ondemand::parser parser_;
  std::map<const Type*, std::map<std::string, std::size_t, std::less<>>> places_;
};

}  // namespace

std::unique_ptr<LineParser> MakeJsonLineParser(JsonTableKind kind, const Type& row,
                                               const TimeParser& times, bool wants_nanoseconds) {
  return std::make_unique<JsonLineParser>(kind, row, times, wants_nanoseconds);
}

}  // namespace skep
