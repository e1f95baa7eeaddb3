#include "skep/table/discovery.h"

#include <chrono>
#include <filesystem>
#include <string>
#include <utility>
#include <vector>

#include <gtest/gtest.h>

#include "skep/format/file_traits.h"
#include "skep/storage/local_store.h"
#include "skep/table/conventions.h"
#include "skep/table/kinds.h"
#include "support/foreign_files.h"
#include "support/hooked_store.h"
#include "support/results.h"
#include "support/scratch.h"

namespace skep {
namespace {

using enum ErrorCode;

constexpr const char* kSparkBucket =
    "part-00000-0b7e1c52-6d0a-4f6e-9a53-2f1c8d7e4b90_00003.c000.snappy.parquet";

std::vector<ForeignColumn> Ids() { return {{"id", arrow::int32(), "[1, 2, 3]"}}; }

std::string Spell(const std::vector<Field>& fields) {
  std::string text;
  for (const Field& field : fields) {
    text += (text.empty() ? "" : ", ") + field.name + " " + ToString(field.type);
  }
  return text;
}

class Location : public testing::Test {
 protected:
  // Each file is newer than the one before.
  void Put(const std::string& name, std::string_view bytes) {
    const std::string path = location + "/" + name;
    PutFile(path, bytes);
    std::filesystem::last_write_time(path, clock += std::chrono::minutes(1));
  }

  void Clear() const { std::filesystem::remove_all(location); }

  Result<std::optional<TableDefinition>> Discover() const {
    return DiscoverDefinition(*store, location);
  }

  TableDefinition Definition() const {
    const auto found = Must(Discover());
    if (!found) throw std::runtime_error("no table was found");
    return *found;
  }

  std::string Codec(FileFormat format) const {
    return Must(FindConventions(*store, {.location = location, .definition = {.format = format}},
                                {}, {}))
        .codec;
  }

  Result<void> CheckPlain(bool not_bucketed = false) const {
    return CheckPlainTable(*store, {.location = location}, not_bucketed);
  }

  Result<FileTraits> Traits(const std::string& name, FileFormat format) const {
    return ReadTraits(*Must(store->Open(location + "/" + name)), name, format);
  }

  ScratchDirectory scratch;
  std::shared_ptr<Store> store = MakeLocalStore();
  std::string location = scratch.path() + "/t";
  std::filesystem::file_time_type clock = std::filesystem::file_time_type::clock::now();
};

TEST_F(Location, WithoutDataFilesHasNoDefinition) {
  EXPECT_FALSE(Must(Discover()));
  Put("_SUCCESS", "");
  Put("p=1/empty", "");
  Put("p=1/.a.crc", "crc");
  Put("p=1/a._COPYING_", "PAR1");
  Put("_temporary/0/a.parquet", ForeignParquet(Ids()));
  EXPECT_FALSE(Must(Discover()));
  EXPECT_EQ(Codec(FileFormat::kParquet), "");
  EXPECT_OK(CheckPlain());
}

TEST_F(Location, GivesFormatColumnsAndKeys) {
  const std::vector<ForeignColumn> columns = {{"Id", arrow::int64()},
                                              {"price", arrow::decimal128(10, 2)},
                                              {"tags", arrow::list(arrow::utf8())}};
  for (const FileFormat format : {FileFormat::kParquet, FileFormat::kOrc}) {
    Clear();
    Put("Year=2026/m%3Ao=09/000000_0",
        format == FileFormat::kOrc ? ForeignOrc(columns) : ForeignParquet(columns));
    const TableDefinition found = Definition();
    EXPECT_EQ(found.format, format);
    EXPECT_EQ(Spell(found.columns), "Id bigint, price decimal(10,2), tags array<string>");
    EXPECT_EQ(Spell(found.partition_keys), "Year string, m:o string");
  }
}

TEST_F(Location, TextHasNoColumnsEvenIfItBeginsWithAMagicWord) {
  Put("p=1/a", "PAR1,first\n");
  Put("p=2/a", "ORCHID,second\n");
  const TableDefinition found = Definition();
  EXPECT_EQ(found.format, FileFormat::kText);
  EXPECT_EQ(Spell(found.columns), "");
  EXPECT_EQ(Spell(found.partition_keys), "p string");
}

TEST_F(Location, JoinsTheColumnsOfOldAndNewFiles) {
  Put("p=1/a",
      ForeignParquet({{"ID", arrow::int32()}, {"gone", arrow::utf8()}, {"n", arrow::int8()}}));
  Put("p=2/a",
      ForeignParquet({{"id", arrow::int32()}, {"n", arrow::null()}, {"p", arrow::int32()}}));
  EXPECT_EQ(Spell(Definition().columns), "id int, n tinyint, gone string");
}

TEST_F(Location, LooksPastEmptyPartitionsAndStrayFiles) {
  for (int i = 100; i < 300; ++i) Put("p=" + std::to_string(i) + "/_SUCCESS", "");
  Put("p=200/a", ForeignParquet(Ids()));
  Put("notes.txt", "not a row\n");
  const TableDefinition found = Definition();
  EXPECT_EQ(Spell(found.columns), "id int");
  EXPECT_EQ(Spell(found.partition_keys), "p string");
}

TEST_F(Location, AnUnfinishedFileMattersOnlyIfThereIsNoOther) {
  const std::string whole = ForeignParquet(Ids());
  Put("cut.parquet", whole.substr(0, whole.size() - 10));
  EXPECT_TRUE(FailsWith(Discover(), kCorrupt, "cut.parquet"));
  Put("whole.parquet", whole);
  EXPECT_EQ(Spell(Definition().columns), "id int");
}

TEST_F(Location, RefusesWhatIsNotOneTable) {
  const std::string ids = ForeignParquet(Ids());
  struct Case {
    std::string name, bytes, message;
  };
  for (const Case& each : std::vector<Case>{
           {"p=2/a", ForeignOrc(Ids()), "is orc"},
           {"p=2/a", ForeignParquet({{"id", arrow::utf8()}}), "string in newer files"},
           {"q=2/a", ids, "different partition keys"},
           {"p=2/q=1/a", ids, "different partition keys"},
           {"_p=2/a", ids, "Spark reads and Hive skips"},
           {"photos/a", ids, "not named KEY=VALUE"},
           {"p=2/a",
            "Obj\x01\x04\x16"
            "avro.schema",
            "is avro"},
           {"p=2/a", "SEQ\x06!org.apache", "is sequencefile"},
       }) {
    Clear();
    Put("p=1/a", ids);
    Put(each.name, each.bytes);
    EXPECT_TRUE(FailsWith(Discover(), kRefused, each.message));
  }
  EXPECT_TRUE(FailsWith(DiscoverDefinition(*store, location + "/p=1/a"), kRefused, "is a file"));
}

TEST_F(Location, RefusesALinkThatLeadsInACircle) {
  std::filesystem::create_directories(location);
  std::filesystem::create_directory_symlink(location, location + "/p=1");
  EXPECT_TRUE(FailsWith(Discover(), kRefused, "nested too deeply"));
}

TEST_F(Location, CostsNoMoreWithMorePartitions) {
  int calls = 0;
  HookedStore counted(store, [&](const StoreCall&) {
    ++calls;
    return Interference{};
  });
  const std::string ids = ForeignParquet(Ids());
  const auto calls_with = [&](int partitions) {
    for (int i = 0; i < partitions; ++i) Put("p=" + std::to_string(i) + "/a", ids);
    calls = 0;
    EXPECT_OK(DiscoverDefinition(counted, location));
    EXPECT_OK(CheckPlainTable(counted, {.location = location}, false));
    return calls;
  };
  const int few = calls_with(2);
  EXPECT_EQ(calls_with(200), few);
}

TEST_F(Location, AFailedListingIsNotAnEmptyTable) {
  Put("p=1/a", ForeignParquet(Ids()));
  HookedStore failing(store, [](const StoreCall& call) {
    return call.path.ends_with("p=1") ? Interference{false, kIo} : Interference{};
  });
  EXPECT_TRUE(FailsWith(DiscoverDefinition(failing, location), kIo));
  EXPECT_TRUE(FailsWith(CheckPlainTable(failing, {.location = location}, false), kIo));
}

TEST_F(Location, TheCodecIsThatOfTheNewestReadableFile) {
  Put("p=2/a", ForeignParquet(Ids(), {.codec = arrow::Compression::GZIP}));
  EXPECT_EQ(Codec(FileFormat::kParquet), "gzip");
  Put("p=1/a", ForeignParquet(Ids(), {.codec = arrow::Compression::ZSTD}));
  Put("p=1/b", "PAR1\x15");
  EXPECT_EQ(Codec(FileFormat::kParquet), "zstd");
  Put("p=1/c", ForeignParquet(Ids()));
  EXPECT_EQ(Codec(FileFormat::kParquet), "none");
  Put("p=1/d.snappy.parquet", ForeignParquet(Ids()));
  EXPECT_EQ(Codec(FileFormat::kParquet), "snappy");

  Clear();
  Put("a", ForeignOrc(Ids(), arrow::Compression::GZIP));
  EXPECT_EQ(Codec(FileFormat::kOrc), "zlib");
  Clear();
  Put("a.gz", "only the name counts");
  EXPECT_EQ(Codec(FileFormat::kText), "gzip");
}

TEST_F(Location, FootersGiveRowCounts) {
  Put("parquet", ForeignParquet(Ids()));
  Put("orc", ForeignOrc(Ids()));
  Put("text", "1\n2\n3\n");
  EXPECT_EQ(Must(Traits("parquet", FileFormat::kParquet)).rows, 3);
  EXPECT_EQ(Must(Traits("orc", FileFormat::kOrc)).rows, 3);
  EXPECT_EQ(Must(Traits("text", FileFormat::kText)).rows, std::nullopt);
  EXPECT_TRUE(FailsWith(Traits("text", FileFormat::kParquet), kCorrupt));
  EXPECT_TRUE(FailsWith(Traits("text", FileFormat::kOrc), kCorrupt));
}

TEST_F(Location, KeysAreSpeltAsTheirDirectoriesAre) {
  TableDefinition table{.partition_keys = {{.name = "year"}, {.name = "month"}, {.name = "day"}}};
  ASSERT_OK(SpellKeysAsOnDisk(*store, location, table));
  EXPECT_EQ(Spell(table.partition_keys), "year string, month string, day string");
  Put("Year=2025/_SUCCESS", "");
  Put("Year=2026/MONTH=1/_SUCCESS", "");
  ASSERT_OK(SpellKeysAsOnDisk(*store, location, table));
  EXPECT_EQ(Spell(table.partition_keys), "Year string, MONTH string, day string");
}

TEST_F(Location, OtherKindsOfTableAreRefused) {
  const std::string ids = ForeignParquet(Ids());
  for (const auto& [sign, kind] : std::vector<std::pair<std::string, std::string>>{
           {"p=1/base_0000005/bucket_00000", "ACID"},
           {"p=1/delta_0000001_0000001_0000/bucket_00000", "ACID"},
           {"delete_delta_0000002_0000002_v0000123/bucket_00000", "ACID"},
           {"p=1/_orc_acid_version", "ACID"},
           {"_delta_log/00000000000000000000.json", "Delta"},
           {".hoodie/hoodie.properties", "Hudi"},
           {"p=1/.hoodie_partition_metadata", "Hudi"},
           {"metadata/00001-9a53.metadata.json", "Iceberg"},
           {"_spark_metadata/0", "Spark stream"},
       }) {
    SCOPED_TRACE(sign);
    Clear();
    Put("p=1/a", ids);
    Put(sign, "x");
    EXPECT_TRUE(FailsWith(CheckPlain(/*not_bucketed=*/true), kRefused, kind));
    EXPECT_TRUE(FailsWith(Discover(), kRefused, kind));
  }
}

TEST_F(Location, PartsOfOtherKindsOfTableAreRefused) {
  Put("delta/_delta_log/0.json", "x");
  Put("iceberg/metadata/v1.metadata.json", "x");
  EXPECT_OK(CheckPlainTable(*store, {.location = location + "/delta_2026_01"}, false));
  EXPECT_TRUE(FailsWith(CheckPlainTable(*store, {.location = location + "/base_0000005"}, false),
                        kRefused, "ACID"));
  EXPECT_TRUE(FailsWith(CheckPlainTable(*store, {.location = location + "/delta/a=1/b=2"}, false),
                        kRefused, "Delta"));
  EXPECT_TRUE(
      FailsWith(CheckPlainTable(*store, {.location = location + "/iceberg/data/a=1"}, false),
                kRefused, "Iceberg"));
}

TEST_F(Location, NamesThatOnlyResembleSignsPass) {
  const std::string ids = ForeignParquet(Ids());
  Put("base_1=x/part-00000-0b7e1c52-6d0a-4f6e-9a53-2f1c8d7e4b90-c000.snappy.parquet", ids);
  Put("base_1=x/part-00000-0b7e1c52-6d0a-4f6e-9a53-2f1c8d7e4b90.c000.snappy.parquet", ids);
  Put("base_1=x/delta_0000001", ids);
  Put("base_1=x/20260101_1.parquet", ids);
  Put("metadata/notes.json", "x");
  EXPECT_OK(CheckPlain());
}

TEST_F(Location, SparksBucketsCanBeReadButNotWritten) {
  Put(kSparkBucket, ForeignParquet(Ids()));
  EXPECT_EQ(Spell(Definition().columns), "id int");
  EXPECT_TRUE(FailsWith(CheckPlain(/*not_bucketed=*/true), kRefused, "is a bucketed table"));
}

TEST_F(Location, HivesFilesNeedANameOrAPromise) {
  for (const char* name : {"000000_0", "p=1/000003_0_copy_1", "000000_1.gz"}) {
    Clear();
    Put(name, "x");
    EXPECT_TRUE(FailsWith(CheckPlain(), kRefused, "--not-bucketed"));
    EXPECT_OK(CheckPlain(/*not_bucketed=*/true));
    EXPECT_OK(CheckPlainTable(*store, {.location = location, .name = "db.t"}, false));
  }
}

TEST_F(Location, TheDefinitionCanShowTheKind) {
  const auto check = [&](TableDefinition definition) {
    return CheckPlainTable(*store, {.location = location, .definition = std::move(definition)},
                           true);
  };
  EXPECT_TRUE(FailsWith(check({.bucket_columns = {"id"}, .buckets = 4}), kRefused, "bucketed"));
  EXPECT_TRUE(FailsWith(check({.properties = {{"transactional", "TRUE"}}}), kRefused, "ACID"));
  EXPECT_TRUE(FailsWith(check({.properties = {{"table_type", "ICEBERG"}}}), kRefused, "Iceberg"));
  EXPECT_TRUE(FailsWith(check({.properties = {{"storage_handler", "x"}}}), kRefused, "handler"));
  EXPECT_TRUE(FailsWith(check({.properties = {{"spark.sql.sources.provider", "delta"}}}), kRefused,
                        "Delta"));
  EXPECT_OK(
      check({.properties = {{"transactional", "false"}, {"spark.sql.sources.provider", "orc"}}}));
}

}  // namespace
}  // namespace skep
