#include "skep/merge/parquet/merger.h"

#include <algorithm>
#include <future>
#include <optional>
#include <utility>
#include <vector>

#include <fmt/format.h>
#include <parquet/metadata.h>

#include "skep/base/shared_work.h"
#include "skep/base/units.h"
#include "skep/format/parquet/codecs.h"
#include "skep/format/parquet/field_ids.h"
#include "skep/merge/parquet/chunk_cursor.h"
#include "skep/merge/parquet/file_builder.h"
#include "skep/merge/parquet/group_key.h"
#include "skep/merge/parquet/rewriter.h"

namespace skep::parquet_merge {
namespace {

// A row group below both is tiny.
constexpr std::int64_t kTinyRows = 100'000;
constexpr std::int64_t kTinyBytes = 8 * kMiB;
// Files are opened this many at a time, while those before them are written.
constexpr std::size_t kMostFilesAhead = 64;
constexpr std::int64_t kMostBytesAhead = 4 * kMiB;
constexpr std::int64_t kLeastMemoryBytes = 8 * kMiB;

bool IsTiny(const RowGroup& group) { return group.rows < kTinyRows && group.bytes < kTinyBytes; }

// Writers leave columns that do not compress as they are, so this is the first codec that does.
int CodecOf(const RowGroup& group) {
  const auto found = std::ranges::find_if(group.chunks, &Chunk::codec);
  return found != group.chunks.end() ? found->codec : 0;
}

bool CanDecode(const RowGroup& group) {
  return std::ranges::all_of(group.chunks, CanDecodeCodec, &Chunk::codec);
}

parquet::ApplicationVersion WriterOf(const Footer& footer) {
  return parquet::ApplicationVersion(footer.fields.Or<std::string>(file_field::kCreatedBy, ""));
}

std::string ExtensionOf(const Footer& footer) {
  const int codec = footer.groups.empty() ? 0 : CodecOf(footer.groups.front());
  const auto* found = std::ranges::find(kParquetCodecs, codec, &ParquetCodec::number);
  return std::string((found != kParquetCodecs.end() ? *found : kParquetCodecs.back()).extension);
}

void AddToHash(const Batch& batch, SequenceHash& levels, SequenceHash& values) {
  for (std::int64_t i = 0; batch.definitions != nullptr && i < batch.levels; ++i) {
    const std::uint64_t repetition = batch.repetitions != nullptr ? batch.repetitions[i] : 0;
    levels.Add((repetition << 16) + batch.definitions[i]);
  }
  for (std::int64_t i = 0; i < batch.count; ++i) values.Add(batch.Value(i));
}

// For a merged file, whose chunks follow each other. It spares ReadFooter's tree, which takes long
// to build for a thousand copied row groups. Throws as the library does.
Result<std::int64_t> CheckedRows(const parquet::FileMetaData& footer, std::int64_t body_end,
                                 const std::string& name) {
  std::int64_t rows = 0;
  std::int64_t end = std::ssize(kMagic);
  for (int index = 0; index < footer.num_row_groups(); ++index) {
    const auto group = footer.RowGroup(index);
    if (group->num_columns() != footer.num_columns())
      return Damaged(name, "a row group's columns are not those of the schema");
    for (int column = 0; column < group->num_columns(); ++column) {
      const auto chunk = group->ColumnChunk(column);
      const Range pages = PageRange(chunk->dictionary_page_offset(), chunk->data_page_offset(),
                                    chunk->total_compressed_size());
      if (!pages.Within({end, body_end - end}) ||
          !Range{chunk->data_page_offset(), 1}.Within(pages))
        return Damaged(name, "a column lies outside the file, or over another");
      if (chunk->num_values() < group->num_rows())
        return Damaged(name, "a column has fewer values than rows");
      end = pages.offset + pages.bytes;
    }
    rows += group->num_rows();
  }
  if (rows != footer.num_rows())
    return Damaged(name, "its row count is not that of its row groups");
  return rows;
}

class ParquetMerger final : public FormatMerger {
 public:
  ParquetMerger(Store& store, const MergeOptions& options, std::optional<ParquetCodec> codec)
      : store_(store),
        method_(options.method),
        codec_(codec),
        memory_bytes_(std::max(options.memory_bytes, kLeastMemoryBytes)) {}

  Result<FileSurvey> Survey(const MergeInput& input) const override {
    SKEP_ASSIGN(const auto file, store_.OpenListed(input.path, input.identity));
    SKEP_ASSIGN(const Footer footer, ReadFooter(*file, input.path));
    SKEP_ASSIGN(MergeTerms terms, ReadMergeTerms(footer, *file, input.path));
    SKEP_TRY(CheckMethod(footer, terms, input.path));
    const bool can_rewrite = terms.copy_reason.empty();
    const auto is_rewritten = [&](const RowGroup& group) {
      return can_rewrite && Rewrites(group, /*understated=*/false);
    };
    // The entry of a copied row group that the library rejects would spoil the merged footer.
    if (!std::ranges::all_of(footer.groups, is_rewritten))
      SKEP_TRY(ParseWithLibrary(footer.encoded, input.path));
    const auto other_codec = [&](const RowGroup& group) { return HasOtherCodec(group); };
    std::int64_t plain_bytes = 0;
    for (const RowGroup& group : footer.groups)
      plain_bytes += std::clamp<std::int64_t>(group.uncompressed_bytes, 0, kGiB);
    return FileSurvey{.group = std::move(terms.traits),
                      .extension = codec_ ? std::string(codec_->extension) : ExtensionOf(footer),
                      .other_codec = std::ranges::any_of(footer.groups, other_codec),
                      .blocks = std::ssize(footer.groups),
                      .tiny_blocks = can_rewrite ? std::ranges::count_if(footer.groups, IsTiny) : 0,
                      .plain_bytes = plain_bytes};
  }

  Result<std::int64_t> Merge(std::span<const MergeInput> inputs, ByteSink& output, ThreadPool& pool,
                             const MergeWatcher& watch) const override {
    FileBuilder builder(output);
    // The rest is for the files that are read ahead, and for encoders.
    Rewriter rewriter(builder, pool, memory_bytes_ * 2 / 3, codec_ ? &*codec_ : nullptr);
    thrift::Struct fields;
    std::shared_ptr<const parquet::FileMetaData> model;
    MergeTraits key;
    std::int64_t rows = 0;
    const bool threaded = pool.threads() > 0;
    // Each thread keeps a heap of its own, so many read only where they wait for a network.
    const bool local = inputs.front().path.starts_with('/');
    ThreadPool waiters(threaded && !local ? store_.concurrency() : 0);
    ThreadPool& readers = local ? pool : waiters;
    const auto start_opening = [&](std::span<const MergeInput> rest) {
      const bool overlaps = threaded && !rest.empty() && rest.size() < inputs.size();
      return std::async(overlaps ? std::launch::async : std::launch::deferred,
                        [this, rest, &readers] { return OpenSome(rest, readers); });
    };
    auto opening = start_opening(inputs);
    while (!inputs.empty()) {
      SKEP_ASSIGN(std::vector<Opened> ahead, opening.get());
      opening = start_opening(inputs.subspan(ahead.size()));
      for (Opened& file : ahead) {
        if (key.empty()) {
          key = file.terms.traits;
          fields = file.source->footer().fields;
          SKEP_ASSIGN(model, ParseWithLibrary(file.source->footer().encoded, inputs.front().path));
        } else if (file.terms.traits != key) {
          return Fail(ErrorCode::kConflict,
                      fmt::format("{} changed after the merge was planned", inputs.front().path));
        }
        file.source->PrepareToDecode(model);
        rows += file.source->footer().rows;
        SKEP_TRY(AddFile(std::exchange(file.source, {}), file.terms, builder, rewriter, watch));
        inputs = inputs.subspan(1);
      }
    }
    SKEP_TRY(rewriter.Flush());
    SKEP_TRY(builder.Finish(std::move(fields)));
    return rows;
  }

  Result<std::int64_t> CountRows(std::unique_ptr<InputFile> file, const std::string& name,
                                 ThreadPool& /*pool*/) const override {
    SKEP_ASSIGN(const std::string footer, ReadEncodedFooter(*file, name));
    SKEP_ASSIGN(const auto metadata, ParseWithLibrary(footer, name));
    try {
      return CheckedRows(*metadata, file->size() - std::ssize(footer), name);
    } catch (const std::exception& exception) {
      return Damaged(name, exception.what());
    }
  }

  Result<Digest> ReadDigest(std::unique_ptr<InputFile> file,
                            const std::string& name) const override {
    SKEP_ASSIGN(const auto source, Source::Open(std::move(file), name));
    SKEP_ASSIGN(auto metadata, ParseWithLibrary(source->footer().encoded, name));
    source->PrepareToDecode(std::move(metadata));
    Digest digest{.rows = source->footer().rows};
    for (const RowGroup& group : source->footer().groups) {
      if (!CanDecode(group)) return UnknownCodec(name);
      digest.columns.resize(2 * group.chunks.size());
      for (int column = 0; column < std::ssize(group.chunks); ++column) {
        SKEP_TRY(ChunkCursor(*source, group, column).Take(group.rows, [&](const Batch& batch) {
          AddToHash(batch, digest.columns[2 * column], digest.columns[(2 * column) + 1]);
        }));
      }
    }
    return digest;
  }

 private:
  struct Opened {
    std::shared_ptr<Source> source;
    MergeTerms terms;
  };

  static Failure UnknownCodec(const std::string& name) {
    return Fail(ErrorCode::kRefused, fmt::format("skep cannot decode the codec of {}", name),
                "pass --method copy, without --verify");
  }

  bool HasOtherCodec(const RowGroup& group) const {
    if (!codec_) return false;
    return CodecOf(group) != codec_->number ||
           std::ranges::any_of(group.chunks, [&](const Chunk& chunk) {
             return chunk.codec != 0 && chunk.codec != codec_->number;
           });
  }

  bool Rewrites(const RowGroup& group, bool understated) const {
    if (method_ != MergeMethod::kAuto) return method_ == MergeMethod::kRewrite;
    return understated || IsTiny(group) || HasOtherCodec(group);
  }

  Result<void> CheckMethod(const Footer& footer, const MergeTerms& terms,
                           const std::string& name) const {
    if (!terms.copy_reason.empty()) {
      const auto other_codec = [&](const RowGroup& group) { return HasOtherCodec(group); };
      if (std::ranges::none_of(footer.groups, other_codec)) return {};
      return Fail(
          ErrorCode::kRefused,
          fmt::format("{} cannot get another codec, since {}; --method copy merges it in its own",
                      name, terms.copy_reason));
    }
    if (method_ != MergeMethod::kCopy) {
      if (!std::ranges::all_of(footer.groups, CanDecode)) return UnknownCodec(name);
    } else if (UnderstatesChunks(WriterOf(footer))) {
      return Fail(
          ErrorCode::kRefused,
          fmt::format("the writer of {} recorded lengths that are too short to copy by", name),
          "leave out --method copy");
    }
    return {};
  }

  // Opens one or more from the front of `inputs`, if it has any.
  Result<std::vector<Opened>> OpenSome(std::span<const MergeInput> inputs, ThreadPool& pool) const {
    std::size_t count = 0;
    std::int64_t room = std::min(kMostBytesAhead, memory_bytes_ / 16);
    while (count < std::min(inputs.size(), kMostFilesAhead) && room > 0) {
      room -= inputs[count++].identity.size;
    }
    std::vector<Opened> opened(count);
    SKEP_TRY(ShareWork(pool, count, [&](std::size_t i) -> Result<void> {
      const std::string& path = inputs[i].path;
      SKEP_ASSIGN(auto file, store_.OpenListed(path, inputs[i].identity));
      SKEP_ASSIGN(opened[i].source, Source::Open(std::move(file), path));
      Footer& footer = opened[i].source->footer();
      SKEP_ASSIGN(opened[i].terms, ReadMergeTerms(footer, opened[i].source->file(), path));
      for (RowGroup& group : footer.groups) {
        if (!opened[i].terms.copy_reason.empty() || !Rewrites(group, /*understated=*/false))
          continue;
        // Rewriting needs no entry, and that of a tiny chunk takes more memory than its pages.
        for (Chunk& chunk : group.chunks) chunk.entry = {};
      }
      return CheckMethod(footer, opened[i].terms, path);
    }));
    return opened;
  }

  Result<void> AddFile(const std::shared_ptr<Source>& source, const MergeTerms& terms,
                       FileBuilder& builder, Rewriter& rewriter, const MergeWatcher& watch) const {
    const bool understated = UnderstatesChunks(WriterOf(source->footer()));
    std::int64_t bytes_left = source->file().size();
    for (RowGroup& group : source->footer().groups) {
      const std::int64_t bytes = group.bytes;
      const std::int64_t rows = group.rows;
      if (terms.copy_reason.empty() && Rewrites(group, understated)) {
        SKEP_TRY(rewriter.Add(source, std::move(group)));
      } else {
        SKEP_TRY(rewriter.Flush());
        const std::vector<InputFile*> sources(group.chunks.size(), &source->file());
        SKEP_TRY(builder.Add(std::move(group), sources));
      }
      bytes_left -= bytes;
      SKEP_TRY(watch(bytes, rows));
    }
    return watch(bytes_left, 0);
  }

  Store& store_;
  MergeMethod method_;
  std::optional<ParquetCodec> codec_;
  std::int64_t memory_bytes_;
};

}  // namespace
}  // namespace skep::parquet_merge

namespace skep {

Result<std::unique_ptr<FormatMerger>> MakeParquetMerger(Store& store,
                                                        const TableDefinition& /*table*/,
                                                        const MergeOptions& options) {
  std::optional<ParquetCodec> codec;
  if (!options.codec.empty()) {
    SKEP_ASSIGN(codec, FindParquetCodec(options.codec));
  }
  return std::make_unique<parquet_merge::ParquetMerger>(store, options, codec);
}

}  // namespace skep
