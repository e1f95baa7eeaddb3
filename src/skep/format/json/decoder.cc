#include "skep/format/json/decoder.h"

#include <utility>

#include <fmt/format.h>

#include "skep/format/json/lines.h"
#include "skep/format/json/record_reader.h"
#include "skep/format/json/tokens.h"

namespace skep {
namespace {

static_assert(MessageBlock::kSpareBytes >= kJsonPaddingBytes);

class MessageChunk final : public RowChunk {
 public:
  MessageChunk(std::shared_ptr<const JsonSchema> schema, MessageBlock block)
      : schema_(std::move(schema)), bytes_(std::ssize(block.bytes)), block_(std::move(block)) {}

  std::int64_t bytes() const override { return bytes_; }

  Result<DecodedRows> Decode() override {
    std::string text = std::move(block_.bytes);
    text.append(kJsonPaddingBytes, ' ');
    const auto reader = RecordReader::Make(*schema_, std::ssize(block_.messages));
    std::vector<std::int64_t> times_ms;
    times_ms.reserve(block_.messages.size());
    std::size_t begin = 0;
    for (const MessageBlock::Message& message : block_.messages) {
      const std::string_view value = std::string_view(text).substr(begin, message.end - begin);
      // The parser must not take the next message's first byte for the end of this one.
      const char next = std::exchange(text[message.end], ' ');
      if (value.size() > kMostRecordBytes ||
          reader->Read(TrimRecord(value)) != RecordReader::Outcome::kRow) {
        Error error = Explain(value, *reader);
        error.at = Locate(std::ssize(times_ms));
        return Failure(std::move(error));
      }
      text[message.end] = next;
      times_ms.push_back(message.time_ms);
      begin = message.end;
    }
    DecodedRows rows = reader->Finish();
    rows.record_times_ms = std::move(times_ms);
    return rows;
  }

  std::string Locate(std::int64_t row) const override {
    const MessageBlock::Message& message = block_.messages[row];
    return fmt::format("topic {}, partition {}, offset {}", block_.topic, message.partition,
                       message.offset);
  }

 private:
  static Error Explain(std::string_view value, const RecordReader& reader) {
    Error error = reader.error();
    error.code = ErrorCode::kBadInput;
    if (value.size() > kMostRecordBytes) {
      error.message = fmt::format("the message is longer than {} MiB", kMostRecordBytes >> 20U);
    } else if (TrimRecord(value).empty()) {
      error.message = "the message is empty, not a JSON object";
    } else if (value.starts_with("\xFF\xFE") || value.starts_with("\xFE\xFF")) {
      error.message = "the message is UTF-16, not UTF-8";
    } else if (value.starts_with('\0')) {
      error.hint =
          "a first byte of 0 is how a schema registry's serializers begin; produce plain JSON";
    }
    return error;
  }

  std::shared_ptr<const JsonSchema> schema_;
  std::int64_t bytes_;
  MessageBlock block_;
};

class Decoder final : public JsonDecoder {
 public:
  explicit Decoder(JsonSchema schema) : schema_(std::make_shared<JsonSchema>(std::move(schema))) {}

  std::unique_ptr<ChunkReader> ReadLines(std::unique_ptr<ByteSource> source,
                                         std::string name) override {
    return ReadJsonLines(schema_, std::move(source), std::move(name));
  }

  std::unique_ptr<RowChunk> ReadMessages(MessageBlock block) override {
    return std::make_unique<MessageChunk>(schema_, std::move(block));
  }

 private:
  std::shared_ptr<const JsonSchema> schema_;
};

}  // namespace

Result<std::shared_ptr<JsonDecoder>> JsonDecoder::Make(std::vector<Field> fields,
                                                       const ValueOptions& options) {
  SKEP_ASSIGN(TimeParser times, TimeParser::Make(options));
  return std::make_shared<Decoder>(
      JsonSchema{.row = {.kind = TypeKind::kStruct, .children = std::move(fields)},
                 .times = std::move(times)});
}

}  // namespace skep
