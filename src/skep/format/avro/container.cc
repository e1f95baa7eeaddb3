#include "skep/format/avro/container.h"

#include <utility>

#include <arrow/type.h>

#include "skep/base/units.h"
#include "skep/format/avro/datum.h"
#include "skep/format/avro/json_datum.h"

namespace skep::avro {
namespace {

constexpr std::int64_t kBatchBytes = kMiB;
constexpr std::int64_t kBatchValues = 1 << 20;

// Is read either in batches, or as JSON lines.
class ContainerReader final : public BatchReader, public ByteSource {
 public:
  ContainerReader(std::unique_ptr<ByteSource> source, std::string name)
      : blocks_(std::move(source)), name_(std::move(name)) {}

  Result<void> Start() { return Placed(ReadHeader()); }
  std::shared_ptr<arrow::Schema> schema() const override {
    return arrow::schema(schema_->type->fields());
  }
  Result<std::shared_ptr<arrow::RecordBatch>> Next() override { return Placed(ReadBatch()); }

  const Metadata& metadata() const { return metadata_; }
  const Node& record() const { return *schema_; }
  Result<std::size_t> Read(std::span<char> into) override {
    if (unread_.empty()) SKEP_TRY(Placed(ReadLines()));
    const std::size_t count = unread_.copy(into.data(), into.size());
    unread_.remove_prefix(count);
    return count;
  }

 private:
  template <typename T>
  Result<T> Placed(Result<T> result) const {
    if (!result && result.error().at.empty()) result.error().at = name_;
    return result;
  }

  Result<void> ReadHeader() {
    SKEP_ASSIGN(metadata_, blocks_.ReadHeader());
    SKEP_ASSIGN(schema_, ParseSchema({&metadata_["avro.schema"], 1}));
    if (schema_->kind != Node::Kind::kRecord)
      return Fail(ErrorCode::kBadInput, "the Avro file's schema is a union, and not one record");
    SKEP_ASSIGN(codec_, BlockCodec::Named(metadata_["avro.codec"]));
    return {};
  }

  // False at the end.
  Result<bool> ReadBlock() {
    if (!rest_.empty()) return Damaged("a block is longer than its records");
    SKEP_ASSIGN(auto stored, blocks_.Next());
    if (!stored) return false;
    records_left_ = stored->records;
    SKEP_ASSIGN(block_, codec_.Expand(std::move(stored->bytes)));
    if (records_left_ > std::ssize(block_) + kBatchValues)
      return Damaged("a block has an impossible count");
    rest_ = block_;
    return true;
  }

  Result<std::shared_ptr<arrow::RecordBatch>> ReadBatch() {
    BatchBuilder builder(schema_);
    for (std::int64_t bytes = 0;
         bytes < kBatchBytes && builder.rows() * schema_->nodes < kBatchValues;) {
      if (records_left_ == 0) {
        SKEP_ASSIGN(const bool more, ReadBlock());
        if (!more) break;
        continue;
      }
      bytes += std::ssize(rest_);
      if (const auto added = builder.Add(rest_); !added) return Damaged(added.error().message);
      bytes -= std::ssize(rest_);
      --records_left_;
    }
    return builder.rows() == 0 ? nullptr : builder.Finish();
  }

  Result<void> ReadLines() {
    lines_.clear();
    while (std::ssize(lines_) < kBatchBytes) {
      if (records_left_ == 0) {
        SKEP_ASSIGN(const bool more, ReadBlock());
        if (!more) break;
        continue;
      }
      if (const auto added = AppendAsJson(*schema_, rest_, lines_); !added)
        return Damaged(added.error().message);
      lines_ += '\n';
      --records_left_;
    }
    unread_ = lines_;
    return {};
  }

  BlockReader blocks_;
  const std::string name_;
  Schema schema_;
  Metadata metadata_;
  BlockCodec codec_;
  std::string block_;
  std::string_view rest_;  // Of `block_`.
  std::int64_t records_left_ = 0;
  std::string lines_;
  std::string_view unread_;  // Of `lines_`.
};

}  // namespace

Result<std::unique_ptr<BatchReader>> OpenContainer(std::unique_ptr<ByteSource> source,
                                                   const std::string& name, Metadata* metadata) {
  auto reader = std::make_unique<ContainerReader>(std::move(source), name);
  SKEP_TRY(reader->Start());
  if (metadata != nullptr) *metadata = reader->metadata();
  return reader;
}

Result<JsonContainer> OpenContainerAsJson(std::unique_ptr<ByteSource> source,
                                          const std::string& name) {
  auto reader = std::make_unique<ContainerReader>(std::move(source), name);
  SKEP_TRY(reader->Start());
  ConnectType schema = ConnectTypeOf(reader->record());
  return JsonContainer{.lines = std::move(reader), .schema = std::move(schema)};
}

}  // namespace skep::avro
