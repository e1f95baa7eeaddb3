#include <cmath>
#include <random>
#include <string>
#include <vector>

#include <arrow/api.h>
#include <arrow/io/memory.h>
#include <arrow/json/from_string.h>
#include <gmock/gmock.h>
#include <parquet/arrow/reader.h>
#include <parquet/file_reader.h>
#include <parquet/statistics.h>

#include "skep/format/file_encoder.h"
#include "skep/rows/rows.h"
#include "support/results.h"

namespace skep {
namespace {

using parquet::Encoding;
using testing::Contains;
using testing::Not;
using Array = std::shared_ptr<arrow::Array>;

struct StringFile : ByteSink {
  std::string bytes;

  Result<void> Append(std::string_view more) override {
    bytes += more;
    return {};
  }
};

TableDefinition TableOf(std::string_view type) {
  return {.columns = {{.name = "c", .type = Must(ParseType(type))}},
          .format = FileFormat::kParquet};
}

// Writes `values` as one row group, from slices of an awkward length, checks that Arrow's reader
// gives them back, and returns the footer.
std::shared_ptr<parquet::FileMetaData> RoundTrip(std::string_view type, const Array& values,
                                                 const std::string& codec = "") {
  SCOPED_TRACE(type);
  const TableDefinition table = TableOf(type);
  const std::int64_t rows = values->length();
  const RowSlice whole{arrow::RecordBatch::Make(ArrowSchema(table.columns), rows, {values}), 0,
                       rows, rows};
  std::vector<RowSlice> slices;
  for (SliceCursor cursor({&whole, 1}); !cursor.done();) {
    slices.append_range(cursor.Next(rows, rows < 100 ? 3 : 777));
  }

  ThreadPool pool(2);
  StringFile file;
  const auto format = Must(FormatEncoder::Make(table, {.codec = codec}));
  const auto encoder = Must(format->StartFile(file));
  EXPECT_OK(encoder->Append(*Must(format->Encode(slices, pool))));
  EXPECT_EQ(Must(encoder->Finish()), rows);

  parquet::ArrowReaderProperties properties;
  properties.set_coerce_int96_timestamp_unit(arrow::TimeUnit::MICRO);
  auto source = std::make_shared<arrow::io::BufferReader>(arrow::Buffer::FromString(file.bytes));
  const auto reader =
      parquet::arrow::FileReader::Make(arrow::default_memory_pool(),
                                       parquet::ParquetFileReader::Open(source), properties)
          .ValueOrDie();
  const auto column = reader->ReadTable().ValueOrDie()->column(0);
  // INT96 comes back without a zone.
  const Array read =
      arrow::Concatenate(column->chunks()).ValueOrDie()->View(values->type()).ValueOrDie();
  EXPECT_TRUE(
      read->Equals(values, arrow::EqualOptions().nans_equal(true).signed_zeros_equal(false)))
      << read->Diff(*values);
  return reader->parquet_reader()->metadata();
}

Array FromJson(std::string_view type, const std::string& json) {
  return arrow::json::ArrayFromJSONString(ArrowType(Must(ParseType(type))), json).ValueOrDie();
}

template <typename Value>
Array Generate(std::string_view type, int count, Value value) {
  std::string json = "[";
  for (int i = 0; i < count; ++i) json += (i > 0 ? "," : "") + value(i);
  return FromJson(type, json + "]");
}

std::unique_ptr<parquet::ColumnChunkMetaData> FirstChunk(const parquet::FileMetaData& footer) {
  return footer.RowGroup(0)->ColumnChunk(0);
}

struct Example {
  const char* type;
  const char* values;
};

constexpr auto kExamples = std::to_array<Example>({
    {"boolean", "true, null, false, true, true"},
    {"tinyint", "-128, 127, null, 0"},
    {"smallint", "-32768, null, 32767"},
    {"int", "-2147483648, null, 2147483647"},
    {"bigint", "-9223372036854775808, null, 9223372036854775807"},
    {"float", "-0.0, 0.0, NaN, Inf, null, 1.5"},
    {"double", "-0.0, 0.0, NaN, -Inf, null, 1e308"},
    {"decimal(1,0)", R"("-9", null, "9")"},
    {"decimal(10,2)", R"("-99999999.99", null, "0.01")"},
    {"decimal(38,1)", R"("-9999999999999999999999999999999999999.9", null, "1.0")"},
    {"string", R"("", null, "a", "aa", "aaa", "aaaa", "aaaaa", "蜂", "12345678x12345678",
                  "12345678y12345678")"},
    {"string", "null, null"},
    {"binary", R"("\u0000", "", null, "\u0000\u0000")"},
    {"date", "-719162, null, 2932896"},
    {"timestamp", R"("0001-01-01T00:00:00Z", "1969-12-31T23:59:59.999999Z", null,
                     "9999-12-31T23:59:59.999999Z")"},
    {"array<int>", "[1, null, 2], [], null, [null], [3]"},
    {"array<int>", "[], [1, 2, 3, 4, 5, 6, 7, 8], [1, null, 3, 4, 5, 6, 7, 8, null, 10], [], []"},
    {"array<array<string>>", R"([["a"], [], null, ["b", null]], null, [[]], [])"},
    {"map<string,array<boolean>>", R"([["a", [true]], ["b", null], ["c", []]], [], null)"},
    {"struct<a:int,b:struct<c:string,d:array<struct<e:double>>>>",
     R"([1, ["x", [[1.5], null, [null]]]], null, [null, null], [2, [null, []]])"},
});

TEST(ParquetWriter, EveryTypeReadsBack) {
  for (const auto& [type, values] : kExamples) {
    RoundTrip(type, FromJson(type, std::string("[") + values + "]"));
  }
}

TEST(ParquetWriter, EveryTypeReadsBackFromDictionariesOverSeveralPages) {
  for (const auto& [type, values] : kExamples) {
    const Array few = FromJson(type, std::string("[") + values + "]");
    RoundTrip(type, arrow::Concatenate(arrow::ArrayVector(9000, few)).ValueOrDie()->Slice(1));
  }
}

TEST(ParquetWriter, RunsOfEveryLengthAndWidthReadBack) {
  std::mt19937 random(7);
  for (const unsigned distinct : {1U, 2U, 5U, 200U, 300U, 5000U}) {
    std::string value;
    unsigned left = 0;
    RoundTrip("bigint", Generate("bigint", 45'001, [&](int) {
                if (left-- > 0) return value;
                left = random() % 4 == 0 ? random() % 70 : 0;
                return value = random() % 5 == 0 ? "null" : std::to_string(random() % distinct);
              }));
  }
}

TEST(ParquetWriter, EveryCodecReadsBackAndIsSkippedForNoise) {
  std::mt19937_64 random(7);
  const Array noise = Generate(
      "bigint", 30'000, [&](int) { return std::to_string(static_cast<std::int64_t>(random())); });
  const Array values = Generate("bigint", 5000, [](int i) { return std::to_string(i); });
  for (const auto& [name, codec] : std::map<std::string, arrow::Compression::type>{
           {"", arrow::Compression::SNAPPY},
           {"gzip", arrow::Compression::GZIP},
           {"zstd", arrow::Compression::ZSTD},
           {"lz4", arrow::Compression::LZ4},
           {"none", arrow::Compression::UNCOMPRESSED}}) {
    EXPECT_EQ(FirstChunk(*RoundTrip("bigint", values, name))->compression(), codec);
    EXPECT_EQ(FirstChunk(*RoundTrip("bigint", noise, name))->compression(),
              arrow::Compression::UNCOMPRESSED);
  }
}

TEST(ParquetWriter, ChoosesEncodingsFromTheValues) {
  const auto few =
      RoundTrip("int", Generate("int", 50'000, [](int i) { return std::to_string(i % 9); }));
  EXPECT_THAT(FirstChunk(*few)->encodings(), Contains(Encoding::PLAIN_DICTIONARY));
  EXPECT_THAT(FirstChunk(*few)->encodings(), Not(Contains(Encoding::RLE_DICTIONARY)));

  std::mt19937_64 random(7);
  const auto noise = RoundTrip("bigint", Generate("bigint", 50'000, [&](int) {
                                 return std::to_string(static_cast<std::int64_t>(random()));
                               }));
  EXPECT_FALSE(FirstChunk(*noise)->has_dictionary_page());
  EXPECT_EQ(FirstChunk(*noise)->compression(), arrow::Compression::UNCOMPRESSED);
}

TEST(ParquetWriter, LeavesADictionaryThatOutgrowsItsSample) {
  const auto footer = RoundTrip("string", Generate("string", 60'000, [](int i) {
                                  const int number = i % 20'000 < 3000 ? 0 : i;
                                  return '"' + std::string(70, 'x') + std::to_string(number) + '"';
                                }));
  std::vector<Encoding::type> data_pages;
  const auto chunk = FirstChunk(*footer);
  for (const auto& pages : chunk->encoding_stats()) {
    if (pages.page_type == parquet::PageType::DATA_PAGE) data_pages.push_back(pages.encoding);
  }
  EXPECT_THAT(data_pages,
              testing::UnorderedElementsAre(Encoding::PLAIN_DICTIONARY, Encoding::PLAIN));
  EXPECT_EQ(chunk->statistics()->EncodeMax(), std::string(70, 'x') + "9999");
}

TEST(ParquetWriter, StatisticsBoundTheValuesOrAreAbsent) {
  const auto bounds = [](std::string_view type, const std::string& json) -> std::string {
    const auto footer = RoundTrip(type, FromJson(type, json));
    const auto statistics = FirstChunk(*footer)->statistics();
    if (!statistics) return "none";
    std::shared_ptr<arrow::Scalar> low;
    std::shared_ptr<arrow::Scalar> high;
    EXPECT_TRUE(parquet::arrow::StatisticsAsScalars(*statistics, &low, &high).ok());
    return low->ToString() + " " + high->ToString() + " " +
           std::to_string(statistics->null_count());
  };
  EXPECT_EQ(bounds("int", "[3, null, -7, 5]"), "-7 5 1");
  EXPECT_EQ(bounds("decimal(5,1)", R"(["1.0", "-200.0", "12.8"])"), "-200.0 12.8 0");
  EXPECT_EQ(bounds("string", R"(["zzzzzzzzz", "éaaaaaaaa", "abbbbbbbb", "baaaaaaaa"])"),
            "abbbbbbbb éaaaaaaaa 0");
  EXPECT_EQ(bounds("double", "[0.0]"), "-0 0 0");
  EXPECT_EQ(bounds("double", "[1, NaN, 2]"), "none");
  EXPECT_EQ(bounds("string", "[\"" + std::string(5000, 'x') + "\"]"), "none");
}

TEST(ParquetWriter, LooksLikeSparksToOtherReaders) {
  const std::string type = "struct<t:timestamp,d:decimal(9,2),a:array<int>,m:map<int,int>>";
  const auto footer = RoundTrip(type, FromJson(type, "[null]"));
  const parquet::SchemaDescriptor& schema = *footer->schema();
  EXPECT_EQ(schema.Column(0)->physical_type(), parquet::Type::INT96);
  EXPECT_EQ(schema.Column(1)->physical_type(), parquet::Type::FIXED_LEN_BYTE_ARRAY);
  EXPECT_EQ(schema.Column(1)->type_length(), 4);
  EXPECT_EQ(schema.Column(2)->path()->ToDotString(), "c.a.list.element");
  EXPECT_EQ(schema.Column(3)->path()->ToDotString(), "c.m.key_value.key");
  EXPECT_THAT(footer->created_by(), testing::MatchesRegex("parquet-mr version 1\\..*skep.*"));
  EXPECT_GE(footer->key_value_metadata()->Get("org.apache.spark.version").ValueOrDie(), "3.1.0");
  EXPECT_EQ(footer->key_value_metadata()->Get("writer.date.proleptic").ValueOrDie(), "true");
}

TEST(ParquetWriter, RefusesWhatItCannotWrite) {
  const TableDefinition table = TableOf("int");
  EXPECT_TRUE(FailsWith(FormatEncoder::Make(table, {.codec = "lzo"}), ErrorCode::kUsage, "lzo"));
}

}  // namespace
}  // namespace skep
