#include <gtest/gtest.h>

#include "protocol/world.h"
#include "skep/sql/run.h"
#include "skep/storage/files.h"
#include "support/results.h"

namespace skep {
namespace {

// db.t has been fed the whole topic.
class FedTable : public testing::Test {
 protected:
  void SetUp() override {
    world_.Produce(IdRange(0, 10));
    ASSERT_OK(Feed());
  }

  void Sql(const std::string& script) {
    ASSERT_OK(RunSql(world_.Start(), script, [](const StatementResult&) {}));
  }

  void Create(const std::string& name) {
    Sql("CREATE TABLE " + name + " (id BIGINT) PARTITIONED BY (p INT, q INT) STORED AS PARQUET");
  }

  Result<IngestSummary> Feed(const std::string& table = "db.t",
                             OffsetChoice choice = OffsetChoice::kAsk) {
    IngestOptions options = world_.IngestToEnd();
    options.write.table = table;
    options.offsets = choice;
    return Ingest(world_.Start(), options);
  }

  void AppendTo(const std::string& table, const Ids& ids) {
    AppendOptions options = world_.AppendOf(ids);
    options.write.table = table;
    ASSERT_OK(Append(world_.Start(), options));
  }

  void ExpectQuestion(const std::string& table = "db.t") {
    EXPECT_TRUE(FailsWith(Feed(table), ErrorCode::kRefused, "--offsets keep"));
    EXPECT_EQ(Must(Feed(table, OffsetChoice::kKeep)).write.rows, 0);
    EXPECT_EQ(Must(Feed(table)).write.rows, 0);
  }

  World world_{1};
  MemoryStore& disk_ = *world_.disk;
};

TEST_F(FedTable, AsksAfterARebuiltTableTookItsPlace) {
  Create("db.rebuilt");
  AppendTo("db.rebuilt", IdRange(0, 10));
  ASSERT_OK(DeleteTree(disk_, World::kTable));
  ASSERT_OK(disk_.Rename("/w/db.db/rebuilt", World::kTable));
  ExpectQuestion();
}

TEST_F(FedTable, AsksAfterItMovedToAnotherDatabaseAndLostItsMarker) {
  Sql("CREATE DATABASE other");
  ASSERT_OK(disk_.Rename(World::kTable, "/w/other.db/t"));
  Create("other.t");
  EXPECT_EQ(Must(Feed("other.t")).write.rows, 0);
  ASSERT_OK(disk_.Delete("/w/other.db/t/.skep-table"));
  ExpectQuestion("other.t");
}

TEST_F(FedTable, AsksEvenIfALogWithoutOffsetsWasUsedHereLater) {
  Create("db.u");
  ASSERT_OK(disk_.Rename("/w/db.db/u", "/w/db.db/old"));
  Create("db.u");
  ASSERT_OK(Feed("db.u"));
  AppendTo("db.old", {100});
  ASSERT_OK(disk_.Delete("/w/db.db/u/.skep-table"));
  ExpectQuestion("db.u");
}

TEST_F(FedTable, GoesOnWithoutOldFilesButAsksWithoutTheNewest) {
  const auto backup = disk_.Files(World::kTable);
  world_.Produce(IdRange(10, 4));
  ASSERT_OK(Feed());
  for (const auto& [path, bytes] : backup) {
    if (path.ends_with(".parquet")) {
      EXPECT_OK(disk_.Delete(path));
    }
  }
  EXPECT_EQ(Must(Feed()).write.rows, 0);
  for (const auto& [path, bytes] : disk_.Files(World::kTable)) {
    if (path.ends_with(".parquet")) {
      EXPECT_OK(disk_.Delete(path));
    }
  }
  ExpectQuestion();
}

TEST_F(FedTable, RefusesRowsThroughAnotherDefinitionOfItsLocation) {
  Sql("CREATE EXTERNAL TABLE db.twin (id STRING) STORED AS PARQUET LOCATION '/w/db.db/t'");
  AppendOptions options = world_.AppendOf({1});
  options.write.table = "db.twin";
  EXPECT_TRUE(
      FailsWith(Append(world_.Start(), options), ErrorCode::kRefused, "also the table db.t"));
}

}  // namespace
}  // namespace skep
