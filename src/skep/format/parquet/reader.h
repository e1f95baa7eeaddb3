#pragma once

#include <memory>
#include <string>

#include "skep/base/result.h"
#include "skep/storage/store.h"

namespace arrow {
class RecordBatch;
class Schema;
}  // namespace arrow

namespace skep {

// Streams a Parquet file as Arrow batches, holding one page a column and one batch at a time.
// INT96 is read as microseconds. Damage is kCorrupt; a failure of the storage keeps its own code.
class ParquetReader {
 public:
  // `path` is for messages.
  static Result<std::unique_ptr<ParquetReader>> Open(std::unique_ptr<InputFile> file,
                                                     const std::string& path);
  virtual ~ParquetReader() = default;

  virtual std::shared_ptr<arrow::Schema> schema() const = 0;
  // Null after the last batch.
  virtual Result<std::shared_ptr<arrow::RecordBatch>> Next() = 0;
};

}  // namespace skep
