#include "skep/merge/merger.h"

#include <sys/resource.h>

#include <cstring>
#include <functional>
#include <random>
#include <string>
#include <vector>

#include <arrow/io/memory.h>
#include <arrow/memory_pool.h>
#include <gtest/gtest.h>
#include <parquet/bloom_filter.h>
#include <parquet/bloom_filter_reader.h>
#include <parquet/column_writer.h>
#include <parquet/file_reader.h>
#include <parquet/file_writer.h>
#include <parquet/page_index.h>
#include <parquet/statistics.h>

#include "skep/base/units.h"
#include "skep/format/parquet/field_ids.h"
#include "skep/storage/files.h"
#include "skep/thrift/wire.h"
#include "support/memory_store.h"
#include "support/results.h"

namespace skep::parquet_merge {
namespace {

using enum MergeMethod;
using thrift::Struct;

struct Shape {
  std::int64_t first_id = 0;
  std::int64_t rows = 50;
  bool indexed = true;
  bool checksums = false;
  arrow::Compression::type codec = arrow::Compression::UNCOMPRESSED;
};

// An id, and a list of id % 4 words.
std::string MakeFile(const Shape& shape) {
  using parquet::Repetition;
  using parquet::schema::GroupNode;
  using parquet::schema::PrimitiveNode;
  const auto root = GroupNode::Make(
      "root", Repetition::REQUIRED,
      {PrimitiveNode::Make("id", Repetition::REQUIRED, parquet::Type::INT64),
       PrimitiveNode::Make("words", Repetition::REPEATED, parquet::Type::BYTE_ARRAY)});
  parquet::WriterProperties::Builder properties;
  properties.compression(shape.codec)->disable_dictionary("id")->disable_write_page_index();
  if (shape.checksums) properties.enable_page_checksum();
  if (shape.indexed) {
    properties.enable_write_page_index()->enable_bloom_filter("id", {.ndv = shape.rows + 1});
  }
  std::vector<std::int64_t> ids;
  std::vector<std::int16_t> definitions;
  std::vector<std::int16_t> repetitions;
  std::vector<parquet::ByteArray> words;
  for (std::int64_t id = shape.first_id; std::ssize(ids) < shape.rows; ++id) {
    ids.push_back(id);
    for (int i = 0; i == 0 || i < id % 4; ++i) {
      definitions.push_back(id % 4 > 0 ? 1 : 0);
      repetitions.push_back(i > 0 ? 1 : 0);
      if (id % 4 > 0) words.emplace_back(std::string_view("abcdefg").substr((id + i) % 7));
    }
  }
  const auto sink = *arrow::io::BufferOutputStream::Create();
  const auto writer = parquet::ParquetFileWriter::Open(
      sink, std::static_pointer_cast<GroupNode>(root), properties.build());
  parquet::RowGroupWriter* group = writer->AppendRowGroup();
  static_cast<parquet::Int64Writer*>(group->NextColumn())
      ->WriteBatch(shape.rows, nullptr, nullptr, ids.data());
  static_cast<parquet::ByteArrayWriter*>(group->NextColumn())
      ->WriteBatch(std::ssize(definitions), definitions.data(), repetitions.data(), words.data());
  writer->Close();
  return (*sink->Finish())->ToString();
}

std::string_view EncodedFooter(const std::string& file) {
  std::uint32_t length = 0;
  std::memcpy(&length, &file[file.size() - 8], sizeof length);
  return std::string_view(file).substr(file.size() - 8 - length, length);
}

Struct FooterOf(const std::string& file) {
  std::string_view encoded = EncodedFooter(file);
  return Must(thrift::TakeCompact(encoded));
}

std::string Edited(const std::string& file, const std::function<void(Struct&)>& edit) {
  Struct footer = FooterOf(file);
  edit(footer);
  const std::string encoded = thrift::ToCompact(footer);
  const auto length = static_cast<std::uint32_t>(encoded.size());
  return file.substr(0, EncodedFooter(file).data() - file.data()) + encoded +
         std::string(reinterpret_cast<const char*>(&length), sizeof length) + "PAR1";
}

Struct& Item(Struct& owner, thrift::FieldId list, int index) {
  return owner.Find<thrift::List>(list)->items.at(index).As<Struct>();
}
Struct& GroupOf(Struct& footer, int group = 0) {
  return Item(footer, file_field::kRowGroups, group);
}
Struct& ChunkOf(Struct& footer, int column, int group = 0) {
  return Item(GroupOf(footer, group), group_field::kChunks, column);
}
Struct& ColumnOf(Struct& footer, int column, int group = 0) {
  return *ChunkOf(footer, column, group).Find<Struct>(chunk_field::kColumn);
}

std::unique_ptr<parquet::ParquetFileReader> OpenWithLibrary(const std::string& file) {
  return parquet::ParquetFileReader::Open(
      std::make_shared<arrow::io::BufferReader>(arrow::Buffer::FromString(file)));
}

struct StringFile final : ByteSink {
  Result<void> Append(std::string_view more) override {
    bytes += more;
    return {};
  }

  std::string bytes;
};

// A merger over a store of its own.
class Bench {
 public:
  explicit Bench(MergeOptions options) {
    if (options.memory_bytes == 0) options.memory_bytes = 256 * kMiB;
    TableDefinition table;
    table.format = FileFormat::kParquet;
    merger_ = Must(FormatMerger::Make(store_, table, options));
  }

  Result<FileSurvey> Survey(const std::string& file) { return merger_->Survey(Put(file)); }

  Result<Digest> DigestOf(const std::string& file) {
    const MergeInput input = Put(file);
    return merger_->ReadDigest(Must(store_.Open(input.path)), input.path);
  }

  Result<std::string> Merge(const std::vector<std::string>& files) {
    std::vector<MergeInput> inputs;
    std::int64_t bytes_left = 0;
    for (const std::string& file : files)
      bytes_left += inputs.emplace_back(Put(file)).identity.size;
    StringFile output;
    std::int64_t rows_seen = 0;
    const auto watch = [&](std::int64_t bytes, std::int64_t rows) -> Result<void> {
      bytes_left -= bytes;
      rows_seen += rows;
      return {};
    };
    SKEP_ASSIGN(const std::int64_t rows, merger_->Merge(inputs, output, pool_, watch));
    EXPECT_EQ(bytes_left, 0);
    EXPECT_EQ(rows_seen, rows);
    EXPECT_EQ(Must(merger_->CountRows(Must(store_.Open(Put(output.bytes).path)), "out", pool_)),
              rows);
    return output.bytes;
  }

  std::string MergeAndVerify(const std::vector<std::string>& files) {
    std::string merged = Must(Merge(files));
    Digest expected;
    for (const std::string& file : files) expected.Append(Must(DigestOf(file)));
    EXPECT_TRUE(Must(DigestOf(merged)) == expected);
    EXPECT_EQ(Must(Survey(merged)).group, Must(Survey(files.front())).group);
    return merged;
  }

 private:
  MergeInput Put(const std::string& file) {
    const std::string path = "/file-" + std::to_string(files_++);
    Must(WriteFile(store_, path, file));
    return {path, {.size = std::ssize(file)}};
  }

  MemoryStore store_;
  ThreadPool pool_{2};
  std::unique_ptr<FormatMerger> merger_;
  int files_ = 0;
};

// Follows the indexes of a file whose ids count from zero, as a reader with a filter does.
void ExpectIndexesFindTheIds(const std::string& file) {
  const auto reader = OpenWithLibrary(file);
  std::int64_t first_id = 0;
  for (int group = 0; group < reader->metadata()->num_row_groups(); ++group) {
    const auto indexes = reader->GetPageIndexReader()->RowGroup(group);
    const auto pages = indexes->GetOffsetIndex(0)->page_locations();
    const auto bounds =
        std::static_pointer_cast<parquet::Int64ColumnIndex>(indexes->GetColumnIndex(0));
    for (std::size_t page = 0; page < pages.size(); ++page) {
      auto bytes =
          std::string_view(file).substr(pages[page].offset, pages[page].compressed_page_size);
      ASSERT_OK(thrift::TakeCompact(bytes));
      std::int64_t id = -1;
      std::memcpy(&id, bytes.data(), sizeof id);
      EXPECT_EQ(id, first_id + pages[page].first_row_index);
      EXPECT_EQ(id, bounds->min_values().at(page));
    }
    const auto filter = reader->GetBloomFilterReader().RowGroup(group)->GetColumnBloomFilter(0);
    const std::int64_t rows = reader->metadata()->RowGroup(group)->num_rows();
    std::int64_t found = 0;
    std::int64_t strangers = 0;
    for (std::int64_t id = first_id; id < first_id + rows; ++id) {
      found += filter->FindHash(filter->Hash(id)) ? 1 : 0;
      strangers += filter->FindHash(filter->Hash(-1 - id)) ? 1 : 0;
    }
    EXPECT_EQ(found, rows);
    EXPECT_LT(strangers, rows / 4);
    first_id += rows;
  }
}

TEST(ParquetMerger, EveryMethodKeepsValuesPageIndexesAndBloomFilters) {
  const std::vector files = {
      MakeFile({.rows = 30'000}),      MakeFile({.rows = 0}),
      MakeFile({.first_id = 30'000}),  MakeFile({.first_id = 30'050, .rows = 100'000}),
      MakeFile({.first_id = 130'050}), MakeFile({.first_id = 130'100})};
  for (const auto& [method, groups] : {std::pair(kCopy, 5), {kAuto, 3}, {kRewrite, 1}}) {
    Bench bench({.method = method});
    const std::string merged = bench.MergeAndVerify(files);
    EXPECT_EQ(Must(bench.Survey(merged)).blocks, groups);
    ExpectIndexesFindTheIds(merged);
  }
}

TEST(ParquetMerger, SplitsARowGroupThatIsLargerThanMemory) {
  Bench bench({.method = kRewrite, .memory_bytes = 8 * kMiB});
  const std::string large = MakeFile({.rows = 1'000'000});
  ASSERT_GT(large.size(), 8 * kMiB) << "it should be streamed";
  const std::string merged = bench.MergeAndVerify({large, MakeFile({.first_id = 1'000'000})});
  EXPECT_GE(Must(bench.Survey(merged)).blocks, 4);
  ExpectIndexesFindTheIds(merged);
}

TEST(ParquetMerger, CopiesMoreRowGroupsThanWaitForTheirIndexes) {
  std::vector<std::string> files(2500);
  for (int i = 0; i < std::ssize(files); ++i) files[i] = MakeFile({.first_id = i * 40, .rows = 40});
  ExpectIndexesFindTheIds(Must(Bench({.method = kCopy}).Merge(files)));
}

TEST(ParquetMerger, TheDigestTellsValuesAndOrderApart) {
  Bench bench({.method = kCopy});
  const std::string a = MakeFile({});
  const std::string b = MakeFile({.first_id = 28});  // The same words.
  EXPECT_FALSE(Must(bench.DigestOf(a)) == Must(bench.DigestOf(b)));
  EXPECT_FALSE(Must(bench.DigestOf(Must(bench.Merge({a, b})))) ==
               Must(bench.DigestOf(Must(bench.Merge({b, a})))));
}

TEST(ParquetMerger, FindsADictionaryWhoseOffsetIsAbsentOrZero) {
  const std::string set = MakeFile({});
  const std::string absent = Edited(set, [](Struct& footer) {
    Struct& column = ColumnOf(footer, 1);
    column.Set(column_field::kDataOffset,
               {*column.Find<std::int64_t>(column_field::kDictionaryOffset)});
    column.Erase(column_field::kDictionaryOffset);
  });
  const std::string zero = Edited(absent, [](Struct& footer) {
    ColumnOf(footer, 1).Set(column_field::kDictionaryOffset, {std::int64_t{0}});
  });
  for (const auto method : {kCopy, kRewrite}) {
    Bench({.method = method}).MergeAndVerify({set, absent, zero, set});
  }
}

TEST(ParquetMerger, CopyEchoesUnknownFieldsAndDropsDamagedIndexes) {
  const std::string file = Edited(MakeFile({}), [](Struct& footer) {
    for (Struct* owner : {&footer, &GroupOf(footer), &ChunkOf(footer, 0), &ColumnOf(footer, 0)}) {
      owner->Set(99, {7});
    }
    ChunkOf(footer, 0).Set(chunk_field::kOffsetIndexBytes, {1 << 30});
    ColumnOf(footer, 0).Erase(column_field::kBloomBytes);
  });
  Struct footer = FooterOf(Bench({.method = kCopy}).MergeAndVerify({file, file}));
  for (Struct* owner :
       {&footer, &GroupOf(footer, 1), &ChunkOf(footer, 0, 1), &ColumnOf(footer, 0, 1)}) {
    EXPECT_EQ(owner->Or(99, 0), 7);
  }
  EXPECT_FALSE(ChunkOf(footer, 0, 1).Has(chunk_field::kColumnIndexOffset));
  EXPECT_TRUE(ChunkOf(footer, 1, 1).Has(chunk_field::kColumnIndexOffset));
  EXPECT_TRUE(ColumnOf(footer, 0, 1).Has(column_field::kBloomBytes));
}

TEST(ParquetMerger, RecompressesAndAddsNoIndexes) {
  const std::string file = MakeFile({.rows = 100'000, .indexed = false});
  for (const char* codec : {"snappy", "gzip", "zstd", "lz4"}) {
    Bench bench({.codec = codec});
    EXPECT_TRUE(Must(bench.Survey(file)).other_codec);
    const std::string merged = bench.MergeAndVerify({file});
    EXPECT_FALSE(Must(bench.Survey(merged)).other_codec);
    EXPECT_TRUE(Must(Bench({.codec = "none"}).Survey(merged)).other_codec);
    Struct footer = FooterOf(merged);
    EXPECT_FALSE(ChunkOf(footer, 0).Has(chunk_field::kOffsetIndexOffset));
    EXPECT_FALSE(ColumnOf(footer, 0).Has(column_field::kBloomOffset));
    EXPECT_FALSE(ColumnOf(footer, 0).Has(column_field::kDictionaryOffset));
    EXPECT_TRUE(ColumnOf(footer, 1).Has(column_field::kDictionaryOffset));
  }
}

TEST(ParquetMerger, KeepsOtherWritersApart) {
  Bench bench({});
  const std::string file = MakeFile({});
  const std::string early = Edited(file, [](Struct& footer) {
    footer.Set(file_field::kCreatedBy, {std::string("parquet-mr version 1.2.8")});
  });
  EXPECT_NE(Must(bench.Survey(file)).group, Must(bench.Survey(early)).group);
  EXPECT_TRUE(bench.Merge({file, early}).Is(ErrorCode::kConflict));
  EXPECT_TRUE(FailsWith(Bench({.method = kCopy}).Survey(early), ErrorCode::kRefused, "lengths"));
  bench.MergeAndVerify({early, early});
}

TEST(ParquetMerger, NamesWhatIsWrongWithAFile) {
  Bench bench({});
  const std::string file = MakeFile({});
  const auto with = [&](thrift::FieldId id, std::int64_t number) {
    return Edited(file, [&](Struct& footer) { ColumnOf(footer, 0).Set(id, {number}); });
  };
  const std::vector<std::pair<std::string, std::string>> damaged = {
      {"", "empty"},
      {"PAR1", "too short"},
      {file.substr(0, file.size() - 20), "cut short"},
      {"PAR1....\xff\xff\xff\x7fPAR1", "larger than the file"},
      {with(column_field::kBytes, INT64_MAX), "outside the file"},
      {with(column_field::kDataOffset, INT64_MIN), "outside the file"},
      {with(column_field::kUncompressedBytes, kGiB), "absurd"},
      {Edited(file, [](Struct& footer) { footer.Set(file_field::kRows, {std::int64_t{49}}); }),
       "row count"},
      {Edited(file,
              [](Struct& footer) {
                footer.Set(file_field::kRows, {std::int64_t{0}});
                GroupOf(footer).Set(group_field::kRows, {std::int64_t{0}});
              }),
       "claims no rows"}};
  for (const auto& [bytes, reason] : damaged) {
    EXPECT_TRUE(FailsWith(bench.Survey(bytes), ErrorCode::kCorrupt, reason));
    EXPECT_TRUE(FailsWith(bench.DigestOf(bytes), ErrorCode::kCorrupt, "/file-"));
  }
  EXPECT_TRUE(FailsWith(bench.Survey("PARE........PARE"), ErrorCode::kRefused, "encrypted"));
}

TEST(ParquetMerger, RefusesAbsurdSizesWithoutAllocatingThem) {
  const auto with_footer = [](const std::string& encoded) {
    const auto length = static_cast<std::uint32_t>(encoded.size());
    return "PAR1" + encoded + std::string(reinterpret_cast<const char*>(&length), sizeof length) +
           "PAR1";
  };
  const auto peak_bytes = [] {
    rusage usage{};
    getrusage(RUSAGE_SELF, &usage);
    return usage.ru_maxrss * kKiB;
  };
  const std::string billion = "\x80\x94\xeb\xdc\x03";
  // The first page's header is rewritten over the start of its values.
  std::string huge_page = MakeFile({.codec = arrow::Compression::SNAPPY});
  auto pages = std::string_view(huge_page).substr(4);
  Struct header = Must(thrift::TakeCompact(pages));
  constexpr thrift::FieldId kUncompressedPageBytes = 2;
  header.Set(kUncompressedPageBytes, {2'000'000'000});
  const std::string encoded = thrift::ToCompact(header);
  huge_page.replace(4, encoded.size(), encoded);

  Bench bench({});
  const std::int64_t before = peak_bytes();
  for (const std::string& file : {with_footer("\x29\xfc" + billion),          // A list of columns.
                                  with_footer("\x68" + billion),              // The writer's name.
                                  with_footer(std::string(100'000, '\x1c')),  // Nested structs.
                                  huge_page}) {
    EXPECT_TRUE(bench.Merge({file, file}).Is(ErrorCode::kCorrupt));
    EXPECT_TRUE(bench.DigestOf(file).Is(ErrorCode::kCorrupt));
  }
  EXPECT_LT(peak_bytes() - before, 64 * kMiB);
  EXPECT_LT(arrow::system_memory_pool()->max_memory(), 256 * kMiB);
}

TEST(ParquetMerger, RewritingNeitherDropsUncountedRowsNorBlessesADamagedPage) {
  const std::string uncounted = Edited(MakeFile({}), [](Struct& footer) {
    footer.Set(file_field::kRows, {std::int64_t{49}});
    GroupOf(footer).Set(group_field::kRows, {std::int64_t{49}});
  });
  std::string flipped = MakeFile({.checksums = true});
  flipped[200] ^= 1;
  for (const std::string& file : {uncounted, flipped}) {
    Bench bench({});
    ASSERT_OK(bench.Survey(file));
    EXPECT_TRUE(bench.Merge({MakeFile({}), file}).Is(ErrorCode::kCorrupt));
    EXPECT_TRUE(bench.DigestOf(file).Is(ErrorCode::kCorrupt));
  }
}

TEST(ParquetMerger, AKeptPageIsCheckedAndGetsItsBoundsFromItsValues) {
  const auto file = [](std::int64_t first_id) {
    return MakeFile({.first_id = first_id,
                     .rows = 5000,
                     .indexed = false,
                     .checksums = true,
                     .codec = arrow::Compression::SNAPPY});
  };
  Bench bench({});
  const auto reader = OpenWithLibrary(bench.MergeAndVerify({file(5000), file(0), file(10'000)}));
  const auto ids = std::static_pointer_cast<parquet::Int64Statistics>(
      reader->metadata()->RowGroup(0)->ColumnChunk(0)->statistics());
  EXPECT_EQ(ids->min(), 0);
  EXPECT_EQ(ids->max(), 14'999);
  EXPECT_EQ(ids->null_count(), 0);

  const std::string lying = Edited(file(0), [](Struct& footer) {
    ColumnOf(footer, 0)
        .Find<Struct>(column_field::kStatistics)
        ->Set(statistics_field::kMinimum, {std::string("@\0\0\0\0\0\0\0", 8)});
  });
  const auto mended = OpenWithLibrary(bench.MergeAndVerify({lying, file(5000)}));
  EXPECT_EQ(mended->metadata()->RowGroup(0)->ColumnChunk(0)->statistics()->EncodeMin(),
            std::string(8, '\0'));

  // The last of five files is not in the sample, which is always decoded.
  const std::vector sound{file(0), file(5000), file(10'000), file(15'000), file(20'000)};
  Digest expected;
  for (const std::string& each : sound) expected.Append(Must(bench.DigestOf(each)));
  // Each byte of the header, and then some of the body.
  for (std::size_t at = 4; at < 10'000; at += at < 60 ? 1 : 997) {
    std::vector flipped = sound;
    flipped.back()[at] ^= 2;
    const auto merged = bench.Merge(flipped);
    if (!merged) continue;
    const auto found = bench.DigestOf(*merged);
    EXPECT_TRUE(found && *found == expected) << at;
  }
}

TEST(ParquetMerger, MutatedBytesGiveAnErrorOrASoundResult) {
  const std::vector files = {MakeFile({}), MakeFile({.codec = arrow::Compression::SNAPPY})};
  int merged_count = 0;
  for (int seed = 0; seed < 1500; ++seed) {
    SCOPED_TRACE(seed);
    std::mt19937_64 random(seed);
    std::string file = files[random() % 2];
    for (auto n = 1 + (random() % 2); n > 0; --n) {
      file[random() % file.size()] = static_cast<char>(random() % 4 == 0 ? 0xff : random());
    }
    Bench bench({.method = seed % 2 == 0 ? kCopy : kRewrite});
    if (const auto survey = bench.Survey(file); !survey) {
      ASSERT_TRUE(survey.Is(ErrorCode::kCorrupt) || survey.Is(ErrorCode::kRefused));
    } else if (bench.DigestOf(file)) {
      bench.MergeAndVerify({file, file});
      ++merged_count;
    } else if (const auto merged = bench.Merge({file, file}); !merged) {
      ASSERT_TRUE(FailsWith(merged, ErrorCode::kCorrupt));
    }
  }
  EXPECT_GT(merged_count, 150);
  EXPECT_LT(arrow::system_memory_pool()->max_memory(), 256 * kMiB);
}

}  // namespace
}  // namespace skep::parquet_merge
