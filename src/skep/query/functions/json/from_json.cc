#include <algorithm>
#include <cstdint>
#include <set>
#include <utility>

#include <fmt/format.h>

#include "skep/base/text.h"
#include "skep/query/functions/json/json_functions.h"
#include "skep/query/functions/json/json_scalars.h"
#include "skep/query/functions/json/json_writer.h"
#include "skep/query/functions/nested/arguments.h"
#include "skep/schema/lexer.h"

namespace skep::query {
namespace {

// What has been read so far. A later error or a repeated name can still replace it.
struct JsonValue {
  bool is_null = true;
  Int128 exact = 0;
  double real = 0;
  std::string text;
  std::string key;  // In a map.
  std::vector<JsonValue> children;
};

// As in Spark, a bad value makes the nearest struct's field NULL, and reading goes on from wherever
// it has stopped. Each Read leaves the reader failed if it has no value to give.
class FromJsonKernel {
 public:
  FromJsonKernel(TimeZone zone, bool fails_fast)
      : zone_(std::move(zone)), fails_fast_(fails_fast) {}

  void operator()(Row in, Slot out) {
    const SqlType& type = out.type();
    is_damaged_ = false;
    JsonValue value;
    if (reader_.Open(in[0].Text())) value = ReadWhole(type);
    if (reader_.failed()) {
      is_damaged_ = true;
      value = {.is_null = type.kind != Kind::kStruct};
      value.children.resize(type.names.size());
    }
    if (is_damaged_ && fails_fast_) {
      out.Fail(fmt::format("the JSON {} is malformed, or is no {}", Quote(in[0].Text()),
                           ToString(type)));
      return;
    }
    Store(value, out);
  }

 private:
  using enum JsonReader::Token;

  static std::optional<std::size_t> FieldNamed(const SqlType& type,
                                               std::optional<std::string_view> name) {
    const auto found = name ? std::ranges::find(type.names, *name) : type.names.end();
    if (found == type.names.end()) return std::nullopt;
    return found - type.names.begin();
  }

  JsonValue ReadWhole(const SqlType& type) {
    if (reader_.token() == kNull) reader_.Fail();
    // An object also stands for an array of one struct.
    if (reader_.token() != kBeginObject || type.kind != Kind::kArray ||
        type.children[0].kind != Kind::kStruct)
      return Read(type);
    return {.is_null = false, .children = {Read(type.children[0])}};
  }

  JsonValue Read(const SqlType& type) {
    if (reader_.token() == kName) reader_.Next();
    if (reader_.failed() || reader_.token() == kNull || reader_.token() == kEnd) return {};
    if (type.kind == Kind::kString) return ReadString();
    if (reader_.token() == kBeginObject && type.kind == Kind::kStruct) return ReadStruct(type);
    if (reader_.token() == kBeginObject && type.kind == Kind::kMap) return ReadMap(type);
    if (reader_.token() == kBeginArray && type.kind == Kind::kArray) return ReadArray(type);
    if (type.is_floating()) {
      if (const auto real = ReadJsonReal(reader_, type.kind))
        return {.is_null = false, .real = *real};
    } else if (!type.is_nested()) {
      if (const auto exact = ReadJsonExact(reader_, type, zone_))
        return {.is_null = false, .exact = *exact};
    }
    // Spark reads a string for its message, which moves the reader.
    if (reader_.token() == kString) reader_.Text();
    reader_.Fail();
    return {};
  }

  JsonValue ReadString() {
    JsonValue value{.is_null = false};
    if (reader_.token() == kString) {
      value.text = ReplaceLoneSurrogates(reader_.Text());
    } else {
      CopyJsonValue(reader_, Surrogates::kEscaped, value.text);
    }
    return value;
  }

  JsonValue ReadStruct(const SqlType& type) {
    JsonValue value{.is_null = false};
    value.children.resize(type.names.size());
    while (reader_.NextBefore(kEndObject)) {
      const auto field = FieldNamed(type, reader_.Name());
      if (!field) {
        reader_.SkipChildren();
      } else if (JsonValue child = Read(type.children[*field]); !PassOverError()) {
        value.children[*field] = std::move(child);
      }
    }
    return value;
  }

  JsonValue ReadMap(const SqlType& type) {
    JsonValue value{.is_null = false};
    bool is_whole = true;
    while (reader_.NextBefore(kEndObject)) {
      const auto name = reader_.Name();
      std::string key = ReplaceLoneSurrogates(name.value_or(""));
      value.children.push_back(Read(type.children[1]));
      value.children.back().key = std::move(key);
      if (PassOverError() || !name) is_whole = false;
    }
    if (!is_whole) reader_.Fail();
    return value;
  }

  JsonValue ReadArray(const SqlType& type) {
    JsonValue value{.is_null = false};
    while (reader_.NextBefore(kEndArray)) value.children.push_back(Read(type.children[0]));
    return value;
  }

  // Whether there was one.
  bool PassOverError() {
    if (!reader_.failed()) return false;
    is_damaged_ = true;
    reader_.Recover();
    reader_.SkipChildren();
    return true;
  }

  static void Store(const JsonValue& value, Slot out) {
    const SqlType& type = out.type();
    if (value.is_null) {
      out.SetNull();
    } else if (type.kind == Kind::kStruct) {
      for (std::size_t i = 0; i < type.names.size(); ++i) Store(value.children[i], out.field(i));
    } else if (type.kind == Kind::kArray) {
      out.Begin();
      for (const JsonValue& child : value.children) Store(child, out.Append());
    } else if (type.kind == Kind::kMap) {
      StoreMap(value, out);
    } else if (type.kind == Kind::kString) {
      out.SetText(value.text);
    } else if (type.kind == Kind::kBoolean) {
      out.SetBoolean(value.exact != 0);
    } else if (type.kind == Kind::kDecimal) {
      out.SetUnscaled(value.exact);
    } else if (type.is_floating()) {
      out.SetReal(value.real);
    } else {
      out.SetInteger(static_cast<std::int64_t>(value.exact));
    }
  }

  // Spark would keep both of two equal keys, in a map that its own functions and others reject.
  static void StoreMap(const JsonValue& value, Slot out) {
    std::set<std::string_view> keys;
    out.Begin();
    for (const JsonValue& child : value.children) {
      if (!keys.insert(child.key).second) {
        out.Fail(fmt::format("a map from JSON would have the key {} twice", Quote(child.key)));
        return;
      }
      const Slot::Entry entry = out.AppendEntry();
      entry.key.SetText(child.key);
      Store(child, entry.value);
    }
  }

  JsonReader reader_{JsonReader::Dialect::kSchema};
  TimeZone zone_;
  bool fails_fast_;
  bool is_damaged_ = false;
};

Result<void> CheckJsonSchema(const Type& type) {
  if (type.kind == TypeKind::kChar || type.kind == TypeKind::kVarchar ||
      type.kind == TypeKind::kBinary || type.kind == TypeKind::kTimestampNtz)
    return Refuse(fmt::format("the schema cannot have {}", ToString(type)), "use STRING");
  if (type.kind == TypeKind::kMap && type.children[0].type.kind != TypeKind::kString)
    return Refuse("the keys of a map in the schema must be STRING");
  for (const Field& child : type.children) SKEP_TRY(CheckJsonSchema(child.type));
  return {};
}

// A nested type, or a list of columns.
Result<SqlType> ParseJsonSchema(const std::string& text) {
  const Lexer lexer(text, ErrorCode::kBadInput);
  const bool is_type = lexer.At("STRUCT <") || lexer.At("ARRAY <") || lexer.At("MAP <");
  if (lexer.At("{"))
    return Refuse("a schema in JSON is not supported", "write it as 'a INT, b STRING'");
  const auto type = ParseType(is_type ? text : "struct<" + text + "\n>");
  if (!type) {
    return Refuse(fmt::format("in the schema {}: {}", Quote(text), type.error().message),
                  type.error().hint);
  }
  SKEP_TRY(CheckJsonSchema(*type));
  // What Spark puts there depends on which other fields its plan happens to read.
  if (std::ranges::contains(type->children, "_corrupt_record", &Field::name)) {
    return Refuse("the field _corrupt_record is not supported",
                  "get_json_object(text, '$') is NULL for malformed JSON");
  }
  return SqlType::Of(*type);
}

}  // namespace

Result<Expr> FromJson(Call& call) {
  SKEP_ASSIGN(const auto mode, TakeJsonOption(call, 2, "mode"));
  if (mode && mode != "permissive" && mode != "failfast")
    return Refuse("the option mode must be PERMISSIVE or FAILFAST");
  SKEP_TRY(TakeKind(call, 0, Kind::kString));
  SKEP_TRY(RequireKind(call, 1, Kind::kString));
  SKEP_ASSIGN(const auto schema, call.ConstantText(1));
  if (!schema) return Refuse("the schema cannot be NULL");
  SKEP_ASSIGN(const SqlType type, ParseJsonSchema(*schema));
  call.args.pop_back();
  return call.Run(type,
                  FromJsonKernel(type.Has(Kind::kTimestamp) ? call.query.Zone() : TimeZone(),
                                 mode == "failfast"),
                  {.identity = type.Has(Kind::kTimestamp) ? "" : "from_json " + mode.value_or("")});
}

}  // namespace skep::query
