#pragma once

#include <string>
#include <unordered_map>

#include "skep/format/avro/schema.h"

namespace google::protobuf {
class Descriptor;
class FieldDescriptor;
class Message;
}  // namespace google::protobuf

namespace skep::protobuf {

// Spells the messages of one type as Avro records. docs/ingest.md has the types.
class AvroSpelling {
 public:
  // `type` must outlive the result. Fails with kBadInput.
  static Result<AvroSpelling> Make(const google::protobuf::Descriptor& type, bool truncate_times);

  const avro::Schema& schema() const { return schema_; }

  // Fails with kBadInput. Safe to call from any thread.
  Result<void> Spell(const google::protobuf::Message& message, std::string& out) const;

 private:
  // What becomes of a field that holds a message.
  enum class Form : std::uint8_t {
    kRecord,
    kJson,
    kPresence,
    kWrapper,
    kTimestamp,
    kDate,
    kDecimal
  };
  class Describer;
  class Speller;

  std::unordered_map<const google::protobuf::FieldDescriptor*, Form> forms_;
  avro::Schema schema_;
  bool truncate_times_ = false;
};

}  // namespace skep::protobuf
