#pragma once

#include <memory>
#include <string>
#include <string_view>

#include "skep/base/result.h"
#include "skep/format/avro/blocks.h"
#include "skep/format/envelope/connect_type.h"
#include "skep/rows/batch_reader.h"
#include "skep/rows/byte_source.h"

namespace skep::avro {

// Reads an object container file to its end. `name` is for messages. `metadata` may be null.
Result<std::unique_ptr<BatchReader>> OpenContainer(std::unique_ptr<ByteSource> source,
                                                   const std::string& name,
                                                   Metadata* metadata = nullptr);

// The same file as JSON lines, for records in an envelope.
struct JsonContainer {
  std::unique_ptr<ByteSource> lines;
  ConnectType schema;
};
Result<JsonContainer> OpenContainerAsJson(std::unique_ptr<ByteSource> source,
                                          const std::string& name);

}  // namespace skep::avro
