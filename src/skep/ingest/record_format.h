#pragma once

#include <cstdint>
#include <memory>
#include <string>
#include <vector>

#include "skep/base/result.h"
#include "skep/base/runtime.h"
#include "skep/format/avro/messages.h"
#include "skep/format/envelope/record_shape.h"
#include "skep/ingest/record_options.h"

namespace skep {

// What the flags say about a topic's records.
class RecordFormat {
 public:
  // `positions` are the fields of a delimited record if the options name none. Fails with kUsage.
  static Result<RecordFormat> Make(const std::string& input_format, RecordOptions options,
                                   const std::vector<std::string>& positions,
                                   std::shared_ptr<Runtime> runtime);

  bool uses_keys() const;
  // Null unless the records are changes.
  SourceTables* source_tables() const { return shape_.sources.get(); }

  // Its rows have `fields`, of which the first `stored` are the table's columns and keys, and the
  // rest are needed to derive keys. Fails with kUsage.
  Result<MessageDecoder> MakeDecoder(const std::vector<Field>& fields, const TableDefinition& table,
                                     std::size_t stored, const ValueOptions& values) const;

 private:
  enum class Kind : std::uint8_t { kJson, kCsv, kText, kAvro };

  Result<void> Choose(const std::string& input_format);
  bool IsFromKafka(const std::string& name) const;
  Result<std::vector<Field>> FieldsOfValue(const std::vector<Field>& fields,
                                           std::size_t stored) const;
  Result<MessageDecoder> MakeValueDecoder(const std::vector<Field>& fields,
                                          const ValueOptions& values,
                                          const RecordShape& shape) const;

  Kind kind_ = Kind::kJson;
  RecordOptions options_;
  RecordShape shape_;
  avro::SchemaFinder find_schema_;
};

}  // namespace skep
