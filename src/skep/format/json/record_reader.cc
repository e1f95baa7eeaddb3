#include "skep/format/json/record_reader.h"

#include <new>

#include <fmt/format.h>
#include <simdjson.h>

#include "skep/base/text.h"
#include "skep/format/json/column_tree.h"
#include "skep/format/json/tokens.h"

namespace skep {
namespace {

namespace json = simdjson::ondemand;

static_assert(kJsonPaddingBytes >= simdjson::SIMDJSON_PADDING);

// A thread's parser keeps the memory for records up to this size.
constexpr std::size_t kUsualRecordBytes = std::size_t{256} << 10U;

json::parser& ThreadParser() {
  thread_local json::parser parser;
  if (parser.capacity() != kUsualRecordBytes &&
      parser.allocate(kUsualRecordBytes) != simdjson::SUCCESS) {
    throw std::bad_alloc();
  }
  return parser;
}

std::string_view SyntaxReason(simdjson::error_code code) {
  switch (code) {
    case simdjson::UTF8_ERROR:
      return "it is not UTF-8";
    case simdjson::UNCLOSED_STRING:
      return "a string is not closed";
    case simdjson::UNESCAPED_CHARS:
      return "a string holds a control character that is not escaped";
    case simdjson::STRING_ERROR:
      return "a string holds a bad escape or half a surrogate pair";
    case simdjson::INCOMPLETE_ARRAY_OR_OBJECT:
    case simdjson::OUT_OF_BOUNDS:
      return "it is cut off, or other text follows the object";
    case simdjson::TRAILING_CONTENT:
      return "more follows the object";
    case simdjson::INCORRECT_TYPE:
      return "it does not begin with {";
    default:
      return "a comma, colon, quote or bracket is missing or out of place";
  }
}

bool IsText(TypeKind kind) {
  return kind == TypeKind::kString || kind == TypeKind::kVarchar || kind == TypeKind::kChar;
}

// Every function that returns false has set `error_`. On-Demand parsing checks only what is
// visited, so every value is visited, wanted or not.
class OnDemandReader final : public RecordReader {
 public:
  OnDemandReader(const JsonSchema& schema, std::int64_t expected_rows)
      : options_(schema.times.options()), builder_(schema.row, schema.times), row_(builder_, "") {
    builder_.Reserve(expected_rows);
  }

  Outcome Read(std::string_view record) override {
    record_ = record;
    json::object object;
    if (!Ok(parser_.iterate(record, record.size() + kJsonPaddingBytes).get(document_)) ||
        !Ok(document_.get_object().get(object)) || !ReadStruct(object, row_, 1) ||
        !Ok(document_.at_end() ? simdjson::SUCCESS : simdjson::TRAILING_CONTENT)) {
      return failure_;
    }
    return Outcome::kRow;
  }

  Error error() const override { return error_; }

  DecodedRows Finish() override {
    ThreadParser();  // Gives back what a large record took.
    return row_.Finish();
  }

 private:
  bool ReadStruct(json::object& object, ColumnTree& column, int depth) {
    if (!ReadFields(object, column, column.builder->length(), depth)) return false;
    column.builder->AppendNested();
    return true;
  }

  // Gives each child of `column` its value number `index`.
  bool ReadFields(json::object& object, ColumnTree& column, std::int64_t index, int depth) {
    FieldIndex::Key* key = column.fields->start();
    std::size_t filled = 0;
    for (auto found : object) {
      if (!Ok(found.error())) return false;
      json::field& field = found.value_unsafe();
      const std::string_view spelling = field.escaped_key();
      key = column.fields->Find(*key, spelling);
      if (key == nullptr) [[unlikely]] {
        std::string_view name;
        if (!Ok(field.unescaped_key(false).get(name))) return false;
        key = column.fields->Add(spelling, name);
      }
      if (key->field == FieldIndex::kUnknown) {
        ++key->count;
        if (!Validate(field.value(), depth)) return false;
        continue;
      }
      ColumnTree& child = column.children[key->field];
      if (child.builder->length() > index) return Repeated(child, spelling);
      if (!ReadValue(field.value(), child, depth)) return false;
      ++filled;
    }
    if (filled < column.children.size()) {
      for (const ColumnTree& child : column.children) {
        if (child.builder->length() == index) child.builder->AppendNull();
      }
    }
    return true;
  }

  // `depth` is that of the object or array around the value.
  bool ReadValue(json::value& value, ColumnTree& column, int depth) {
    std::string_view text = value.raw_json_token();
    const char first = text.empty() ? ' ' : text.front();
    if (first == '"') return Ok(value.get_string().get(text)) && Append(text, column);
    if (first == '{' || first == '[') return ReadNested(value, column, depth);
    text = TrimJsonEnd(text);
    if (text == "null") {
      column.builder->AppendNull();
      return true;
    }
    const bool floating = column.kind == TypeKind::kFloat || column.kind == TypeKind::kDouble;
    if (!IsJsonLiteral(text) && !(floating && IsNonFinite(text))) return BadToken(text);
    if (column.kind == TypeKind::kBinary) return Misfit(ValueFault::kNotBase64, text, column);
    return Append(text, column);
  }

  bool Append(std::string_view text, const ColumnTree& column) {
    const ValueFault fault = column.builder->AppendText(text);
    return fault == ValueFault::kNone || Misfit(fault, text, column);
  }

  bool ReadNested(json::value& value, ColumnTree& column, int depth) {
    if (depth == kMostJsonDepth) return TooDeep();
    const std::string_view token = value.raw_json_token();
    if (column.kind == TypeKind::kMap) return ReadMap(value, column, depth + 1);
    if (column.kind == TypeKind::kStruct && token.starts_with('{')) {
      json::object object;
      return Ok(value.get_object().get(object)) && ReadStruct(object, column, depth + 1);
    }
    if (column.kind == TypeKind::kArray && token.starts_with('[')) {
      const auto read = [&](json::value& element) {
        return ReadValue(element, column.children[0], depth + 1);
      };
      if (!ForEachElement(value, read)) return false;
      column.builder->AppendNested();
      return true;
    }
    std::string_view text;
    if (!Validate(value, depth) || !TextSince(token, text)) return false;
    return IsText(column.kind) ? Append(text, column)
                               : Misfit(ValueFault::kWrongKind, text, column);
  }

  bool ReadMap(json::value& value, ColumnTree& column, int depth) {
    const std::string_view token = value.raw_json_token();
    const ColumnBuilder& keys = *column.children[0].builder;
    const std::int64_t begin = keys.length();
    const auto read_member = [&](std::string_view key, json::value& member) {
      return Append(key, column.children[0]) && ReadValue(member, column.children[1], depth);
    };
    const auto read_entry = [&](json::value& entry) {
      if (depth == kMostJsonDepth) return TooDeep();
      json::object object;
      if (entry.get_object().get(object) != simdjson::SUCCESS) {
        return BadMap(token, column, R"(an entry is not an object of "key" and "value")");
      }
      return ReadFields(object, column, keys.length(), depth + 1) &&
             (keys.null_count() == 0 || BadMap(token, column, R"(an entry has no "key")"));
    };
    if (token.starts_with('{') ? !ForEachMember(value, read_member)
                               : !ForEachElement(value, read_entry)) {
      return false;
    }
    if (HasDuplicates(keys, begin)) return BadMap(token, column, "a key occurs twice");
    column.builder->AppendNested();
    return true;
  }

  bool Validate(json::value& value, int depth) {
    std::string_view text = value.raw_json_token();
    if (text.starts_with('"')) return Ok(value.get_string(true).get(text));
    const bool is_object = text.starts_with('{');
    if (!is_object && !text.starts_with('[')) {
      return IsJsonLiteral(TrimJsonEnd(text)) || BadToken(TrimJsonEnd(text));
    }
    if (depth == kMostJsonDepth) return TooDeep();
    const auto inner = [&](json::value& element) { return Validate(element, depth + 1); };
    if (!is_object) return ForEachElement(value, inner);
    return ForEachMember(value,
                         [&](std::string_view, json::value& member) { return inner(member); });
  }

  template <typename Visit>
  bool ForEachElement(json::value& value, const Visit& visit) {
    json::array array;
    if (!Ok(value.get_array().get(array))) return false;
    for (auto element : array) {
      if (!Ok(element.error()) || !visit(element.value_unsafe())) return false;
    }
    return true;
  }

  template <typename Visit>
  bool ForEachMember(json::value& value, const Visit& visit) {
    json::object object;
    if (!Ok(value.get_object().get(object))) return false;
    for (auto member : object) {
      std::string_view key;
      if (!Ok(member.unescaped_key().get(key)) || !visit(key, member.value_unsafe().value())) {
        return false;
      }
    }
    return true;
  }

  // The input from the start of `token` to the end of the value just read.
  bool TextSince(std::string_view token, std::string_view& text) {
    const char* next = nullptr;
    if (!Ok(document_.current_location().get(next))) return false;
    text = TrimJsonEnd({token.begin(), next});
    return true;
  }

  bool Ok(simdjson::error_code code) {
    if (code == simdjson::SUCCESS) [[likely]]
      return true;
    if (code == simdjson::MEMALLOC) throw std::bad_alloc();
    return NotAnObject(SyntaxReason(code));
  }

  [[gnu::cold]] bool NotAnObject(std::string_view why) {
    failure_ = Outcome::kNotAnObject;
    return Refuse(fmt::format("{} is not one valid JSON object: {}", Quote(record_), why));
  }

  [[gnu::cold]] bool BadToken(std::string_view token) {
    return NotAnObject(Quote(token) + " is not a JSON value");
  }

  [[gnu::cold]] bool TooDeep() {
    return Refuse(fmt::format("the record is nested more than {} deep", kMostJsonDepth));
  }

  [[gnu::cold]] bool Repeated(const ColumnTree& column, std::string_view spelling) {
    return Refuse(
        fmt::format("the key {} gives column {} a second value", Quote(spelling), column.name));
  }

  [[gnu::cold]] bool BadMap(std::string_view token, const ColumnTree& column,
                            std::string_view why) {
    std::string_view text;
    if (!TextSince(token, text)) return false;
    return Refuse(fmt::format("{}: {}", CannotWrite(text, column), why));
  }

  [[gnu::cold]] bool Misfit(ValueFault fault, std::string_view text, const ColumnTree& column) {
    error_ = DescribeFault(fault, CannotWrite(text, column), text, options_);
    return false;
  }

  static std::string CannotWrite(std::string_view text, const ColumnTree& column) {
    return fmt::format("cannot write {} to column {} ({})", Quote(text), column.name,
                       ToString(column.builder->type()));
  }

  bool Refuse(std::string message) {
    error_ = {.code = ErrorCode::kBadInput, .message = std::move(message)};
    return false;
  }

  const ValueOptions& options_;
  ColumnBuilder builder_;
  ColumnTree row_;
  json::parser& parser_ = ThreadParser();
  json::document document_;
  std::string_view record_;
  Outcome failure_ = Outcome::kBadValue;
  Error error_;
};

}  // namespace

std::unique_ptr<RecordReader> RecordReader::Make(const JsonSchema& schema,
                                                 std::int64_t expected_rows) {
  return std::make_unique<OnDemandReader>(schema, expected_rows);
}

}  // namespace skep
