
#include <gtest/gtest.h>

#include "skep/sql/script/reader.h"
#include "support/results.h"

namespace skep {
namespace {

Result<std::vector<Statement>> ParseScript(std::string_view script) {
  Variables variables;
  std::vector<Statement> statements = ReadScript(script, variables);
  for (const Statement& statement : statements) {
    if (const auto* unreadable = std::get_if<UnreadableStatement>(&statement.body))
      return Failure(unreadable->error);
  }
  return statements;
}

CatalogTable Table(std::string_view script) {
  return std::get<CreateTableStatement>(Must(ParseScript(script)).at(0).body).table;
}

std::string Describe(const std::vector<Field>& fields) {
  std::string text;
  for (const Field& field : fields) text += field.name + " " + ToString(field.type) + ";";
  return text;
}

TEST(Parser, ReadsAScriptAsWindowsSavesIt) {
  const auto script = Must(ParseScript(
      "\xEF\xBB\xBF-- it's; a comment\r\ncreate schema if not exists Web comment 'a;b'\r\n"
      "location \"/x\" with dbproperties ('a'='b');; /* ; */\r\nUSE `web`;\r\n"
      "CREATE TABLE IF NOT EXISTS t (date DATE)"));
  ASSERT_EQ(script.size(), 3);
  const auto& database = std::get<CreateDatabaseStatement>(script[0].body);
  EXPECT_EQ(database.name + database.location, "web/x");
  EXPECT_TRUE(database.if_not_exists);
  EXPECT_EQ(std::get<UseStatement>(script[1].body).database, "web");
  EXPECT_EQ(script[2].line, 5);
  const auto& create = std::get<CreateTableStatement>(script[2].body);
  EXPECT_TRUE(create.if_not_exists);
  EXPECT_EQ(create.table.name.database, "");
  EXPECT_EQ(create.table.definition.format, FileFormat::kText);
}

TEST(Parser, ThePropertyMakesATableExternal) {
  EXPECT_TRUE(Table("CREATE TABLE t (a INT) TBLPROPERTIES ('EXTERNAL'='TRUE')").external);
  EXPECT_TRUE(Table("CREATE TABLE t LIKE u TBLPROPERTIES ('external'='true')").external);
  EXPECT_FALSE(Table("CREATE TABLE t (a INT) TBLPROPERTIES ('EXTERNAL'='FALSE')").external);
  EXPECT_TRUE(Table("CREATE EXTERNAL TABLE t (a INT) TBLPROPERTIES ('EXTERNAL'='FALSE')").external);
}

TEST(Parser, ReadsWhatHivePrints) {
  const CatalogTable table = Table(R"(CREATE EXTERNAL TABLE `web.Clicks`(
  `ID` bigint COMMENT 'it\'s \u4e2d\uD83D\uDE00\;',
  `s` struct<Ab:int,c:map<string,decimal(10,2)>>)
COMMENT 'all'
PARTITIONED BY (
  `dt` string COMMENT 'day')
CLUSTERED BY (
  id)
SORTED BY (
  id ASC)
INTO 8 BUCKETS
ROW FORMAT SERDE
  'org.apache.hadoop.hive.ql.io.parquet.serde.ParquetHiveSerDe'
WITH SERDEPROPERTIES (
  'serialization.format'='1')
STORED AS INPUTFORMAT
  'org.apache.hadoop.hive.ql.io.parquet.MapredParquetInputFormat'
OUTPUTFORMAT
  'org.apache.hadoop.hive.ql.io.parquet.MapredParquetOutputFormat'
LOCATION
  'hdfs://nn/w'
TBLPROPERTIES (
  'schema'='{\"a\":1}'))");
  const TableDefinition& definition = table.definition;
  EXPECT_EQ(table.name.ToString(), "web.clicks");
  EXPECT_TRUE(table.external);
  EXPECT_EQ(table.location, "hdfs://nn/w");
  EXPECT_EQ(Describe(definition.columns),
            "id bigint;s struct<Ab:int,c:map<string,decimal(10,2)>>;");
  EXPECT_EQ(definition.columns[0].comment, "it's 中😀;");
  EXPECT_EQ(Describe(definition.partition_keys), "dt string;");
  EXPECT_EQ(definition.format, FileFormat::kParquet);
  EXPECT_EQ(definition.buckets, 8);
  EXPECT_EQ(definition.serde_properties, (Properties{{"serialization.format", "1"}}));
  EXPECT_EQ(definition.properties, (Properties{{"comment", "all"}, {"schema", R"({"a":1})"}}));
}

TEST(Parser, ReadsWhatSparkPrints) {
  const CatalogTable table = Table(R"(CREATE TABLE spark_catalog.web.t (
  Dt DATE,
  s STRUCT<`a b`: INT COMMENT 'x'>,
  h INT)
USING orc
OPTIONS (
  'compression' = 'zlib', path 'file:/x', a.b = true)
PARTITIONED BY (h, Dt)
TBLPROPERTIES (
  'k' = 'v'))");
  EXPECT_EQ(table.name.ToString(), "web.t");
  EXPECT_TRUE(table.external);
  EXPECT_EQ(table.location, "file:/x");
  EXPECT_EQ(Describe(table.definition.columns), "s struct<`a b`:int>;");
  EXPECT_EQ(Describe(table.definition.partition_keys), "h int;dt date;");
  EXPECT_EQ(table.definition.format, FileFormat::kOrc);
  EXPECT_EQ(table.definition.properties, (Properties{{"k", "v"}, {"orc.compress", "zlib"}}));
  EXPECT_EQ(
      Table("create table t (a int) using hive options(fileFormat 'parquet')").definition.format,
      FileFormat::kParquet);
}

TEST(Parser, GivesDelimitersHivesNames) {
  const CatalogTable table = Table(R"(create table t (a int) row format delimited
      fields terminated by '\t' escaped by '\\' collection items terminated by '\002'
      map keys terminated by '\u0003' lines terminated by '\n' null defined as ''
      stored as textfile)");
  EXPECT_EQ(table.definition.serde_properties, (Properties{{"field.delim", "\t"},
                                                           {"serialization.format", "\t"},
                                                           {"escape.delim", "\\"},
                                                           {"collection.delim", "\x02"},
                                                           {"mapkey.delim", "\x03"},
                                                           {"line.delim", "\n"},
                                                           {"serialization.null.format", ""}}));
}

TEST(Parser, RefusesByName) {
  const std::string t = "create table t (a int) ";
  for (const auto& [script, cause] : std::vector<std::pair<std::string, std::string>>{
           {t + "stored as avro", R"("avro" is not supported)"},
           {t + "using delta", R"("delta" is not supported)"},
           {t + "row format serde 'org.openx.data.jsonserde.JsonSerDe'", "JsonSerDe\" is not"},
           {t + "row format serde 'org.apache.hadoop.hive.ql.io.orc.OrcSerde'", "stored as text"},
           {t + "stored by 'x'", "STORED BY is not"},
           {t + "skewed by (a) on (1)", "SKEWED BY is not"},
           {t + "using orc stored as orc", "not both"},
           {t + "location 'a' location 'b'", "second location"},
           {t + "location ''", "empty"},
           {t + "location 'a", "never closed"},
           {t + "/* a", "never closed"},
           {t + R"(comment '\uD83D')", "invalid escape"},
           {t + "comment '\xE9'", "UTF-8"},
           {t + "partitioned by (b)", "not among the columns"},
           {t + "partitioned by (a)", "needs a column"},
           {t + "partitioned by (A int)", "two columns"},
           {t + "partitioned by (days(a))", "transform"},
           {"create table t (a int not null)", "NOT NULL is not"},
           {"create table t (a int default 1)", "DEFAULT is not"},
           {"create table t (a int, primary key (a))", "PRIMARY KEY is not"},
           {t + "as select 1", "from that alone"},
           {"create table t stored as orc", "the columns in parentheses"},
           {"create table `a/b` (a int)", "not a valid table name"},
           {"create table other.db.t (a int)", "catalog"},
           {"create index i on t (a)", "CREATE index is not"},
           {"UPDATE t SET a = 1", "UPDATE is not"},
           {"insert overwrite directory '/x' select 1", "DIRECTORY is not"},
           {"insert overwrite table t partition (p=1) if not exists select 1",
            "IF NOT EXISTS is not"},
           {"insert into t partition (p=current_date) select 1", "a value in quotes"},
           {"insert into t partition (p=1, P=2) select 1", "twice"},
           {"select 1) union (select 2", R"(expected ";")"},
           {"alter table t drop partition ()", "a partition key"},
           {"alter table t touch", "CONCATENATE"},
           {"alter table t set tblproperties ('transactional'='true')", "cannot be set"},
           {"set hive.merge.mapfiles=yes", "neither true nor false"},
           {"set hive.exec.parallel=true\ndrop table t", R"(expected ";")"},
           {"insert into t partition (p='${day}') select 1", R"("day" is not set)"},
           {"set x=(a\ndrop table t;", "never closed"},
           {"set x='a;\ndrop table t; select 'b';", "closing quote"},
           {"set spark.sql.caseSensitive=true", "follows only"},
           {"add jar /x.jar", "run the query in Spark"},
           {"use a use b", R"(expected ";")"},
       }) {
    EXPECT_TRUE(FailsWith(ParseScript(script), ErrorCode::kBadInput, cause)) << script;
  }
}

TEST(Parser, PointsAtTheFault) {
  EXPECT_EQ(ParseScript("use a;\r\ncreate table t (`é` strng)").error().at,
            "line 2, column 21\n"
            "    create table t (`é` strng)\n"
            "                        ^");
}

TEST(Parser, RefusesEveryCutThroughTheColumns) {
  const std::string script =
      R"(create table `d`.t (a map<int,char(1)> comment '\u00e9\001' /*c*/))";
  for (std::size_t length = 1; length < script.size(); ++length) {
    EXPECT_TRUE(FailsWith(ParseScript(script.substr(0, length)), ErrorCode::kBadInput, "line 1"));
  }
  EXPECT_OK(ParseScript(script));
}

}  // namespace
}  // namespace skep
