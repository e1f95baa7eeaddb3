#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "skep/base/result.h"
#include "skep/format/messages.h"
#include "skep/format/value_options.h"

namespace skep {

// A field that is filled from what Kafka says about a record, instead of from its value.
struct EnvelopeField {
  enum class Source : std::uint8_t { kKey, kTimestamp, kTopic, kPartition, kOffset };

  std::string name;
  Source source = Source::kKey;

  // "kafka_offset=@offset". Fails with kUsage.
  static Result<EnvelopeField> Parse(const std::string& rule);
};

// Makes rows of `fields`. Each comes from `envelope`, else from the field of its name in the rows
// of `decode`, which has `decoded`, else is NULL. Fails with kUsage.
Result<MessageDecoder> AddEnvelope(MessageDecoder decode, const std::vector<Field>& decoded,
                                   const std::vector<EnvelopeField>& envelope,
                                   const std::vector<Field>& fields, const ValueOptions& values);

}  // namespace skep
