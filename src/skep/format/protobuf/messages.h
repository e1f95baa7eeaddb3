#pragma once

#include <memory>
#include <span>
#include <string>
#include <string_view>

#include "skep/base/result.h"
#include "skep/format/avro/schema.h"

// The protobuf library parses a record, which is then spelled as Avro. So all that skep does with a
// typed record is written once.
namespace skep::protobuf {

struct SourceFile {
  std::string name;  // By which others import it.
  std::string text;
};

struct ReadOptions {
  bool truncate_times = false;
};

// The message types of some .proto files. Safe to call from any thread. All fail with kBadInput.
class MessageTypes {
 public:
  // The last of `files` has the records' types, and imports the others.
  static Result<std::shared_ptr<MessageTypes>> Parse(std::span<const SourceFile> files,
                                                     ReadOptions options);
  // From what protoc's --descriptor_set_out writes.
  static Result<std::shared_ptr<MessageTypes>> Load(const std::string& descriptor_set,
                                                    ReadOptions options);
  virtual ~MessageTypes() = default;

  // By its name, with or without the package. The empty name is that of the last file's first
  // message, or of a descriptor set's only one.
  virtual Result<avro::Schema> SchemaOf(const std::string& name) = 0;

  // These point `record` at its Avro spelling, which lasts until this thread's next call.
  virtual Result<avro::Schema> Read(const std::string& name, std::string_view& record) = 0;
  // For one that begins with Confluent's indexes of its type.
  virtual Result<avro::Schema> ReadIndexed(std::string_view& record) = 0;
};

}  // namespace skep::protobuf
