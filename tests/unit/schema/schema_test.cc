#include <gtest/gtest.h>

#include "skep/schema/partition.h"
#include "skep/schema/table_definition.h"
#include "skep/schema/type.h"
#include "support/results.h"

namespace skep {
namespace {

using Pairs = std::vector<std::pair<std::string, std::string>>;

Field Column(std::string name, std::string_view type) {
  return {.name = std::move(name), .type = Must(ParseType(type))};
}

TEST(Type, ReadsEverySpellingAndItsOwn) {
  for (const auto& [text, canonical] : Pairs{
           {"INTEGER", "int"},
           {"long", "bigint"},
           {"Double  Precision", "double"},
           {"DEC", "decimal(10,0)"},
           {"numeric( 38 , 38 )", "decimal(38,38)"},
           {"VARCHAR(65535)", "varchar(65535)"},
           {"STRING COLLATE UTF8_BINARY", "string"},
           {"MAP<STRING, ARRAY<ARRAY<BYTE>>>", "map<string,array<array<tinyint>>>"},
           {"STRUCT<Ab: INT COMMENT 'x>', date date>", "struct<Ab:int,date:date>"},
           {"struct<`a ``b`:char(2)>", "struct<`a ``b`:char(2)>"},
       }) {
    const Type type = Must(ParseType(text));
    EXPECT_EQ(ToString(type), canonical);
    EXPECT_TRUE(Must(ParseType(canonical)) == type) << text;
  }
}

TEST(Type, RefusalsNameTheCause) {
  for (const auto& [text, cause] : Pairs{
           {"uniontype<int,string>", "UNIONTYPE is not supported"},
           {"variant", "VARIANT is not supported"},
           {"timestamp with local time zone", "LOCAL TIME ZONE is not supported"},
           {"decimal(39,0)", "from 1 to 38"},
           {"decimal(5,6)", "from 0 to 5"},
           {"char(256)", "from 1 to 255"},
           {"varchar", "a length"},
           {"struct<a:int,A:int>", "two fields"},
           {"struct<>", "a field name"},
           {"strng", R"(did you mean "string")"},
           {"int int", "the end of the type"},
           {"", "found the end"},
       }) {
    EXPECT_TRUE(FailsWith(ParseType(text), ErrorCode::kBadInput, cause)) << text;
  }
}

TEST(Type, NestingIsLimited) {
  std::string text = "int";
  for (int depth = 1; depth < kMaxTypeDepth; ++depth) text = "array<" + text + ">";
  EXPECT_OK(ParseType(text));
  EXPECT_TRUE(FailsWith(ParseType("array<" + text + ">"), ErrorCode::kBadInput, "64 levels"));
}

TEST(Definition, StoredFormIsFixed) {
  TableDefinition definition{.columns = {Column("a", "array<int>")},
                             .partition_keys = {Column("dt", "date")},
                             .format = FileFormat::kOrc,
                             .serde_properties = {{"field.delim", "\x01"}},
                             .properties = {{"k", "v"}},
                             .bucket_columns = {"a"},
                             .buckets = 4};
  definition.columns[0].comment = "é";
  const std::string stored =
      R"({"bucket_columns":["a"],"buckets":4,)"
      R"("columns":[{"comment":"é","name":"a","type":"array<int>"}],"format":"orc",)"
      R"("partition_keys":[{"name":"dt","type":"date"}],"properties":{"k":"v"},)"
      R"("serde_properties":{"field.delim":"\u0001"}})";
  EXPECT_EQ(ToJson(definition), stored);
  EXPECT_TRUE(Must(ParseDefinition(R"({"later":[1],)" + stored.substr(1))) == definition);
  for (const char* damaged : {"", "[]", "{}", R"({"columns":1})",
                              R"({"columns":[],"partition_keys":[],"format":"rcfile"})"}) {
    EXPECT_TRUE(FailsWith(ParseDefinition(damaged), ErrorCode::kCorrupt)) << damaged;
  }
}

TEST(Definition, ValidateRefusesUnusableTables) {
  const auto with_key = [](Field key) {
    return Validate({.columns = {Column("a", "int")}, .partition_keys = {std::move(key)}});
  };
  EXPECT_OK(with_key(Column("b", "date")));
  EXPECT_TRUE(FailsWith(with_key(Column("A", "int")), ErrorCode::kBadInput, "two columns"));
  EXPECT_TRUE(FailsWith(with_key(Column("_b", "int")), ErrorCode::kBadInput, "hidden"));
  EXPECT_TRUE(FailsWith(with_key(Column("b", "binary")), ErrorCode::kBadInput, "binary"));
  EXPECT_TRUE(FailsWith(with_key(Column("\xFF", "int")), ErrorCode::kBadInput, "UTF-8"));
  EXPECT_TRUE(FailsWith(Validate({}), ErrorCode::kBadInput, "needs a column"));
}

TEST(PartitionName, IsHives) {
  for (const auto& [value, name] : Pairs{
           {" a+b 中文}!$&(),;<>@~|`..", " a+b 中文}!$&(),;<>@~|`.."},
           {"a/b:c=50%#", "a%2Fb%3Ac%3D50%25%23"},
           {"a%2Fb", "a%252Fb"},
           {"\"'*?\\\x7F{[]^\n\t", "%22%27%2A%3F%5C%7F%7B%5B%5D%5E%0A%09"},
       }) {
    EXPECT_EQ(PartitionSegment("K", value), "K=" + name);
    EXPECT_EQ(ParsePartitionSegment("K=" + name)->value, value);
  }
  EXPECT_EQ(PartitionPath(std::vector{Column("a=", "int"), Column("b", "int")},
                          std::vector<PartitionValue>{"", std::nullopt}),
            "a%3D=__HIVE_DEFAULT_PARTITION__/b=__HIVE_DEFAULT_PARTITION__");
  EXPECT_EQ(ParsePartitionSegment("a=__HIVE_DEFAULT_PARTITION__")->value, std::nullopt);
  EXPECT_EQ(ParsePartitionSegment("a=5%zz%2")->value, "5%zz%2");
  EXPECT_FALSE(ParsePartitionSegment("plain"));
}

bool Admits(std::string_view filter, std::string_view type, PartitionValue value) {
  const auto today = []() -> Result<std::int64_t> { return 20'458; };  // 2026-01-05.
  return Must(PartitionFilter::Parse(filter, std::vector{Column("k", type)}, today))
      .Admits(std::vector{std::move(value)});
}

TEST(PartitionFilter, ComparesByType) {
  EXPECT_TRUE(Admits("k>9", "int", "10"));
  EXPECT_FALSE(Admits("k>9", "string", "10"));
  EXPECT_TRUE(Admits("K = 1", "int", "01"));
  EXPECT_TRUE(Admits("k<-9, k>=-10", "bigint", "-10"));
  EXPECT_FALSE(Admits("k=9007199254740993", "bigint", "9007199254740992"));
  EXPECT_TRUE(Admits("k<=1.5 and k>-0.1", "decimal(4,2)", "1.50"));
  EXPECT_TRUE(Admits("k=1e10", "double", "1.0E10"));
  EXPECT_TRUE(Admits("k>-2 and k<0", "double", "-1.5"));
  EXPECT_TRUE(Admits("k>=2026-01-01", "date", "2026-01-01"));
  EXPECT_FALSE(Admits("k>=2026-1-2", "date", "2026-01-01"));
  EXPECT_TRUE(Admits("k>2024-01-05T03:04:05.1", "timestamp", "2024-01-05 03:04:05.12"));
  EXPECT_TRUE(Admits("k in ('a b', ab)", "char(4)", "ab  "));
  EXPECT_FALSE(Admits("k<>TRUE", "boolean", "true"));
  EXPECT_FALSE(Admits("k!=1", "int", std::nullopt));
  EXPECT_TRUE(Admits("k is null", "int", std::nullopt));
  EXPECT_FALSE(Admits("k is not null", "int", std::nullopt));
  EXPECT_TRUE(Admits(" ", "int", std::nullopt));
}

TEST(PartitionFilter, CurrentDateIsADayHoweverTheKeySpellsIt) {
  for (const auto& [type, today] : Pairs{{"date", "2026-01-05"},
                                         {"string", "2026-01-05"},
                                         {"string", "20260105"},
                                         {"string", "2026/1/5"},
                                         {"string", "2026-01-05-23"},
                                         {"int", "20260105"},
                                         {"bigint", "2026010523"},
                                         {"timestamp", "2026-01-05 00:00:00"}}) {
    for (const char* filter : {"k=current_date", "k>current_date-1, k<CURRENT_DATE() + 1",
                               "k in (current_date - interval 7 days, current_date)"})
      EXPECT_TRUE(Admits(filter, type, today)) << filter << " " << today;
    EXPECT_FALSE(Admits("k<current_date", type, today)) << today;
  }
  for (const char* no_day : {"2026-01", "202601", "2026-13-01", "all"}) {
    for (const char* filter : {"k<current_date", "k>=current_date", "k!=current_date"})
      EXPECT_FALSE(Admits(filter, "string", no_day)) << filter << " " << no_day;
  }
  EXPECT_TRUE(Admits("k='current_date'", "string", "current_date"));
  EXPECT_TRUE(Admits("k=update", "string", "update"));
}

TEST(PartitionFilter, PrunesByLeadingKeysAndExplainsMistakes) {
  const std::vector keys{Column("day", "date"), Column("country", "string")};
  const auto filter = Must(PartitionFilter::Parse("day>=2026-01-01 and country='DE'", keys));
  EXPECT_TRUE(filter.Admits(std::vector<PartitionValue>{"2026-02-01"}));
  EXPECT_FALSE(filter.Admits(std::vector<PartitionValue>{"2025-02-01"}));
  EXPECT_FALSE(filter.Admits(std::vector<PartitionValue>{"2026-02-01", "FR"}));
  for (const auto& [text, cause] : Pairs{
           {"contry=DE", R"(did you mean "country")"},
           {"day=2026-02-30", "not a value"},
           {"country=null", "IS NULL"},
           {"country=a or country=b", "IN (a, b)"},
           {"country=", "a value"},
           {"country=a,", "a partition key"},
           {"country<current_timestamp", "that very text"},
           {"country<now()", "that very text"},
           {"country<date_sub(current_date, 1)", "that very text"},
           {"country<TODAY-1", "that very text"},
           {"country<${run_date}", "that very text"},
           {"country<sys_date", "that very text"},
           {"country>=yyyyMMdd", "that very text"},
           {"country=day", "that very text"},
       }) {
    EXPECT_TRUE(FailsWith(PartitionFilter::Parse(text, keys), ErrorCode::kUsage, cause)) << text;
  }
}

}  // namespace
}  // namespace skep
