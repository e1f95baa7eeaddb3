#pragma once

#include <cstdint>
#include <memory>
#include <string_view>

#include "skep/base/result.h"
#include "skep/format/avro/schema.h"

namespace arrow {
class ArrayBuilder;
class RecordBatch;
}  // namespace arrow

namespace skep::avro {

// Removes a number in Avro's encoding from the start of `bytes`. False if there is none.
bool TakeLong(std::string_view& bytes, std::int64_t& number);

// Collects encoded records as a batch of the schema's Arrow types. Text is not checked for UTF-8.
class BatchBuilder {
 public:
  explicit BatchBuilder(Schema schema);
  BatchBuilder(const BatchBuilder&) = delete;
  ~BatchBuilder();

  // Removes one record from the start of `bytes`. Fails with kBadInput, and is then of no use.
  Result<void> Add(std::string_view& bytes);
  std::int64_t rows() const;
  std::shared_ptr<arrow::RecordBatch> Finish();

 private:
  const Schema schema_;
  std::unique_ptr<arrow::ArrayBuilder> builder_;
};

}  // namespace skep::avro
