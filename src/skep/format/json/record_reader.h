#pragma once

#include <cstddef>
#include <cstdint>
#include <memory>
#include <string_view>

#include "skep/base/result.h"
#include "skep/format/envelope/record_shape.h"
#include "skep/rows/column/time_parser.h"
#include "skep/rows/column/type_names.h"
#include "skep/rows/rows.h"
#include "skep/schema/type.h"

namespace skep {

inline constexpr int kMostJsonDepth = 100;
// How far past a record's end the parser reads.
inline constexpr std::size_t kJsonPaddingBytes = 64;

// What all the chunks of one decoder share.
struct JsonSchema {
  Type row;  // A struct of the fields to decode.
  TimeParser times;
  RecordShape shape;
  TypeNames names{row};
  std::shared_ptr<arrow::Schema> arrow_schema = ArrowSchema(row.children);
};

// Turns JSON records, one at a time, into the rows of one batch. A record is one object, or several
// in a row. For use on one thread.
class RecordReader {
 public:
  // `schema` must outlive the reader.
  static std::unique_ptr<RecordReader> Make(const JsonSchema& schema, std::int64_t expected_rows);
  virtual ~RecordReader() = default;

  enum class Outcome : std::uint8_t { kRow, kBadValue, kNotAnObject };

  // `record` must be followed by a white-space byte and kJsonPaddingBytes readable ones. After any
  // outcome but kRow, only error() may be called.
  virtual Outcome Read(std::string_view record) = 0;
  // The same for a record in an envelope whose schema is not within it.
  virtual Outcome ReadDescribed(std::string_view record, const ConnectType* schema) = 0;
  // The same for a schema of one field, given that field's value alone.
  virtual Outcome ReadOnlyField(std::string_view value) = 0;
  // The rows of the last record as plain objects, padded as a record is. It may have none.
  virtual std::string_view unwrapped() const = 0;
  // Has no `at`.
  virtual Error error() const = 0;

  virtual DecodedRows Finish() = 0;
};

}  // namespace skep
