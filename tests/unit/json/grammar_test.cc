#include <bit>
#include <charconv>
#include <random>

#include <arrow/array/array_binary.h>
#include <arrow/array/array_primitive.h>
#include <arrow/record_batch.h>
#include <gmock/gmock.h>
#include <nlohmann/json.hpp>

#include "skep/format/json/decoder.h"
#include "skep/rows/column/plain_numbers.h"
#include "skep/rows/column/tokens.h"
#include "support/results.h"

namespace skep {
namespace {

using nlohmann::json;

Result<DecodedRows> Decode(const std::string& fields, const std::string& record,
                           const std::string& before = "") {
  MessageBlock block{.topic = "t", .bytes = before + record};
  if (!before.empty()) block.messages.push_back({.end = static_cast<std::uint32_t>(before.size())});
  block.messages.push_back({.end = static_cast<std::uint32_t>(block.bytes.size())});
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

// The first record of a chunk shows the order of the keys, and those after it take a shorter way.
TEST(JsonGrammar, ARecordMeansTheSameAfterAnyOther) {
  const std::string fields =
      "id:bigint,n:int,x:double,ok:boolean,s:string,a_key_of_more_than_16_bytes:string,p:struct<q:"
      "int>";
  const std::string record =
      R"({"id":-1234567890,"n":7,"x":12.25,"ok":false,"s":"t","a_key_of_more_than_16_bytes":"","p":{"q":1}})";
  std::mt19937 random(2);  // NOLINT(*-msc*,*-random-generator-seed): failures must repeat.
  int accepted = 0;
  for (int round = 0; round < 3000; ++round) {
    const std::string text = Mutate(record, random);
    SCOPED_TRACE(text);
    const auto alone = Decode(fields, text);
    const auto second = Decode(fields, text, record);
    ASSERT_EQ(alone.has_value(), second.has_value());
    if (!alone) {
      EXPECT_EQ(alone.error().message, second.error().message);
      continue;
    }
    ++accepted;
    EXPECT_TRUE(second->batch->Slice(1)->Equals(*alone->batch));
    EXPECT_EQ(alone->unknown_fields, second->unknown_fields);
  }
  EXPECT_GT(accepted, 150);
}

TEST(JsonGrammar, ShortcutsForNumbersAgreeWithTheLibrary) {
  std::mt19937 random(3);  // NOLINT(*-msc*,*-random-generator-seed): failures must repeat.
  int integers = 0;
  int doubles = 0;
  for (int round = 0; round < 100'000; ++round) {
    std::string padded;
    const std::size_t size = random() % 20;
    while (padded.size() < size + kPlainPaddingBytes)
      padded += random() % 8 > 0 ? "0123456789"[random() % 10] : "....--/:e \xfa"[random() % 11];
    const std::string_view text(padded.data(), size);
    const auto read = [&](auto expected, auto found) {
      EXPECT_TRUE(IsJsonNumber(text)) << text;
      EXPECT_EQ(std::from_chars(text.begin(), text.end(), expected).ptr, text.end()) << text;
      EXPECT_EQ(std::bit_cast<std::uint64_t>(found), std::bit_cast<std::uint64_t>(expected))
          << text;
      return 1;
    };
    if (std::int64_t number = 0; ReadPlainInteger(text, number))
      integers += read(std::int64_t{0}, number);
    if (double number = 0; ReadPlainDouble(text, number)) doubles += read(0.0, number);
  }
  EXPECT_GT(integers, 15'000);
  EXPECT_GT(doubles, 15'000);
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
