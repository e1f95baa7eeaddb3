#include <random>

#include <arrow/array/array_binary.h>
#include <arrow/array/array_primitive.h>
#include <arrow/record_batch.h>
#include <gmock/gmock.h>
#include <nlohmann/json.hpp>

#include "skep/format/json/decoder.h"
#include "support/results.h"

namespace skep {
namespace {

using nlohmann::json;

Result<DecodedRows> Decode(const std::string& fields, const std::string& record) {
  MessageBlock block{.topic = "t", .bytes = record};
  block.messages.push_back({.end = static_cast<std::uint32_t>(record.size())});
  const auto decoder =
      Must(JsonDecoder::Make(Must(ParseType("struct<" + fields + ">")).children, {}));
  return ReadMessages(std::move(block), decoder->ForMessages())->Decode();
}

// Leaves out what only one side refuses: huge exponents and half surrogate pairs.
std::string Mutate(std::string text, std::mt19937& random) {
  constexpr std::string_view kBytes = "{}[]{}[],,::\"\"\\ \t\n019-+.tnx\x01\x0c\x1a\xc3\xa9";
  for (std::size_t edits = 1 + (random() % 3); edits > 0; --edits) {
    const std::size_t at = random() % text.size();
    const std::size_t removed = random() % 3;
    text.replace(at, removed, random() % 2, kBytes[random() % kBytes.size()]);
  }
  return text;
}

TEST(JsonGrammar, AgreesWithAnotherParserOnMutatedRecords) {
  const std::string record =
      R"({"id": 12045,"text":"a\n\u0041\\ é\"","list":[1,-0.5,[],{}],"pair":{"p":true,"q":null},)"
      R"("map":{"k":[false],"l\t":"v"},"other" : [{"z":[0 , "\/"]}]})";
  std::mt19937 random(1);  // NOLINT(*-msc*,*-random-generator-seed): failures must repeat.
  int accepted = 0;
  for (int round = 0; round < 10'000; ++round) {
    const std::string text = Mutate(record, random);
    SCOPED_TRACE(text);
    const json expected = json::parse(text, nullptr, false);
    ASSERT_EQ(Decode("unused:int", text).has_value(), expected.is_object());
    const auto rows = Decode(
        "id:bigint,text:string,list:array<string>,pair:struct<p:string>,map:map<string,string>",
        text);
    if (!rows) continue;
    ++accepted;
    ASSERT_TRUE(expected.is_object());
    if (expected.contains("id") && expected["id"].is_number()) {
      EXPECT_EQ(arrow::Int64Array(rows->batch->column_data(0)).Value(0), expected["id"]);
    }
    if (expected.contains("text") && expected["text"].is_string()) {
      EXPECT_EQ(arrow::StringArray(rows->batch->column_data(1)).GetString(0),
                expected["text"].get<std::string>());
    }
  }
  EXPECT_GT(accepted, 1000);
  EXPECT_LT(accepted, 9000);
}

TEST(JsonGrammar, KeysAndValuesOfEveryShortLengthAreExact) {
  for (std::string text = "a"; text.size() < 40;
       text += static_cast<char>('a' + text.size() % 26)) {
    for (std::size_t at = 0; at < text.size(); ++at) {
      std::string other = text;
      other[at] = '_';
      const json record = {{"v", {{{text, text}}, {{other, "unknown"}}}}};
      const auto rows = Must(Decode("v:array<struct<`" + text + "`:string>>", record.dump()));
      const arrow::StringArray values(rows.batch->column_data(0)->child_data[0]->child_data[0]);
      EXPECT_EQ(values.GetString(0), text);
      EXPECT_TRUE(values.IsNull(1)) << other;
    }
  }
}

TEST(JsonGrammar, NestedMapKeysMustDiffer) {
  const auto decode = [](const std::string& one, const std::string& other) {
    return Decode("m:map<struct<s:string,a:array<string>>,int>",
                  R"({"m":[{"key":)" + one + R"(,"value":1},{"key":)" + other + "}]}");
  };
  EXPECT_EQ(Must(decode(R"({"s":""})", "{}")).batch->ValidateFull().ToString(), "OK");
  EXPECT_TRUE(decode(R"({"a":[]})", "{}"));
  EXPECT_TRUE(decode(R"({"a":["x","y"]})", R"({"a":["xy",""]})"));
  EXPECT_TRUE(FailsWith(decode(R"({"s":"x","a":[null]})", R"({"a":[null],"s":"x"})"),
                        ErrorCode::kBadInput, "a key occurs twice"));
  EXPECT_TRUE(FailsWith(decode("{}", "null"), ErrorCode::kBadInput, "an entry has no"));
}

}  // namespace
}  // namespace skep
