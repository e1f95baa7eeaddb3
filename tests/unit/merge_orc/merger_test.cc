#include "skep/merge/merger.h"

#include <algorithm>
#include <array>
#include <cmath>
#include <deque>
#include <limits>
#include <random>
#include <string>
#include <vector>

#include <gtest/gtest.h>
#include <orc/ColumnPrinter.hh>
#include <orc/OrcFile.hh>

#include "skep/base/units.h"
#include "skep/format/orc/fields.h"
#include "skep/format/orc/library_input.h"
#include "skep/format/orc/statistics.h"
#include "skep/merge/orc/integer_runs.h"
#include "skep/merge/orc/source.h"
#include "skep/storage/files.h"
#include "support/memory_store.h"
#include "support/results.h"

namespace skep {
namespace {

using namespace orc_field;
using namespace orc_merge;
using Random = std::mt19937_64;
using Inputs = std::vector<MergeInput>;

constexpr std::array kMethods = {MergeMethod::kAuto, MergeMethod::kCopy, MergeMethod::kRewrite};
constexpr std::uint64_t kStride = 1000;
constexpr const char* kEveryType =
    "struct<a:boolean,b:tinyint,c:bigint,d:double,e:float,f:string,g:binary,h:timestamp,i:date,"
    "j:decimal(10,2),k:array<struct<x:bigint,y:string>>,l:uniontype<bigint,string>>";

struct StringFile : ByteSink, orc::OutputStream {
  std::string bytes;

  Result<void> Append(std::string_view more) override {
    bytes += more;
    return {};
  }

  std::uint64_t getLength() const override { return bytes.size(); }
  std::uint64_t getNaturalWriteSize() const override { return kKiB; }
  void write(const void* more, std::size_t size) override {
    bytes.append(static_cast<const char*>(more), size);
  }
  const std::string& getName() const override { return bytes; }
  void close() override {}
};

// Stretches of repeats, slopes, noise of every width, outliers and extremes.
std::vector<std::uint64_t> Integers(std::size_t count, Random& random) {
  std::vector<std::uint64_t> values;
  while (values.size() < count) {
    const std::uint64_t shape = random() % 7;
    const std::uint64_t shift = 1 + (random() % 63);
    std::uint64_t value = random() >> (random() % 64);
    for (std::uint64_t left = 1 + (random() % (2U << (random() % 10))); left > 0; --left) {
      if (shape == 1) value += shift;
      if (shape == 2) value += (random() >> shift) / 64;
      if (shape == 3) value -= random() % 3;
      if (shape == 4) value = random() >> shift;
      if (shape == 5) value = random() % (left % 50 == 0 ? 1U << 30 : 16);
      if (shape == 6) value = (std::uint64_t{1} << 63) - (random() % 2);
      values.push_back(value);
    }
  }
  values.resize(count);
  return values;
}

// `parent` is zero for the rows whose struct is NULL.
void Fill(orc::ColumnVectorBatch& batch, const orc::Type& type, std::uint64_t count, Random& random,
          const char* parent = nullptr) {
  static std::string letters = "the quick brown fox jumps over the lazy dog, again and again";
  batch.resize(count);
  batch.numElements = count;
  const std::uint64_t nulls_in_four = type.getColumnId() == 0 ? 0 : random() % 5;
  batch.hasNulls = type.getColumnId() > 0;
  const std::vector<std::uint64_t> values = Integers(count, random);
  std::array<std::uint64_t, 2> children{};
  for (std::uint64_t i = 0; i < count; ++i) {
    const bool present = random() % 4 >= nulls_in_four && (parent == nullptr || parent[i] != 0);
    batch.notNull[i] = static_cast<char>(present);
    const auto value = static_cast<std::int64_t>(values[i]);
    if (auto* longs = dynamic_cast<orc::LongVectorBatch*>(&batch)) {
      const std::int64_t range = type.getKind() == orc::BOOLEAN ? 2 : 100;
      longs->data[i] = type.getKind() == orc::LONG ? value : value % range;
    } else if (auto* doubles = dynamic_cast<orc::DoubleVectorBatch*>(&batch)) {
      doubles->data[i] = static_cast<double>(value);
    } else if (auto* strings = dynamic_cast<orc::StringVectorBatch*>(&batch)) {
      strings->data[i] = &letters[values[i] % 31];
      strings->length[i] = static_cast<std::int64_t>(values[i] % 7);
    } else if (auto* times = dynamic_cast<orc::TimestampVectorBatch*>(&batch)) {
      times->data[i] = value % 4'000'000'000;
      times->nanoseconds[i] = static_cast<std::int64_t>(values[i] % 1'000'000'000);
    } else if (auto* decimals = dynamic_cast<orc::Decimal64VectorBatch*>(&batch)) {
      decimals->values[i] = value % 10'000'000'000;
    } else if (auto* lists = dynamic_cast<orc::ListVectorBatch*>(&batch)) {
      lists->offsets[i] = static_cast<std::int64_t>(children[0]);
      children[0] += present ? values[i] % 3 : 0;
    } else if (auto* unions = dynamic_cast<orc::UnionVectorBatch*>(&batch)) {
      unions->hasNulls = false;
      unions->notNull[i] = 1;
      unions->tags[i] = values[i] % 2;
      unions->offsets[i] = children[values[i] % 2]++;
    }
  }
  for (std::uint64_t i = 0; i < type.getSubtypeCount(); ++i) {
    const orc::Type& child = *type.getSubtype(i);
    if (auto* lists = dynamic_cast<orc::ListVectorBatch*>(&batch)) {
      lists->offsets[count] = static_cast<std::int64_t>(children[0]);
      Fill(*lists->elements, child, children[0], random);
    } else if (auto* unions = dynamic_cast<orc::UnionVectorBatch*>(&batch)) {
      Fill(*unions->children[i], child, children[i], random);
    } else {
      Fill(*dynamic_cast<orc::StructVectorBatch&>(batch).fields[i], child, count, random,
           batch.notNull.data());
    }
  }
}

orc::WriterOptions Options(orc::CompressionKind codec = orc::CompressionKind_ZLIB) {
  orc::WriterOptions options;
  options.setCompression(codec).setRowIndexStride(kStride).setMemoryBlockSize(kKiB);
  options.setCompressionBlockSize(4 * kKiB);
  return options;
}

// Of a file without compression.
template <typename Edit>
std::string WithTail(const std::string& file, const Edit& edit) {
  const std::size_t length = static_cast<unsigned char>(file.back());
  const std::size_t end = file.size() - 1 - length;
  ProtoMessage postscript(file.substr(end, length));
  const std::size_t begin = end - postscript.Integer(kPostscriptFooterLength).value();
  ProtoMessage footer(file.substr(begin, end - begin));
  postscript.Erase(kPostscriptFooterLength);
  edit(postscript, footer);
  if (!postscript.Has(kPostscriptFooterLength)) {
    postscript.SetInteger(kPostscriptFooterLength, footer.Serialize().size());
  }
  const std::string last = postscript.Serialize();
  return file.substr(0, begin) + footer.Serialize() + last + static_cast<char>(last.size());
}

class OrcMergerTest : public testing::Test {
 protected:
  std::string Written(std::uint64_t rows, const orc::WriterOptions& options = Options(),
                      const std::string& schema = kEveryType) {
    StringFile file;
    const auto type = orc::Type::buildTypeFromString(schema);
    const auto writer = orc::createWriter(*type, &file, options);
    const auto batch = writer->createRowBatch(rows);
    if (rows > 0) {
      Fill(*batch, *type, rows, random_);
      writer->add(*batch);
    }
    writer->close();
    return file.bytes;
  }

  MergeInput Put(std::string_view bytes) {
    const std::string path = "/" + std::to_string(++files_) + ".orc";
    Must(WriteFile(store_, path, bytes));
    return {path, {.size = std::ssize(bytes)}};
  }

  std::unique_ptr<FormatMerger> Merger(MergeMethod method = MergeMethod::kAuto,
                                       const std::string& codec = "",
                                       std::int64_t memory = 64 * kMiB) {
    return Must(FormatMerger::Make(store_, {.format = FileFormat::kOrc}, {method, codec, memory}));
  }

  Result<Digest> DigestOf(const MergeInput& file) {
    return Merger()->ReadDigest(Must(store_.Open(file.path)), file.path);
  }

  Result<MergeInput> TryMerge(const FormatMerger& merger, const Inputs& inputs) {
    StringFile file;
    watched_bytes_ = watched_rows_ = 0;
    SKEP_TRY(merger.Merge(inputs, file, pool_, [&](std::int64_t bytes, std::int64_t rows) {
      watched_bytes_ += bytes;
      watched_rows_ += rows;
      return Result<void>();
    }));
    return Put(file.bytes);
  }

  // Checks all that the driver checks.
  MergeInput Merge(const FormatMerger& merger, const Inputs& inputs) {
    MergeInput output = Must(TryMerge(merger, inputs));
    Digest digest;
    for (const MergeInput& input : inputs) {
      digest.Append(Must(DigestOf(input)));
      watched_bytes_ -= input.identity.size;
    }
    EXPECT_EQ(watched_bytes_, 0);
    EXPECT_EQ(watched_rows_, digest.rows);
    EXPECT_EQ(Must(merger.CountRows(Must(store_.Open(output.path)), output.path, pool_)),
              digest.rows);
    EXPECT_EQ(Must(DigestOf(output)), digest);
    const FileSurvey survey = Must(merger.Survey(output));
    EXPECT_EQ(survey.group, Must(merger.Survey(inputs[0])).group);
    EXPECT_FALSE(survey.other_codec);
    return output;
  }

  std::unique_ptr<orc::Reader> Open(const MergeInput& file) {
    return opened_.emplace_back(Must(store_.Open(file.path))).Open();
  }

  // The library gets to a row group through the index.
  void ExpectSeekingFindsTheSameRows(const MergeInput& file) {
    const auto reader = Open(file);
    const auto in_order = reader->createRowReader({});
    const auto seeking = reader->createRowReader({});
    const auto batch = in_order->createRowBatch(kStride);
    std::string text;
    const auto printer = orc::createColumnPrinter(text, &in_order->getSelectedType());
    const auto first_rows = [&] {
      text.clear();
      printer->reset(*batch);
      for (std::uint64_t i = 0; i < std::min<std::uint64_t>(batch->numElements, 30); ++i) {
        printer->printRow(i);
      }
      return text;
    };
    while (in_order->next(*batch)) {
      const std::string expected = first_rows();
      seeking->seekToRow(in_order->getRowNumber());
      ASSERT_TRUE(seeking->next(*batch));
      ASSERT_EQ(first_rows(), expected);
    }
  }

  ErrorCode Refusal(std::string_view bytes) {
    const MergeInput file = Put(bytes);
    const auto survey = Merger()->Survey(file);
    if (survey) return ErrorCode::kUsage;
    EXPECT_TRUE(survey.error().message.contains(file.path)) << survey.error().message;
    return survey.error().code;
  }

  MemoryStore store_;
  ThreadPool pool_{2};
  // The same in every run, unless --gtest_random_seed is given.
  Random random_{static_cast<unsigned>(GTEST_FLAG_GET(random_seed))};
  int files_ = 0;
  std::int64_t watched_bytes_ = 0;
  std::int64_t watched_rows_ = 0;
  std::deque<OrcLibraryInput> opened_;
};

TEST_F(OrcMergerTest, EveryMethodKeepsEveryTypeInEveryCodec) {
  for (const auto codec : {orc::CompressionKind_NONE, orc::CompressionKind_ZLIB,
                           orc::CompressionKind_SNAPPY, orc::CompressionKind_ZSTD}) {
    Inputs inputs;
    for (const std::uint64_t rows : {1, 0, 999, 2503, 7, 0, 1000, 1490}) {
      orc::WriterOptions options = Options(codec);
      options.setDictionaryKeySizeThreshold(static_cast<double>(inputs.size() % 2));
      inputs.push_back(Put(Written(rows, options)));
    }
    for (const MergeMethod method : kMethods) {
      const MergeInput output = Merge(*Merger(method), inputs);
      EXPECT_EQ(Open(output)->getNumberOfStripes(), method == MergeMethod::kCopy ? 6 : 1);
      ExpectSeekingFindsTheSameRows(output);
    }
  }
}

TEST_F(OrcMergerTest, RewritesTheFirstVersionAndFilesWithoutIndexes) {
  for (const auto& options :
       {Options().setFileVersion(orc::FileVersion::v_0_11()), Options().setRowIndexStride(0)}) {
    Merge(*Merger(), {Put(Written(1500, options)), Put(Written(11'000, options))});
  }
}

TEST_F(OrcMergerTest, ACodecJoinsFilesOfAllCodecs) {
  const Inputs inputs{Put(Written(1200)), Put(Written(900, Options(orc::CompressionKind_NONE))),
                      Put(Written(1, Options(orc::CompressionKind_LZ4)))};
  EXPECT_NE(Must(Merger()->Survey(inputs[0])).group, Must(Merger()->Survey(inputs[1])).group);
  for (const char* codec : {"none", "zlib", "snappy", "lz4", "zstd"}) {
    ExpectSeekingFindsTheSameRows(Merge(*Merger(MergeMethod::kAuto, codec), inputs));
  }
}

TEST_F(OrcMergerTest, LittleMemoryMakesSmallerStripes) {
  const Inputs inputs(60, Put(Written(2000)));
  EXPECT_GT(Open(Merge(*Merger(MergeMethod::kAuto, "none", kMiB), inputs))->getNumberOfStripes(),
            1);
}

TEST_F(OrcMergerTest, FilesWithoutRowsKeepTheirStatistics) {
  const Inputs inputs(2, Put(Written(0)));
  EXPECT_EQ(Open(Merge(*Merger(), inputs))->getStatistics()->getNumberOfColumns(),
            Open(inputs[0])->getStatistics()->getNumberOfColumns());
}

TEST_F(OrcMergerTest, ADictionaryIsSorted) {
  const auto options = Options(orc::CompressionKind_NONE);
  Inputs inputs;
  for (int i = 0; i < 8; ++i) inputs.push_back(Put(Written(2000, options, "struct<s:string>")));
  const auto input = Must(store_.Open(Merge(*Merger(), inputs).path));
  const auto file =
      std::make_shared<SourceFile>(Must(ReadSourceFile(*input, "", Statistics::kSkip)));
  const auto stripe = Must(ReadSourceStripe(*input, file, file->stripes.at(0), StripePart::kAll));
  StreamReader text(file->chunking, stripe.Find(1, kDictionaryStream));
  StreamReader length_bytes(file->chunking, stripe.Find(1, kLengthStream));
  IntegerReader lengths(length_bytes, Sign::kUnsigned, RunVersion::kSecond);
  std::vector<std::string> words(stripe.encodings[1].Integer(kEncodingDictionarySize).value());
  for (std::string& word : words) word = text.Take(lengths.Next(1).front());
  EXPECT_GT(words.size(), 20);
  EXPECT_TRUE(std::ranges::is_sorted(words));
}

TEST_F(OrcMergerTest, TheDigestTellsZonesAndOrdersApart) {
  const MergeInput first = Put(Written(2000));
  const MergeInput second = Put(Written(2000));
  EXPECT_NE(Must(DigestOf(Merge(*Merger(), {first, second}))),
            Must(DigestOf(Merge(*Merger(), {second, first}))));
  Inputs zones;
  for (const char* zone : {"GMT", "UTC", "UTC"}) {
    random_.seed(1);
    zones.push_back(Put(Written(2000, Options().setTimezoneName(zone),
                                "struct<a:timestamp,b:timestamp,c:timestamp>")));
  }
  EXPECT_NE(Must(DigestOf(zones[0])), Must(DigestOf(zones[1])));
  EXPECT_EQ(Open(Merge(*Merger(), zones))->getNumberOfStripes(), 2);
}

TEST_F(OrcMergerTest, AFileOfAnotherGroupEndsTheMerge) {
  const std::string file = Written(10, Options(orc::CompressionKind_NONE));
  const std::string other = WithTail(file, [](ProtoMessage&, ProtoMessage& footer) {
    footer.SetInteger(kFooterCalendar, kProlepticCalendar);
  });
  const auto merged = TryMerge(*Merger(), {Put(file), Put(other)});
  ASSERT_FALSE(merged);
  EXPECT_EQ(merged.error().code, ErrorCode::kConflict);
}

TEST_F(OrcMergerTest, RefusesEncryptedAndTransactionalFiles) {
  const std::string file = Written(10, Options(orc::CompressionKind_NONE));
  ProtoMessage item;
  item.SetBytes(kUserMetadataName, "hive.acid.version");
  for (const int field : {kFooterEncryption, kFooterUserMetadata}) {
    const auto add = [&](ProtoMessage&, ProtoMessage& footer) { footer.SetChild(field, item); };
    EXPECT_EQ(Refusal(WithTail(file, add)), ErrorCode::kRefused);
  }
}

// An attempt to allocate the larger sizes would be kIo.
TEST_F(OrcMergerTest, AbsurdSizesAreDamage) {
  const std::string file = Written(10, Options(orc::CompressionKind_NONE));
  EXPECT_TRUE(Merger()->Survey(Put(WithTail(file, [](ProtoMessage&, ProtoMessage&) {}))));
  for (const std::uint64_t size : {1ULL << 24, 1ULL << 46, 1ULL << 63, ~0ULL}) {
    for (const int field : {kPostscriptFooterLength, kPostscriptMetadataLength}) {
      const auto edit = [&](ProtoMessage& tail, ProtoMessage&) { tail.SetInteger(field, size); };
      EXPECT_EQ(Refusal(WithTail(file, edit)), ErrorCode::kCorrupt);
    }
    const auto edit_chunks = [&](ProtoMessage& postscript, ProtoMessage&) {
      postscript.SetInteger(kPostscriptCompression, 1);
      postscript.SetInteger(kPostscriptChunkSize, size);
    };
    EXPECT_EQ(Refusal(WithTail(file, edit_chunks)), ErrorCode::kCorrupt);
    for (const int field :
         {kStripeOffset, kStripeIndexLength, kStripeDataLength, kStripeFooterLength, kStripeRows}) {
      const auto edit = [&](ProtoMessage&, ProtoMessage& footer) {
        ProtoMessage stripe = footer.Child(kFooterStripes);
        stripe.SetInteger(field, size);
        footer.SetChild(kFooterStripes, stripe);
      };
      EXPECT_EQ(Refusal(WithTail(file, edit)), ErrorCode::kCorrupt);
    }
  }
}

TEST_F(OrcMergerTest, ACutFileIsDamaged) {
  const std::string file = Written(3, Options(), "struct<a:bigint>");
  for (std::size_t size = 0; size < file.size(); ++size) {
    EXPECT_EQ(Refusal(file.substr(0, size)), ErrorCode::kCorrupt) << size;
  }
}

// The driver relies on ReadDigest to name the input on which a merge failed.
TEST_F(OrcMergerTest, AMutatedFileIsBlamedOrKeepsItsValues) {
  int blamed = 0;
  int kept = 0;
  for (const auto codec : {orc::CompressionKind_NONE, orc::CompressionKind_SNAPPY}) {
    const std::string sound = Written(60, Options(codec));
    for (int round = 0; round < 400; ++round) {
      std::string bytes = sound;
      bytes[random_() % bytes.size()] = static_cast<char>(random_());
      const MergeInput file = Put(bytes);
      const auto digest = DigestOf(file);
      if (!digest) {
        const ErrorCode code = digest.error().code;
        EXPECT_TRUE(code == ErrorCode::kCorrupt || code == ErrorCode::kRefused)
            << digest.error().message;
        if (const auto merged = TryMerge(*Merger(), {file, file}); !merged) {
          EXPECT_EQ(merged.error().code, code) << merged.error().message;
        }
        ++blamed;
        continue;
      }
      Merge(*Merger(kMethods[round % 3]), {file, file});
      ++kept;
    }
  }
  EXPECT_GT(blamed, 20);
  EXPECT_GT(kept, 20);
}

TEST_F(OrcMergerTest, IntegersOfEveryShapeSurvive) {
  Inputs inputs;
  for (int i = 0; i < 20; ++i)
    inputs.push_back(Put(Written(20'000, Options(), "struct<a:bigint>")));
  Merge(*Merger(), inputs);
}

// Field 1 counts values, and field 3 describes doubles: minimum, maximum and sum.
ProtoMessage OfDoubles(std::initializer_list<double> fields) {
  ProtoMessage doubles;
  for (int field = 0; const double value : fields) doubles.SetDouble(++field, value);
  ProtoMessage statistics;
  statistics.SetInteger(1, 5);
  statistics.SetChild(3, doubles);
  return statistics;
}

TEST(OrcStatisticsTest, TheSignOfANanSurvivesAPartWithoutASum) {
  const ProtoMessage with_nan = OfDoubles({1, 2, std::numeric_limits<double>::quiet_NaN()});
  const ProtoMessage merged = MergeOrcStatistics(OfDoubles({1, 2}), with_nan);
  EXPECT_TRUE(std::isnan(merged.Child(3).Double(3).value_or(0)));
  EXPECT_FALSE(MergeOrcStatistics(OfDoubles({1, 2}), OfDoubles({1, 2, 3})).Child(3).Has(3));
}

TEST(OrcStatisticsTest, UnknownBoundsDoNotLookLikeNulls) {
  EXPECT_FALSE(MergeOrcStatistics(OfDoubles({1, 2, 3}), OfDoubles({})).Has(3));
}

}  // namespace
}  // namespace skep
