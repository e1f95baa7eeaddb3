#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include "skep/base/result.h"
#include "skep/format/file_encoder.h"
#include "skep/format/orc/codec.h"
#include "skep/format/orc/message.h"
#include "skep/storage/staging.h"

namespace skep {

// A whole stripe. Nothing in it depends on its place in a file.
struct OrcStripe final : EncodedBlock {
  std::vector<std::string> pieces;       // Its indexes, data and footer.
  ProtoMessage information;              // Its entry in the file's footer, but for the offset.
  std::vector<ProtoMessage> statistics;  // For each node of the type tree.

  std::int64_t bytes() const override;
};

// The end of a file without rows: what files of the same columns and codec have in common.
struct OrcTail {
  OrcCodec codec = OrcCodec::kNone;
  ProtoMessage postscript;
  ProtoMessage footer;
};

// Makes a file of OrcStripes. `tail` and `file` must outlive it.
class StripeJoiner final : public FileEncoder {
 public:
  StripeJoiner(const OrcTail& tail, StagedFile& file);

  Result<void> Append(const EncodedBlock& block) override;
  std::int64_t bytes() const override;
  Result<std::int64_t> Finish() override;

 private:
  Result<void> Write(std::string_view bytes);

  const OrcTail& tail_;
  StagedFile& file_;
  std::string pending_;  // Small pieces, gathered into one write.
  std::int64_t position_;
  std::int64_t rows_ = 0;
  std::vector<ProtoMessage> stripes_;
  std::vector<ProtoMessage> stripe_statistics_;
  std::vector<ProtoMessage> statistics_;
};

}  // namespace skep
