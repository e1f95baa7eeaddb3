#pragma once

#include <memory>
#include <string>

#include "skep/base/result.h"
#include "skep/format/batch_reader.h"
#include "skep/storage/store.h"

namespace skep {

// Streams a Parquet file as Arrow batches, holding one page a column and one batch at a time.
// INT96 is read as microseconds. Damage is kCorrupt; a failure of the storage keeps its own code.
class ParquetReader : public BatchReader {
 public:
  // `path` is for messages.
  static Result<std::unique_ptr<ParquetReader>> Open(std::unique_ptr<InputFile> file,
                                                     const std::string& path);
};

}  // namespace skep
