#include <cstddef>
#include <cstdint>
#include <cstdlib>

#include <arrow/record_batch.h>
#include <arrow/status.h>

#include "merging.h"
#include "skep/format/avro/container.h"
#include "support/text_source.h"

// An input is a container file: a schema, and records that are encoded like those in Kafka.
extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
  const std::string input(reinterpret_cast<const char*>(data), size);
  skep::FuzzMerger(skep::FileFormat::kAvro, ".avro", input);
  const auto reader = skep::avro::OpenContainer(std::make_unique<skep::TextSource>(input), "input");
  if (!reader) return 0;
  for (auto batch = (*reader)->Next(); batch && *batch; batch = (*reader)->Next()) {
    if (!(*batch)->Validate().ok()) std::abort();
  }
  return 0;
}
