#include "skep/format/envelope/row_speller.h"

#include <algorithm>
#include <utility>

#include <fmt/format.h>

#include <array>
#include "skep/base/text.h"
#include "skep/format/envelope/logical_values.h"
#include "skep/rows/scalar_text.h"

namespace skep {
namespace {

// What Debezium sends for a large PostgreSQL value that an update has not changed: as text, bytes,
// an hstore in either spelling, and arrays of text, bytes, integers and UUIDs.
constexpr auto kUnavailable = std::to_array<std::string_view>({
    R"("__debezium_unavailable_value")",
    R"("X19kZWJleml1bV91bmF2YWlsYWJsZV92YWx1ZQ==")",
    R"({"__debezium_unavailable_value":"__debezium_unavailable_value"})",
    R"("{\"__debezium_unavailable_value\":\"__debezium_unavailable_value\"}")",
    R"(["__debezium_unavailable_value"])",
    R"(["X19kZWJleml1bV91bmF2YWlsYWJsZV92YWx1ZQ=="])",
    ("[95,95,100,101,98,101,122,105,117,109,95,117,110,97,118,97,105,108,97,98,108,101,95,118,97,"
     "108,117,101]"),
    R"(["b68a35a7-17ad-35b3-af2a-ae46edb4545a"])",
});

bool IsNumeric(TypeKind kind) {
  using enum TypeKind;
  return kind == kTinyInt || kind == kSmallInt || kind == kInt || kind == kBigInt ||
         kind == kFloat || kind == kDouble || kind == kDecimal;
}

const ConnectType* ChildOf(const ConnectType* schema, std::size_t index) {
  return schema != nullptr && index < schema->children.size() ? &schema->children[index] : nullptr;
}

}  // namespace

RowSpeller::Place::Place(const Type& own, std::string dotted_name)
    : type(&own), name(std::move(dotted_name)) {
  for (const Field& child : own.children)
    children.emplace_back(child.type, name.empty() ? child.name : name + "." + child.name);
  if (children.empty() || own.kind == TypeKind::kArray) return;
  matcher = std::make_unique<NameMatcher>(own.children);
  fields = std::make_unique<FieldIndex>(*matcher, own.children.size(), name.empty());
}

RowSpeller::RowSpeller(const Type& row, const RecordShape& shape, const ValueOptions& values)
    : shape_(shape), values_(values), row_(row, ""), text_(text_type_, "") {
  for (Place& place : row_.children) {
    const auto key = std::ranges::find(shape.partition_keys, place.name, &Field::name);
    if (key != shape.partition_keys.end()) place.type = &key->type;
  }
  for (std::size_t i = 0; i < shape.data_columns; ++i) {
    if (shape.RuleOf(row.children[i].name) == nullptr) ++data_columns_;
  }
}

Result<void> RowSpeller::SpellMembers(JsonView row, const ConnectType* schema, std::string_view key,
                                      std::string& out) {
  out_ = &out;
  key_ = key;
  has_schema_ = schema != nullptr;
  named_ = 0;
  unknown_ = 0;
  std::optional<JsonView> root = row;
  const ConnectType* root_schema = schema;
  if (!Follow(shape_.paths.root, root, root_schema)) return Failure(error_);
  if (!root || !root->is_object()) return shape_.paths.NoRoot();
  const auto pick = [&](const RowPaths::Column& column) { return Picked(row, schema, column); };
  if (HasRoom() && Members(*root, root_schema, row_) &&
      std::ranges::all_of(shape_.paths.columns, pick))
    return {};
  return Failure(error_);
}

bool RowSpeller::Follow(const RecordPath& path, std::optional<JsonView>& value,
                        const ConnectType*& schema) {
  for (std::size_t step = 0; step < path.size() && value; ++step) {
    if (step > 0 && !value->is_object() && !value->is_null()) {
      error_ = RowPaths::NotAnObject(path[step - 1]).error();
      return false;
    }
    std::optional<JsonView> found;
    const JsonView object = *value;
    const auto look = [&](std::string_view spelling, JsonView member) {
      if (spelling.contains('\\') ? object.NameOf(spelling) == path[step] : spelling == path[step])
        found = member;
      return !found;
    };
    if (object.is_object()) object.ForEachMember(look);
    value = found;
    if (std::size_t guess = 0; schema != nullptr)
      schema = schema->is_map ? ChildOf(schema, 1) : schema->FindField(path[step], guess);
  }
  return true;
}

bool RowSpeller::Picked(JsonView row, const ConnectType* schema, const RowPaths::Column& column) {
  std::optional<JsonView> value = row;
  if (!Follow(column.path, value, schema)) return false;
  if (!value) return true;
  const auto place = std::ranges::find_if(
      row_.children, [&](const Place& each) { return EqualsIgnoreCase(each.name, column.name); });
  AppendJsonString(column.name, *out_);
  *out_ += ':';
  if (!Value(*value, schema, place == row_.children.end() ? text_ : *place)) return false;
  *out_ += ',';
  return true;
}

bool RowSpeller::Members(JsonView object, const ConnectType* schema, Place& place) {
  FieldIndex::Key* key = place.fields ? place.fields->start() : nullptr;
  std::size_t guess = 0;
  return object.ForEachMember([&](std::string_view spelling, JsonView value) {
    const std::string unescaped = spelling.contains('\\') ? object.NameOf(spelling) : "";
    const std::string_view name = unescaped.empty() ? spelling : unescaped;
    Place* target = &text_;
    if (key != nullptr) {
      key = place.fields->Find(*key, spelling);
      if (key == nullptr) key = place.fields->Add(spelling, name);
      const int field = std::max(key->field, key->near_field);
      target = field == FieldIndex::kUnknown ? nullptr : &place.children[field];
    }
    if (&place == &row_) {
      const RowPaths& paths = shape_.paths;
      const bool is_column = target != nullptr && target != &text_;
      if (is_column ? paths.Fills(target->name) : paths.Uses(name) || paths.Fills(name))
        return true;
      if (key != nullptr) ++(is_column ? named_ : unknown_);
    }
    *out_ += '"';
    const ColumnRule* const rule = &place == &row_ ? shape_.RuleOf(name) : nullptr;
    if (rule != nullptr && rule->is_changes()) {
      out_->append(key_) += '.';
      target = &text_;
    }
    out_->append(spelling).append("\":");
    const ConnectType* const own = schema == nullptr ? nullptr
                                   : schema->is_map  ? ChildOf(schema, 1)
                                                     : schema->FindField(name, guess);
    if (!(target == nullptr ? Copy(value) : Value(value, own, *target))) return false;
    *out_ += ',';
    return true;
  });
}

bool RowSpeller::Value(JsonView value, const ConnectType* schema, Place& place) {
  using enum ConnectType::Kind;
  const TypeKind kind = place.type->kind;
  if (value.is_null()) return Copy(value);
  if (!HasRoom()) return false;
  if (shape_.envelope <= Envelope::kDebezium && std::ranges::contains(kUnavailable, value.Text())) {
    return Refuse(value, place, "Debezium has sent that in place of the value",
                  "set REPLICA IDENTITY FULL on the source's table, or leave the column out");
  }
  switch (schema == nullptr ? kPlain : schema->kind) {
    case kPlain:
      break;
    case kBytes:
      if (!IsNumeric(kind)) break;
      return Refuse(value, place, "by the record's schema it is bytes in Base64",
                    "use a BINARY column");
    case kDecimal:
      return value.is_string() && kind != TypeKind::kBinary ? Decimal(value, schema->scale, place)
                                                            : Copy(value);
    case kVariableDecimal:
      return kind == TypeKind::kStruct ? Copy(value) : VariableDecimal(value, place);
    default:
      return IsNumeric(kind) ? Copy(value) : Ticks(value, *schema, place);
  }
  if (value.is_string()) return String(value, place);
  if (value.is_object() && kind == TypeKind::kDecimal && shape_.decimals == DecimalFormat::kBase64)
    return VariableDecimal(value, place);
  if (!IsNested(*place.type) && schema == nullptr) return Copy(value);
  if (value.is_object()) return Object(value, schema, place);
  return value.is_array() ? Array(value, schema, place) : Copy(value);
}

bool RowSpeller::Object(JsonView object, const ConnectType* schema, Place& place) {
  const auto spell_entry = [&](std::string_view spelling, JsonView value) {
    out_->append("\"").append(spelling).append("\":");
    if (!Value(value, ChildOf(schema, 1), place.children[1])) return false;
    *out_ += ',';
    return true;
  };
  *out_ += '{';
  if (place.type->kind == TypeKind::kMap && (schema == nullptr || schema->is_map)) {
    if (!object.ForEachMember(spell_entry)) return false;
  } else if (!Members(object, schema, place.type->kind == TypeKind::kStruct ? place : text_)) {
    return false;
  }
  Close('}');
  return true;
}

bool RowSpeller::Array(JsonView array, const ConnectType* schema, Place& place) {
  const TypeKind kind = place.type->kind;
  const bool is_map = kind == TypeKind::kMap || (schema != nullptr && schema->is_map);
  const auto spell = [&](JsonView element) {
    if (is_map && element.is_array()) return Pair(element, schema, place);
    if (kind != TypeKind::kMap || !element.is_object()) {
      return Value(element, ChildOf(schema, 0),
                   kind == TypeKind::kArray ? place.children[0] : text_);
    }
    *out_ += '{';
    if (!Members(element, ChildOf(schema, 0), place)) return false;
    Close('}');
    return true;
  };
  *out_ += '[';
  const bool spelled = array.ForEachElement([&](JsonView element) {
    if (!spell(element)) return false;
    *out_ += ',';
    return true;
  });
  if (spelled) Close(']');
  return spelled;
}

// Connect writes a map whose keys are not strings as an array of these.
bool RowSpeller::Pair(JsonView pair, const ConnectType* map, Place& place) {
  std::vector<JsonView> sides;
  pair.ForEachElement([&](JsonView side) {
    sides.push_back(side);
    return sides.size() <= 2;
  });
  if (sides.size() != 2) return Copy(pair);
  for (const std::size_t side : {0, 1}) {
    *out_ += side == 0 ? R"({"key":)" : R"(,"value":)";
    if (!Value(sides[side], ChildOf(map, side),
               place.type->kind == TypeKind::kMap ? place.children[side] : text_))
      return false;
  }
  *out_ += '}';
  return true;
}

bool RowSpeller::Ticks(JsonView value, const ConnectType& schema, const Place& place) {
  if (values_.IsNullText(value.Text())) return Copy(value);
  const auto ticks = ParseInteger(value.Text());
  if (!ticks) return Refuse(value, place, "by the record's schema it is a whole number");
  const auto text = SpellTicks(schema.kind, schema.scale, *ticks);
  if (!text) return Refuse(value, place, "it is outside the years 0001 to 9999");
  out_->append("\"").append(*text) += '"';
  return true;
}

bool RowSpeller::Decimal(JsonView value, std::int64_t scale, const Place& place) {
  if (scale == ConnectType::kNoScale) return Refuse(value, place, "the record gives it no scale");
  const auto text = SpellBase64Decimal(value.String(), scale);
  if (!text) return Refuse(value, place, "it is not a decimal in Base64");
  *out_ += *text;
  return true;
}

bool RowSpeller::VariableDecimal(JsonView value, const Place& place) {
  const auto scale = value.Find("scale");
  const auto unscaled = value.Find("value");
  if (!scale || !unscaled || !unscaled->is_string())
    return Refuse(value, place, R"(it is not an object of "scale" and "value")");
  return Decimal(*unscaled, ParseInteger(scale->Text()).value_or(ConnectType::kNoScale), place);
}

bool RowSpeller::String(JsonView value, const Place& place) {
  const TypeKind kind = place.type->kind;
  const bool is_canals_bytes = kind == TypeKind::kBinary && shape_.envelope == Envelope::kCanal;
  const bool is_base64 = shape_.decimals == DecimalFormat::kBase64;
  const bool may_be_base64 = is_base64 || (shape_.decimals == DecimalFormat::kUnstated &&
                                           shape_.envelope <= Envelope::kDebezium);
  if (!is_canals_bytes && !(IsNumeric(kind) && may_be_base64 && !has_schema_)) return Copy(value);
  const std::string text = value.String();
  if (values_.IsNullText(text) || (IsNonFinite(text) && !is_canals_bytes)) return Copy(value);
  if (is_canals_bytes) {
    const auto bytes = Latin1ToBase64(text);
    if (!bytes) return Refuse(value, place, "it is text, and not Canal's spelling of bytes");
    out_->append("\"").append(*bytes) += '"';
    return true;
  }
  if (is_base64 && kind == TypeKind::kDecimal) return Decimal(value, place.type->scale, place);
  // "1234" is also how Connect spells -26588.24.
  if (!SpellBase64Decimal(text, 0)) return Copy(value);
  return Refuse(
      value, place, "it may be a decimal in Base64, and the record has no schema to tell",
      kind == TypeKind::kDecimal
          ? "pass --decimal-format base64, for Connect's default, or --decimal-format text"
      : is_base64 ? "use a DECIMAL column, with the scale that it has at the source"
                  : "pass --decimal-format text, or --decimal-format base64 with a "
                    "DECIMAL column");
}

bool RowSpeller::Copy(JsonView value) {
  *out_ += value.Text();
  return true;
}

// The spelling can be many times as long as the record.
bool RowSpeller::HasRoom() {
  if (std::ssize(*out_) <= values_.record_limit.most_weight()) return true;
  error_ = values_.record_limit.TooHeavy();
  return false;
}

void RowSpeller::Close(char bracket) {
  if (out_->ends_with(',')) out_->pop_back();
  *out_ += bracket;
}

bool RowSpeller::Refuse(JsonView value, const Place& place, std::string_view why,
                        std::string hint) {
  const std::string column =
      place.name.empty() ? ""
                         : fmt::format(" to column {} ({})", place.name, ToString(*place.type));
  error_ = {.code = ErrorCode::kBadInput,
            .message = fmt::format("cannot write {}{}: {}", Quote(value.String()), column, why),
            .hint = std::move(hint)};
  return false;
}

}  // namespace skep
