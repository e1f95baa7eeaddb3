#pragma once

#include <cstdint>
#include <functional>
#include <memory>
#include <optional>
#include <span>
#include <string>

#include "skep/base/result.h"
#include "skep/base/thread_pool.h"
#include "skep/merge/digest.h"
#include "skep/merge/method.h"
#include "skep/merge/text/heading.h"
#include "skep/merge/traits.h"
#include "skep/schema/table_definition.h"
#include "skep/storage/byte_sink.h"
#include "skep/storage/store.h"

// What a file format supplies so that its files can be merged. Nothing here throws.
namespace skep {

struct MergeOptions {
  MergeMethod method = MergeMethod::kAuto;
  std::string codec;  // In lower case; empty to keep that of the inputs. Not with kCopy.
  std::int64_t memory_bytes = 0;  // For one call, on all its threads together.
  RowOrder order;                 // Of an output's rows, unless the table's buckets give one.
  bool header = false;            // As the flag --header.
};

// What a quick look at a file shows.
struct FileSurvey {
  // Files of one group can be merged, under the merger's options, without changing a value for any
  // reader. The result is of that group again.
  MergeTraits group;
  std::string extension;         // For the name of a merged file that begins with this one.
  bool other_codec = false;      // A codec was asked for, and this file has another.
  std::int64_t blocks = 0;       // Row groups or stripes; none in text.
  std::int64_t tiny_blocks = 0;  // Those that kAuto would rewrite.
  std::int64_t plain_bytes = 0;  // Uncompressed, if its ends tell.
  Heading heading;               // Only of text.
};

struct MergeInput {
  std::string path;       // Whole. Its extension names the codec of text.
  FileIdentity identity;  // As listed.
};

// Gets the input bytes and the rows that have been done since its last call, from one thread at a
// time. A failure ends the merge.
using MergeWatcher = std::function<Result<void>(std::int64_t bytes, std::int64_t rows)>;

// Safe to call from any thread. A damaged file is kCorrupt, with its path in the message; a failure
// of the storage keeps its own code. Sizes that a file claims are checked before they are
// allocated.
class FormatMerger {
 public:
  // Fails with kUsage for a codec that the format lacks, and with kRefused for a table whose
  // properties forbid merging. `table` may have no columns. `store` must outlive the result.
  static Result<std::unique_ptr<FormatMerger>> Make(Store& store, const TableDefinition& table,
                                                    MergeOptions options);
  virtual ~FormatMerger() = default;

  // Reads no more than the file's ends. kRefused for a sound file that must be left as it is.
  virtual Result<FileSurvey> Survey(const MergeInput& file) const = 0;

  // Writes all rows of `inputs`, which are one or more of one group, to `output` in their order or
  // the options', and does not close it. Returns how many rows the inputs have. Keeps all threads
  // of `pool` busy and few files open. With a pool of no threads it makes the same calls in every
  // run.
  virtual Result<std::int64_t> Merge(std::span<const MergeInput> inputs, ByteSink& output,
                                     ThreadPool& pool, const MergeWatcher& watch) const = 0;

  // For checking a merge, so these use the format's own library where there is one. `name` is for
  // messages and for the codec of text. ReadDigest decodes every value, as it is stored.
  virtual Result<std::int64_t> CountRows(std::unique_ptr<InputFile> file, const std::string& name,
                                         ThreadPool& pool) const = 0;
  virtual Result<Digest> ReadDigest(std::unique_ptr<InputFile> file,
                                    const std::string& name) const = 0;
};

}  // namespace skep
