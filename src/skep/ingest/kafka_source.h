#pragma once

#include <cstdint>
#include <memory>

#include "skep/base/result.h"
#include "skep/ingest/kafka_options.h"
#include "skep/ingest/record_source.h"

namespace skep {

// Fetches up to about `queue_bytes` ahead. Fails with kUsage for unknown or unsafe settings.
Result<std::unique_ptr<RecordSource>> OpenKafka(const KafkaOptions& options,
                                                std::int64_t queue_bytes);

}  // namespace skep
