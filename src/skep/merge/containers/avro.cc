#include <utility>

#include "skep/format/avro/blocks.h"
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
    codec_ = avro::BlockCodec::Named(metadata_["avro.codec"]).value_or(avro::BlockCodec());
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
                            SequenceHash* digest) override {
    while (true) {
      SKEP_ASSIGN(auto block, blocks_.Next());
      if (!block) return 0;
      // Java's reader can take an empty block for the end.
      if (block->records == 0) continue;
      out += avro::EncodeBlock(*block, marker);
      if (digest != nullptr) {
        SKEP_ASSIGN(const std::string records, codec_.Expand(std::move(block->bytes)));
        digest->Add(records);
      }
      return block->records;
    }
  }

 private:
  avro::BlockReader blocks_;
  avro::Metadata metadata_;
  avro::BlockCodec codec_;
};

}  // namespace

std::unique_ptr<Container> OpenAvroContainer(std::unique_ptr<ByteSource> source) {
  return std::make_unique<AvroContainer>(std::move(source));
}

}  // namespace skep
