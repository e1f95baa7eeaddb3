#include "skep/merge/merger.h"

#include <array>
#include <random>
#include <string>
#include <vector>

#include <gtest/gtest.h>
#include <zlib.h>

#include "skep/base/units.h"
#include "skep/format/compression/blocks.h"
#include "skep/format/text/line_reader.h"
#include "skep/merge/text/gzip_parts.h"
#include "skep/storage/files.h"
#include "support/memory_store.h"
#include "support/results.h"

namespace skep {
namespace {

using enum Compression;
using Lines = std::vector<std::string>;

constexpr std::array kMethods = {MergeMethod::kAuto, MergeMethod::kCopy, MergeMethod::kRewrite};
constexpr std::array kCodecs = {kNone, kGzip, kDeflate, kBzip2, kZstd, kSnappy, kLz4};
const std::string kMark(kByteOrderMark);

struct StringFile : ByteSink {
  std::string bytes;

  Result<void> Append(std::string_view more) override {
    bytes += more;
    return {};
  }
};

// Compresses to about three quarters.
std::string Noise(std::size_t size, unsigned seed = 1) {
  std::mt19937 random(seed);
  std::string text(size, '\n');
  for (char& byte : text) {
    if (const unsigned draw = random() % 65; draw < 64) byte = static_cast<char>('0' + draw);
  }
  return text;
}

std::string Pack(Compression codec, std::string_view text) {
  return Must(CompressMember(codec, text)).bytes;
}

unsigned char* Unsigned(std::string& bytes) {
  return reinterpret_cast<unsigned char*>(bytes.data());
}

// As Hadoop writes it.
std::string PackWithZlib(Compression codec, std::string text, int level) {
  z_stream stream{};
  deflateInit2(&stream, level, Z_DEFLATED, codec == kGzip ? 31 : 15, 8, Z_DEFAULT_STRATEGY);
  std::string bytes(deflateBound(&stream, text.size()), '\0');
  stream.next_in = Unsigned(text);
  stream.avail_in = text.size();
  stream.next_out = Unsigned(bytes);
  stream.avail_out = bytes.size();
  EXPECT_EQ(deflate(&stream, Z_FINISH), Z_STREAM_END);
  bytes.resize(stream.total_out);
  deflateEnd(&stream);
  return bytes;
}

std::string FirstMember(std::string bytes) {
  z_stream stream{};
  inflateInit2(&stream, 47);
  std::string text(16 * kMiB, '\0');
  stream.next_in = Unsigned(bytes);
  stream.avail_in = bytes.size();
  stream.next_out = Unsigned(text);
  stream.avail_out = text.size();
  EXPECT_EQ(inflate(&stream, Z_FINISH), Z_STREAM_END);
  text.resize(stream.total_out);
  inflateEnd(&stream);
  return text;
}

class TextMergerTest : public testing::Test {
 protected:
  MergeInput Put(const std::string& ending, std::string_view bytes) {
    const std::string path = "/" + std::to_string(++files_) + ending;
    Must(WriteFile(store_, path, bytes));
    return {path, {.size = std::ssize(bytes)}};
  }

  MergeInput Put(Compression codec, std::string_view bytes) {
    return Put(std::string(ExtensionOf(codec)), bytes);
  }

  std::unique_ptr<FormatMerger> Merger(MergeMethod method = MergeMethod::kAuto,
                                       const std::string& codec = "") {
    return Must(FormatMerger::Make(store_, {}, {method, codec, 64 * kMiB}));
  }

  Lines LinesOf(const std::vector<MergeInput>& files) {
    Lines lines;
    for (const auto& [path, identity] : files) {
      TextLineReader reader(
          Decompress(ReadInOrder(Must(store_.Open(path))), CompressionOfName(path), path), path);
      while (const auto line = Must(reader.Next())) lines.emplace_back(*line);
    }
    return lines;
  }

  // Checks all that the driver checks, and the lines themselves.
  Result<std::string> Merge(const FormatMerger& merger, const std::vector<MergeInput>& inputs) {
    StringFile file;
    std::int64_t watched_bytes = 0;
    std::int64_t watched_rows = 0;
    SKEP_ASSIGN(const std::int64_t rows,
                merger.Merge(inputs, file, pool_, [&](std::int64_t bytes, std::int64_t more) {
                  watched_bytes += bytes;
                  watched_rows += more;
                  return Result<void>();
                }));
    const MergeInput output = Put(Must(merger.Survey(inputs[0])).extension, file.bytes);
    const Lines lines = LinesOf(inputs);
    EXPECT_TRUE(LinesOf({output}) == lines);
    EXPECT_EQ(rows, std::ssize(lines));
    EXPECT_EQ(watched_rows, rows);
    EXPECT_EQ(Must(merger.CountRows(Must(store_.Open(output.path)), output.path, pool_)), rows);
    Digest digest;
    for (const MergeInput& input : inputs) {
      digest.Append(Must(DigestOf(input)));
      watched_bytes -= input.identity.size;
    }
    EXPECT_EQ(watched_bytes, 0);
    EXPECT_EQ(Must(DigestOf(output)), digest);
    const FileSurvey survey = Must(merger.Survey(output));
    EXPECT_EQ(survey.group, Must(merger.Survey(inputs[0])).group);
    EXPECT_FALSE(survey.other_codec);
    return file.bytes;
  }

  Result<Digest> DigestOf(const MergeInput& file) {
    return Merger()->ReadDigest(Must(store_.Open(file.path)), file.path);
  }

  std::optional<std::int64_t> CountInParts(std::string_view gzip) {
    return Must(CountGzipLinesInParts(*Must(store_.Open(Put(kGzip, gzip).path)), 1, pool_));
  }

  MemoryStore store_;
  ThreadPool pool_{2};
  int files_ = 0;
};

TEST_F(TextMergerTest, KeepsLinesWhateverFilesBeginAndEndWith) {
  const Lines texts = {"", "a", "a\n", "a\r", "\nb\r\n", kMark, kMark + "c", kMark + kMark + "d\n"};
  for (const Compression codec : kCodecs) {
    std::vector<MergeInput> files;
    for (const std::string& text : texts) files.push_back(Put(codec, Pack(codec, text)));
    for (const MergeMethod method : {MergeMethod::kAuto, MergeMethod::kCopy}) {
      for (const MergeInput& first : files) {
        for (const MergeInput& second : files) {
          SCOPED_TRACE(first.path + " " + second.path);
          ASSERT_OK(Merge(*Merger(method), {first, second}));
        }
      }
    }
  }
}

std::string Joined(const Lines& texts) {
  StringFile file;
  BlockJoiner joiner(kGzip, file);
  for (const std::string& text : texts) Must(joiner.Append(Must(CompressBlock(kGzip, text))));
  Must(joiner.Finish());
  return file.bytes;
}

TEST_F(TextMergerTest, CountsJoinedGzipInPartsWhereverItsLinesAreCut) {
  const Lines texts = {"a", "a\n", "a\r", "\n", "\nb\r\n", kMark, Noise(400'000)};
  for (const std::string& first : texts) {
    for (const std::string& second : texts) {
      const std::string gzip = Joined({first, second});
      EXPECT_EQ(CountInParts(gzip), std::ssize(LinesOf({Put(kGzip, gzip)})));
    }
  }
}

TEST_F(TextMergerTest, CountsInPartsOnlyWhatAReaderTakesWhole) {
  const std::string gzip = Joined({Noise(100), Noise(100, 2), "a\na\na\na\na\na\na\na\n"});
  const Lines lines = LinesOf({Put(kGzip, gzip)});
  EXPECT_EQ(CountInParts(gzip), std::ssize(lines));
  EXPECT_EQ(CountInParts(gzip + gzip), std::nullopt);
  for (std::size_t at = 0; at < gzip.size(); ++at) {
    EXPECT_EQ(CountInParts(gzip.substr(0, at)), std::nullopt);
    for (const unsigned bit : {1U, 16U}) {
      std::string damaged = gzip;
      damaged[at] = static_cast<char>(damaged[at] ^ bit);
      // Some bits are padding.
      if (CountInParts(damaged)) {
        EXPECT_EQ(LinesOf({Put(kGzip, damaged)}), lines) << at;
      }
    }
  }
}

TEST_F(TextMergerTest, MixesSmallLargeAndHighlyCompressedFiles) {
  for (const Compression codec : {kNone, kGzip, kZstd, kLz4}) {
    std::vector<MergeInput> files;
    for (const std::string& text :
         {kMark + kMark + Noise(1'500'000), Noise(10), Noise(200'000) + "x",
          Noise(1'500'000) + "\r", "\n" + Noise(100'000)}) {
      files.push_back(Put(codec, Pack(codec, text)));
    }
    for (const MergeMethod method : kMethods) ASSERT_OK(Merge(*Merger(method), files));
  }
  const MergeInput dense = Put(kZstd, Pack(kZstd, std::string(9 * kMiB, 'x')));
  const MergeInput plain = Put(kNone, "a\nb");
  EXPECT_TRUE(Must(Merger(MergeMethod::kAuto, "none")->Survey(dense)).other_codec);
  ASSERT_OK(Merge(*Merger(MergeMethod::kAuto, "none"), {plain, dense, plain}));
}

TEST_F(TextMergerTest, AutoJoinsDeflateStreamsIntoOneMemberOfTheSameSize) {
  for (const Compression codec : {kGzip, kDeflate}) {
    std::vector<MergeInput> files;
    std::string all;
    std::int64_t bytes = 0;
    for (int i = 0; i < 24; ++i) {  // Enough for streams to end on every bit of a byte.
      const std::string part = Noise(20'000, i);
      const std::string text = part + Noise(90'000, i + 99) + part + part + "\n";
      files.push_back(Put(codec, PackWithZlib(codec, text, i % 8)));
      all += text;
      bytes += files.back().identity.size;
    }
    const std::string merged = Must(Merge(*Merger(), files));
    EXPECT_NEAR(merged.size(), bytes, 24 * 18);
    EXPECT_TRUE(FirstMember(merged) == all);

    const std::string half = Noise(100'000) + "\n";
    files.push_back(Put(codec, Pack(codec, half) + Pack(codec, half)));
    for (const MergeMethod method : {MergeMethod::kAuto, MergeMethod::kRewrite}) {
      EXPECT_TRUE(FirstMember(Must(Merge(*Merger(method), files))) == all + half + half);
    }
  }
}

TEST_F(TextMergerTest, CopyKeepsBytesButNoEmptyHadoopBlock) {
  const std::string member = PackWithZlib(kGzip, Noise(999) + "\n", 9);
  EXPECT_EQ(Must(Merge(*Merger(MergeMethod::kCopy), {Put(kGzip, member), Put(kGzip, member)})),
            member + member);
  const std::string zero(4, '\0');
  for (const Compression codec : {kSnappy, kLz4}) {
    const std::string block = Pack(codec, "a\n");
    EXPECT_EQ(Must(Merge(*Merger(MergeMethod::kCopy),
                         {Put(codec, zero), Put(codec, block + zero), Put(codec, block)})),
              block + block);
  }
}

TEST_F(TextMergerTest, DamageGivesCorruptOrASoundResult) {
  std::mt19937 random(7);
  for (const Compression codec : {kGzip, kDeflate, kBzip2, kZstd, kSnappy, kLz4}) {
    const std::string sound = Pack(codec, Noise(codec == kBzip2 ? 900 : 95'000));
    const MergeInput good = Put(codec, Pack(codec, "good\n"));
    for (int round = 0; round < 30; ++round) {
      std::string bytes = sound;
      const bool cut = round % 5 == 0;
      const std::size_t near = 1 + (random() % (round % 2 == 0 ? 12 : bytes.size() - 1));
      if (cut) bytes.resize(bytes.size() - near);
      if (!cut) bytes[round % 4 == 0 ? bytes.size() - near : near] ^= 1 << (random() % 8);
      const MergeInput bad = Put(codec, bytes);
      const auto merged = Merge(*Merger(kMethods[round % 3]), {good, bad, good});
      if (merged && !cut) continue;
      EXPECT_TRUE(FailsWith(merged, ErrorCode::kCorrupt, bad.path));
      EXPECT_TRUE(FailsWith(DigestOf(bad), ErrorCode::kCorrupt, bad.path));
    }
  }
}

TEST_F(TextMergerTest, AFailureOfTheWatcherEndsTheMerge) {
  const std::vector<MergeInput> files(200, Put(kGzip, Pack(kGzip, Noise(300'000))));
  StringFile file;
  const auto stop = [](auto...) -> Result<void> { return Fail(ErrorCode::kInterrupted, "stop"); };
  EXPECT_TRUE(FailsWith(Merger()->Merge(files, file, pool_, stop), ErrorCode::kInterrupted));
  EXPECT_LT(std::ssize(file.bytes), 2 * kMiB);
}

TEST_F(TextMergerTest, SurveyGroupsByNameAndRefusesWhatIsNotLines) {
  const auto survey = [&](const std::string& ending, std::string_view text) {
    return Merger()->Survey(Put(ending, Pack(CompressionOfName(ending), text)));
  };
  EXPECT_EQ(Must(survey("_0.gz", "a")).group, Must(survey(".txt.gz", "a")).group);
  EXPECT_NE(Must(survey(".csv.gz", "a")).group, Must(survey(".txt.gz", "a")).group);
  EXPECT_EQ(Must(survey(".1700000000", "ORCHID")).extension, ".txt");
  EXPECT_EQ(Must(survey(".c000.json.lz4", "{}\r\n{}")).extension, ".json.lz4");
  EXPECT_EQ(Must(survey(".csv.gz", kMark + "id,name\r\nx,a")).heading.line, "id,name");
  EXPECT_EQ(Must(survey(".txt", "name,id\n")).heading.signature, "id,name");
  EXPECT_EQ(Must(survey(".txt", "1,name\n")).heading.signature, "");
  EXPECT_TRUE(Must(survey(".csv", "# 1\nid,2020\n1,5")).heading.looks_like_one);
  EXPECT_NE(Must(survey(".csv", "1\r\n2")).group, Must(survey(".csv", "1\n2")).group);
  EXPECT_TRUE(FailsWith(survey(".json", "[{}, {}]"), ErrorCode::kRefused, "JSON"));
  EXPECT_TRUE(FailsWith(survey("_0", std::string("a\0b\0", 4)), ErrorCode::kRefused, "binary"));
  EXPECT_TRUE(FailsWith(survey(".json", "{\n  \"a\": 1\n}"), ErrorCode::kRefused, "JSON"));
  EXPECT_TRUE(FailsWith(survey(".csv", "\xff\xfex"), ErrorCode::kRefused, "UTF-16"));
  EXPECT_TRUE(FailsWith(survey("_0", Pack(kGzip, "a")), ErrorCode::kRefused, "gzip"));
  EXPECT_TRUE(FailsWith(survey(".lzo", "a"), ErrorCode::kRefused, ".lzo"));
  EXPECT_TRUE(FailsWith(Merger()->Survey(Put(kGzip, "")), ErrorCode::kCorrupt));
  EXPECT_OK(Merger()->Survey(Put(kSnappy, "")));
}

TEST_F(TextMergerTest, RefusesTablesThatSkipLines) {
  for (const std::string key : {"skip.header.line.count", "skip.footer.line.count"}) {
    EXPECT_TRUE(FailsWith(FormatMerger::Make(store_, {.properties = {{key, "1"}}}, {}),
                          ErrorCode::kRefused, key));
  }
  EXPECT_OK(FormatMerger::Make(store_, {.properties = {{"serialization.encoding", "GBK"}}}, {}));
  EXPECT_TRUE(FailsWith(FormatMerger::Make(store_, {}, {.codec = "lzo"}), ErrorCode::kUsage));
}

}  // namespace
}  // namespace skep
