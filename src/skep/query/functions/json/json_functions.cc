#include "skep/query/functions/json/json_functions.h"

#include <algorithm>
#include <utility>

#include <fmt/format.h>

#include "skep/base/text.h"
#include "skep/query/functions/json/json_path.h"
#include "skep/query/functions/json/json_reader.h"
#include "skep/query/functions/json/json_writer.h"
#include "skep/query/functions/nested/arguments.h"

namespace skep::query {
namespace {

Result<Expr> GetJsonObject(Call& call) {
  SKEP_TRY(TakeKind(call, 0, Kind::kString));
  SKEP_TRY(TakeKind(call, 1, Kind::kString));
  const auto find = [path = JsonPath()](Row in, Slot out) mutable {
    if (!path.Set(in[1].Text())) {
      out.Fail(fmt::format("an index in the path {} is too large", Quote(in[1].Text())));
    } else if (const auto found = path.Find(in[0].Text())) {
      out.SetText(*found);
    } else {
      out.SetNull();
    }
  };
  return call.Run(Kind::kString, find, {.identity = "get_json_object"});
}

// The kernel of json_tuple. Of members with the same name, the last that is not null counts.
class JsonTupleKernel {
 public:
  void operator()(Row in, Slot out) {
    values_.assign(in.size(), std::nullopt);
    const bool is_read = !in[0].is_null() && ReadMembers(in);
    out.Begin();
    const Slot row = out.Append();
    for (std::size_t i = 1; i < in.size(); ++i) {
      if (const auto& value = values_[i]; is_read && value) {
        row.field(i - 1).SetText(std::string_view(texts_).substr(value->offset, value->size));
      } else {
        row.field(i - 1).SetNull();
      }
    }
  }

 private:
  using enum JsonReader::Token;

  struct Piece {
    std::size_t offset;
    std::size_t size;
  };

  bool ReadMembers(Row in) {
    texts_.clear();
    if (!reader_.Open(in[0].Text()) || reader_.token() != kBeginObject) return false;
    while (reader_.NextBefore(kEndObject)) {
      wanted_by_.clear();
      const auto name = reader_.Name();
      for (std::size_t i = 1; i < in.size(); ++i) {
        if (!in[i].is_null() && in[i].Text() == name) wanted_by_.push_back(i);
      }
      reader_.Next();
      if (wanted_by_.empty() || reader_.token() == kNull) {
        reader_.SkipChildren();
      } else {
        KeepValue();
      }
    }
    return !reader_.failed() && FindLoneSurrogate(texts_) == std::string_view::npos;
  }

  void KeepValue() {
    const std::size_t offset = texts_.size();
    if (reader_.token() == kString) {
      texts_ += reader_.Text();
    } else {
      CopyJsonValue(reader_, Surrogates::kEscaped, texts_);
    }
    for (const std::size_t i : wanted_by_) values_[i] = {offset, texts_.size() - offset};
  }

  JsonReader reader_;
  std::string texts_;
  std::vector<std::optional<Piece>> values_;  // By argument.
  std::vector<std::size_t> wanted_by_;
};

Result<Expr> JsonTuple(Call& call) {
  std::vector<std::string> names;
  for (std::size_t i = 0; i < call.size(); ++i) {
    SKEP_TRY(RequireKind(call, i, Kind::kString));
    if (i > 0) names.push_back(fmt::format("c{}", i - 1));
  }
  const std::vector<SqlType> types(names.size(), Kind::kString);
  return call.Run(SqlType::Array(SqlType::Struct(std::move(names), types)), JsonTupleKernel(),
                  {.takes_nulls = true});
}

Result<Expr> JsonArrayLength(Call& call) {
  SKEP_TRY(TakeKind(call, 0, Kind::kString));
  return call.Run(Kind::kInt, [reader = JsonReader()](Row in, Slot out) mutable {
    using enum JsonReader::Token;
    if (!reader.Open(in[0].Text()) || reader.token() != kBeginArray) reader.Fail();
    std::int64_t length = 0;
    for (; reader.NextBefore(kEndArray); ++length) reader.SkipChildren();
    out.SetInteger(length);
    if (reader.failed()) out.SetNull();
  });
}

Result<Expr> JsonObjectKeys(Call& call) {
  SKEP_TRY(TakeKind(call, 0, Kind::kString));
  return call.Run(SqlType::Array(Kind::kString), [reader = JsonReader()](Row in, Slot out) mutable {
    using enum JsonReader::Token;
    if (!reader.Open(in[0].Text()) || reader.token() != kBeginObject) reader.Fail();
    out.Begin();
    while (reader.NextBefore(kEndObject)) {
      out.Append().SetText(ReplaceLoneSurrogates(reader.Name().value_or("")));
      reader.Next();
      reader.SkipChildren();
    }
    if (reader.failed()) out.SetNull();
  });
}

}  // namespace

Result<std::optional<std::string>> TakeJsonOption(Call& call, std::size_t i,
                                                  std::string_view known) {
  std::optional<std::string> value;
  if (i >= call.size()) return value;
  if (call.type(i) != SqlType::Map(Kind::kString, Kind::kString) || !call.args[i].is_constant)
    return call.WrongType(i, "a constant map of strings");
  SKEP_ASSIGN(const Expr as_json, call.Apply("to_json", {call.args[i]}));
  SKEP_ASSIGN(const auto json, call.query.Evaluate(as_json));
  if (!json) return Refuse("the options cannot be NULL");
  call.args.pop_back();
  JsonReader reader;
  reader.Open(*json);
  while (reader.NextBefore(JsonReader::Token::kEndObject)) {
    if (const std::string_view name = reader.Name().value_or(""); !EqualsIgnoreCase(name, known)) {
      return Refuse(fmt::format("the option {} is not supported", Quote(name)),
                    fmt::format("the only one is {}", known));
    }
    if (!reader.Next() || reader.token() != JsonReader::Token::kString)
      return Refuse(fmt::format("the option {} cannot be NULL", known));
    value = ToLower(reader.Text());
  }
  return value;
}

std::vector<Function> JsonFunctions() {
  return {
      {"get_json_object", 2, 2, GetJsonObject},
      {"json_tuple", 2, kAnyNumber, JsonTuple, Role::kGenerator},
      {"json_array_length", 1, 1, JsonArrayLength},
      {"json_object_keys", 1, 1, JsonObjectKeys},
      {"from_json", 2, 3, FromJson},
      {"to_json", 1, 2, ToJson},
  };
}

}  // namespace skep::query
