#include "skep/write/table_writer.h"

#include <algorithm>
#include <cstdlib>
#include <filesystem>
#include <latch>

#include <arrow/memory_pool.h>
#include <gmock/gmock.h>

#include "skep/base/units.h"
#include "support/results.h"
#include "support/scratch.h"
#include "write/doubles.h"

namespace skep {
namespace {

using testing::AllOf;
using testing::Each;
using testing::Ge;
using testing::Le;

std::unique_ptr<NumberedChunk> Chunk(std::int64_t first, std::int64_t rows) {
  auto chunk = std::make_unique<NumberedChunk>();
  chunk->first = first;
  chunk->rows = rows;
  return chunk;
}

// Every partition must hold exactly its rows, in order.
void ExpectRows(const std::map<std::string, std::vector<FileContents>>& files, int partitions,
                std::int64_t rows) {
  ASSERT_EQ(std::ssize(files), partitions);
  for (int key = 0; key < partitions; ++key) {
    std::int64_t next = key;
    for (const FileContents& file : files.at("p=" + std::to_string(key))) {
      for (const std::int64_t id : file.ids) ASSERT_EQ(id, std::exchange(next, next + partitions));
    }
    ASSERT_THAT(next, AllOf(Ge(rows), Le(rows + partitions - 1)));
  }
}

// NOLINTBEGIN(concurrency-mt-unsafe): no other thread reads the environment meanwhile.
class ScopedTmpdir {
 public:
  explicit ScopedTmpdir(const std::string& path) {
    if (const char* before = std::getenv("TMPDIR")) before_ = before;
    setenv("TMPDIR", path.c_str(), 1);
  }
  ~ScopedTmpdir() { setenv("TMPDIR", before_.c_str(), 1); }

 private:
  std::string before_ = "/tmp";
};
// NOLINTEND(concurrency-mt-unsafe)

// The parameter is the number of threads.
class Writer : public testing::TestWithParam<int> {
 protected:
  Result<WrittenRows> Write(const WriterOptions& options, MemoryStaging& staging, std::int64_t rows,
                            std::int64_t chunk_rows, std::int64_t first_noisy = 0) {
    SKEP_ASSIGN(const auto writer, TableWriter::Open(options, staging, pool_));
    for (std::int64_t first = 0; first < rows; first += chunk_rows) {
      auto chunk = Chunk(first, std::min(chunk_rows, rows - first));
      chunk->noisy = first >= first_noisy;
      SKEP_TRY(writer->Add(std::move(chunk)));
      peak_bytes_ = std::max(peak_bytes_, arrow::default_memory_pool()->bytes_allocated());
    }
    return writer->Finish();
  }

  ThreadPool pool_{GetParam()};
  MemoryStaging staging_{GetParam() == 0 ? 1 : 4};
  std::int64_t peak_bytes_ = 0;
};

INSTANTIATE_TEST_SUITE_P(Threads, Writer, testing::Values(0, 3));

TEST_P(Writer, WritesOneFileAndOneRowGroupForEachPartition) {
  const WrittenRows written = Must(Write(NumberedTable(3), staging_, 30'000, 1000));
  EXPECT_EQ(written.rows, 30'000);
  EXPECT_EQ(written.unknown_fields, (UnknownFields{{"extra", 30'000}}));
  const auto files = staging_.Read();
  ExpectRows(files, 3, 30'000);
  for (const auto& [partition, each] : files) {
    ASSERT_EQ(each.size(), 1);
    EXPECT_THAT(each[0].row_groups, testing::ElementsAre(10'000));
  }
}

TEST_P(Writer, NoRowsMakeNoFile) {
  const auto writer = Must(TableWriter::Open(NumberedTable(1), staging_, pool_));
  ASSERT_OK(writer->Add(Chunk(0, 0)));
  EXPECT_EQ(Must(writer->Finish()).rows, 0);
  EXPECT_EQ(staging_.calls, 0);
}

TEST_P(Writer, RollsNearTheTargetEvenWhenTheDataStopsCompressing) {
  for (const std::int64_t memory : {4 * kMiB, kGiB}) {
    WriterOptions options = NumberedTable(1);
    options.target_bytes = kMiB;
    options.memory_bytes = memory;
    MemoryStaging staging;
    ASSERT_OK(Write(options, staging, 120'000, 1000, 50'000));
    const auto files = staging.Read();
    ExpectRows(files, 1, 120'000);
    std::vector<std::int64_t> sizes;
    for (const FileContents& file : files.at("p=0")) sizes.push_back(file.bytes);
    EXPECT_THAT(sizes, Each(AllOf(Ge(kMiB / 8), Le(kMiB * 5 / 4))));
    sizes.pop_back();
    EXPECT_THAT(sizes, AllOf(testing::SizeIs(Ge(4)), Each(Ge(kMiB * 3 / 4))));
  }
}

TEST_P(Writer, ALittleOverTheTargetIsStillOneFile) {
  WriterOptions options = NumberedTable(1);
  options.target_bytes = kMiB;
  ASSERT_OK(Write(options, staging_, 16'000, 1000));
  const auto files = staging_.Read().at("p=0");
  ASSERT_EQ(files.size(), 1);
  EXPECT_GT(files[0].bytes, kMiB);
}

TEST_P(Writer, ManyPartitionsInLittleMemoryStillGetOneFileEach) {
  const ScratchDirectory scratch;
  const ScopedTmpdir tmpdir(scratch.path());
  WriterOptions options = NumberedTable(500);
  options.memory_bytes = 8 * kMiB;
  ASSERT_OK(Write(options, staging_, 150'000, 2000));
  EXPECT_LT(peak_bytes_, options.memory_bytes);
  EXPECT_LE(staging_.most_open_files, 4);
  EXPECT_TRUE(std::filesystem::is_empty(scratch.path()));
  const auto files = staging_.Read();
  ExpectRows(files, 500, 150'000);
  for (const auto& [partition, each] : files) {
    ASSERT_EQ(each.size(), 1);
    EXPECT_EQ(each[0].row_groups.size(), 1);
  }
}

TEST_P(Writer, LargePartitionsBeyondTheOpenFilesWaitOnDisk) {
  WriterOptions options = NumberedTable(50);
  options.memory_bytes = kMiB;
  ASSERT_OK(Write(options, staging_, 150'000, 500));
  EXPECT_THAT(staging_.most_open_files, AllOf(Ge(32), Le(36)));
  const auto files = staging_.Read();
  ExpectRows(files, 50, 150'000);
  for (const auto& [partition, each] : files) EXPECT_EQ(each.size(), 1);
}

TEST_P(Writer, TinyChunksAreJoinedInsteadOfFillingMemory) {
  const ScopedTmpdir unusable("/dev/null");
  WriterOptions options = NumberedTable(2);
  options.memory_bytes = 8 * kMiB;
  ASSERT_OK(Write(options, staging_, 12'000, 3));
  const auto files = staging_.Read();
  ExpectRows(files, 2, 12'000);
  EXPECT_EQ(files.at("p=0").at(0).row_groups.size(), 1);
}

TEST_P(Writer, NamesATemporaryDirectoryThatItCannotUse) {
  const ScopedTmpdir unusable("/dev/null");
  WriterOptions options = NumberedTable(100);
  options.memory_bytes = kMiB;
  EXPECT_TRUE(FailsWith(Write(options, staging_, 20'000, 500), ErrorCode::kIo, "TMPDIR"));
}

TEST_P(Writer, RefusesTooManyPartitionsBeforeMakingAFile) {
  EXPECT_TRUE(FailsWith(Write(NumberedTable(200'000), staging_, 110'000, 10'000),
                        ErrorCode::kRefused, "100,000 partitions"));
  EXPECT_EQ(staging_.calls, 0);
}

TEST_P(Writer, NoticesALostRow) {
  EXPECT_TRUE(FailsWith(Write(NumberedTable(2, 7), staging_, 100, 10), ErrorCode::kRefused,
                        "read 100 rows but wrote 99"));
}

TEST_P(Writer, EveryStagingFailureSurfacesAndClosesNoBrokenFile) {
  WriterOptions options = NumberedTable(2);
  options.target_bytes = 64 * kKiB;
  options.memory_bytes = 512 * kKiB;
  for (int call = 0;; ++call) {
    SCOPED_TRACE(call);
    MemoryStaging staging(staging_.concurrency());
    staging.failing_call = call;
    const auto written = Write(options, staging, 3000, 100);
    EXPECT_EQ(staging.open_files, 0);
    const auto files = staging.Read();
    if (staging.calls <= call) {
      ASSERT_OK(written);
      ASSERT_GT(call, 20);
      ExpectRows(files, 2, 3000);
      break;
    }
    ASSERT_TRUE(FailsWith(written, ErrorCode::kNoSpace));
    EXPECT_EQ(written.error().message, "the disk is full");
    EXPECT_EQ(written.error().hint, "free some");
  }
}

TEST_P(Writer, GivingUpClosesNothing) {
  WriterOptions options = NumberedTable(1);
  options.memory_bytes = 4 * kMiB;
  auto writer = Must(TableWriter::Open(options, staging_, pool_));
  for (int i = 0; i < 20; ++i) ASSERT_OK(writer->Add(Chunk(i * 1000L, 1000)));
  writer.reset();
  EXPECT_EQ(staging_.open_files, 0);
  EXPECT_TRUE(staging_.Read().empty());
}

TEST(WriterOrder, ReportsTheFirstBadRecordThoughALaterOneFailsSooner) {
  std::latch second_failed(1);
  ThreadPool pool(2);
  MemoryStaging staging;
  const auto writer = Must(TableWriter::Open(NumberedTable(1), staging, pool));
  auto first = Chunk(0, 1);
  first->before_decoding = [&]() -> Result<void> {
    second_failed.wait();
    return Fail(ErrorCode::kBadInput, "first");
  };
  auto second = Chunk(1, 1);
  second->before_decoding = [&]() -> Result<void> {
    second_failed.count_down();
    return Fail(ErrorCode::kBadInput, "second");
  };
  ASSERT_OK(writer->Add(std::move(first)));
  EXPECT_OK(writer->Poll());
  static_cast<void>(writer->Add(std::move(second)).has_value());
  while (writer->Poll()) std::this_thread::yield();
  EXPECT_TRUE(FailsWith(writer->Poll(), ErrorCode::kBadInput, "first"));
  EXPECT_TRUE(FailsWith(writer->Finish(), ErrorCode::kBadInput, "first"));
}

}  // namespace
}  // namespace skep
