#include <utility>

#include "skep/format/avro/blocks.h"
#include "skep/format/avro/datum.h"
#include "skep/merge/containers/container.h"
#include "skep/merge/writers.h"

namespace skep {
namespace {

class AvroContainer final : public Container {
 public:
  explicit AvroContainer(std::unique_ptr<ByteSource> source) : blocks_(std::move(source)) {}

  Result<MergeTraits> Start() override {
    auto header = blocks_.ReadHeader();
    if (header.Is(ErrorCode::kBadInput)) return avro::Damaged("it does not begin as Avro does");
    SKEP_ASSIGN(metadata_, std::move(header));
    SKEP_ASSIGN(codec_, avro::BlockCodec::Named(metadata_["avro.codec"]));
    MergeTraits traits;
    for (const auto& [key, value] : metadata_) {
      const bool is_avros = key == "avro.schema" || key == "avro.codec";
      traits[is_avros ? key.substr(key.find('.') + 1) : "header key " + key] =
          key == kSparkVersionKey ? ClassOfSparkVersion(value) : value;
    }
    return traits;
  }

  std::string Header(std::string_view marker) const override {
    return avro::EncodeHeader(metadata_, marker);
  }

  Result<std::int64_t> Copy(std::string_view marker, std::string& out,
                            const BlockChecks& checks) override {
    while (true) {
      SKEP_ASSIGN(auto block, blocks_.Next());
      if (!block) return 0;
      // Java's reader can take an empty block for the end.
      if (block->records == 0) {
        if (block->bytes.empty()) continue;
        SKEP_ASSIGN(const std::string held, codec_.Expand(std::move(block->bytes)));
        if (held.empty()) continue;
        return avro::Damaged("a block has a wrong count of records");
      }
      out += avro::EncodeBlock(*block, marker);
      if (checks.digest != nullptr) checks.digest->Add(block->bytes);
      if (checks.decompresses) {
        SKEP_ASSIGN(const std::string records, codec_.Expand(std::move(block->bytes)));
        if (checks.digest != nullptr) SKEP_TRY(Decode(records, block->records));
      }
      return block->records;
    }
  }

 private:
  Result<void> Decode(std::string_view bytes, std::int64_t records) {
    if (!schema_) schema_ = avro::ParseSchema({&metadata_["avro.schema"], 1}).value_or(nullptr);
    // Records of no bytes cannot be counted.
    if (!*schema_ || bytes.empty()) return {};
    avro::BatchBuilder builder(*schema_);
    for (; records > 0 && !bytes.empty(); --records) {
      const std::size_t before = bytes.size();
      if (const auto added = builder.Add(bytes); !added)
        return avro::Damaged(added.error().message);
      if (bytes.size() == before) break;
    }
    if (records > 0 || !bytes.empty()) return avro::Damaged("a block has a wrong count of records");
    return {};
  }

  avro::BlockReader blocks_;
  avro::Metadata metadata_;
  avro::BlockCodec codec_;
  std::optional<avro::Schema> schema_;  // Once it is needed. Null if skep cannot decode by it.
};

}  // namespace

std::unique_ptr<Container> OpenAvroContainer(std::unique_ptr<ByteSource> source) {
  return std::make_unique<AvroContainer>(std::move(source));
}

}  // namespace skep
