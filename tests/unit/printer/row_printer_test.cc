#include "skep/format/row_printer.h"

#include <algorithm>

#include <arrow/array.h>
#include <arrow/io/file.h>
#include <arrow/json/from_string.h>
#include <arrow/table.h>
#include <gtest/gtest.h>
#include <parquet/arrow/writer.h>

#include "skep/storage/files.h"
#include "skep/storage/local_store.h"
#include "support/results.h"
#include "support/scratch.h"

namespace skep {
namespace {

class RowPrinterTest : public testing::Test {
 protected:
  // Stores `values` as the column "V", with Arrow's own writer.
  void Write(const std::shared_ptr<arrow::DataType>& type, const std::string& values) {
    const auto array = arrow::json::ArrayFromJSONString(type, values).ValueOrDie();
    const auto table = arrow::Table::Make(arrow::schema({arrow::field("V", type)}), {array});
    parquet::ArrowWriterProperties::Builder properties;
    if (int96_) properties.enable_deprecated_int96_timestamps();
    ASSERT_TRUE(parquet::arrow::WriteTable(*table, arrow::default_memory_pool(),
                                           arrow::io::FileOutputStream::Open(path_).ValueOrDie(),
                                           /*chunk_size=*/3000,
                                           parquet::default_writer_properties(),
                                           properties.store_schema()->build())
                    .ok());
  }

  Result<std::string> Print(std::string_view type) {
    table_.columns = {{.name = "v", .type = Must(ParseType(type))}};
    std::string lines;
    SKEP_TRY(PrintRows(Must(store_->Open(path_)), path_, table_, partition_, zone_,
                       [&](std::string_view more) -> Result<void> {
                         EXPECT_TRUE(more.ends_with('\n'));
                         lines += more;
                         return {};
                       }));
    return lines;
  }

  void Expect(std::string_view declared, const std::shared_ptr<arrow::DataType>& stored,
              const std::string& values, const std::vector<std::string>& printed) {
    Write(stored, values);
    std::string lines;
    for (const std::string& value : printed) lines += R"({"v":)" + value + "}\n";
    EXPECT_EQ(Must(Print(declared)), lines);
  }

  ScratchDirectory scratch_;
  std::string path_ = scratch_.path() + "/file";
  std::shared_ptr<Store> store_ = MakeLocalStore();
  TableDefinition table_{.format = FileFormat::kParquet};
  std::vector<PartitionValue> partition_;
  std::string zone_ = "UTC";
  bool int96_ = false;
};

TEST_F(RowPrinterTest, NumbersAreExact) {
  Expect("tinyint", arrow::int8(), "[-128,null]", {"-128", "null"});
  Expect("bigint", arrow::int64(), "[9223372036854775807]", {"9223372036854775807"});
  Expect("float", arrow::float32(), "[0.1,-0.0,NaN,-Inf]",
         {"0.1", "-0.0", R"("NaN")", R"("-Infinity")"});
  Expect("double", arrow::float32(), "[0.1]", {"0.10000000149011612"});
  Expect("double", arrow::float64(), "[1e300,2]", {"1e+300", "2.0"});
  Expect("decimal(38,10)", arrow::decimal128(38, 10),
         R"(["-0.0000000001","9999999999999999999999999999.9999999999"])",
         {"-0.0000000001", "9999999999999999999999999999.9999999999"});
}

TEST_F(RowPrinterTest, TheTableDecidesBetweenTextAndBytes) {
  Expect("string", arrow::binary(), R"(["é\"\n\u0001"])", {R"("é\"\n\u0001")"});
  Expect("binary", arrow::binary(), R"(["ab",""])", {R"("YWI=")", R"("")"});
  Expect("string", arrow::large_utf8(), R"(["a"])", {R"("a")"});
  Expect("string", arrow::dictionary(arrow::int32(), arrow::utf8()), R"(["a",null,"b"])",
         {R"("a")", "null", R"("b")"});
  Expect("string", arrow::null(), "[null]", {"null"});
}

TEST_F(RowPrinterTest, TimesCoverAllYears) {
  Expect("date", arrow::date32(), "[-719162,2932896]", {R"("0001-01-01")", R"("9999-12-31")"});
  Expect("timestamp", arrow::timestamp(arrow::TimeUnit::NANO), "[-1]",
         {R"("1969-12-31T23:59:59.999999999Z")"});
  int96_ = true;
  const auto micros = arrow::timestamp(arrow::TimeUnit::MICRO);
  Expect("timestamp", micros, R"(["0001-01-01 00:00:00","9999-12-31 23:59:59.999999"])",
         {R"("0001-01-01T00:00:00Z")", R"("9999-12-31T23:59:59.999999Z")"});
  zone_ = "Asia/Shanghai";
  Expect("timestamp", micros, R"(["2024-01-05 03:04:05.12","1800-01-01","9999-12-31 23:00:00"])",
         {R"("2024-01-05T11:04:05.12+08:00")", R"("1800-01-01T08:05:43+08:05:43")",
          R"("9999-12-31T23:00:00Z")"});
}

TEST_F(RowPrinterTest, NestedValuesMatchByName) {
  Expect("array<boolean>", arrow::list(arrow::boolean()), "[[true,null],[],null]",
         {"[true,null]", "[]", "null"});
  Expect("map<int,string>", arrow::map(arrow::int32(), arrow::utf8()),
         R"([[[1,"a"],[2,null]],[[3,"c"]]])", {R"({"1":"a","2":null})", R"({"3":"c"})"});
  Expect("map<array<int>,int>", arrow::map(arrow::list(arrow::int32()), arrow::int32()),
         "[[[[1],2]]]", {R"([{"key":[1],"value":2}])"});
  Expect(
      "struct<Ab:int,gone:int>",
      arrow::struct_({arrow::field("extra", arrow::int32()), arrow::field("aB", arrow::int32())}),
      "[[1,2],null]", {R"({"Ab":2,"gone":null})", "null"});
}

TEST_F(RowPrinterTest, PartitionValuesHaveTheirKeysTypes) {
  table_.partition_keys =
      Must(ParseType("struct<a:int,b:string,c:double,d:boolean,e:timestamp,f:int,g:int>")).children;
  partition_ = {"07", "07", "1.0E10", "TRUE", "2024-01-05 03:04:05.12", std::nullopt, "x"};
  Expect("int", arrow::int32(), "[1]",
         {R"(1,"a":7,"b":"07","c":10000000000.0,"d":true,"e":"2024-01-05T03:04:05.12Z",)"
          R"("f":null,"g":"x")"});
}

TEST_F(RowPrinterTest, ReadsAcrossBatchesAndRowGroups) {
  std::vector<std::string> printed;
  std::string values;
  for (int i = 0; i < 30'000; ++i) {
    printed.push_back("[" + std::to_string(i) + "]");
    values += (i == 0 ? "[" : ",") + printed.back();
  }
  Expect("array<int>", arrow::list(arrow::int32()), values + "]", printed);
}

TEST_F(RowPrinterTest, FailuresNameTheFileAndTheCause) {
  ASSERT_OK(WriteFile(*store_, path_, "this is some other kind of file"));
  EXPECT_TRUE(FailsWith(Print("int"), ErrorCode::kCorrupt, path_));
  Write(arrow::date32(), "[0,2000000000]");
  EXPECT_TRUE(FailsWith(Print("int"), ErrorCode::kCorrupt, R"(column "v" is int in the table)"));
  EXPECT_TRUE(FailsWith(Print("date"), ErrorCode::kCorrupt, path_ + ", row 2"));
  table_.format = FileFormat::kOrc;
  EXPECT_TRUE(FailsWith(Print("date"), ErrorCode::kCorrupt, "as ORC"));
}

}  // namespace
}  // namespace skep
