#include "skep/format/orc/stripe_joiner.h"

#include <utility>

#include "skep/base/shared_work.h"
#include "skep/base/units.h"
#include "skep/format/orc/fields.h"
#include "skep/format/orc/statistics.h"

namespace skep {
namespace {

using namespace orc_field;

constexpr std::string_view kFailure = "cannot write ORC";
constexpr std::string_view kMagic = "ORC";
constexpr std::int64_t kLargeWrite = 256 * kKiB;
// About what one column adds to the end of the file, for each stripe.
constexpr std::int64_t kStatisticsBytes = 20;

}  // namespace

std::int64_t OrcStripe::bytes() const {
  std::int64_t total = std::ssize(statistics) * kStatisticsBytes;
  for (const std::string& piece : pieces) total += std::ssize(piece);
  return total;
}

StripeJoiner::StripeJoiner(const OrcTail& tail, StagedFile& file)
    : tail_(tail),
      file_(file),
      pending_(kMagic),
      position_(std::ssize(kMagic)),
      statistics_(tail.footer.Children(kFooterStatistics)) {}

Result<void> StripeJoiner::Append(const EncodedBlock& block) {
  return Catching(kFailure, [&]() -> Result<void> {
    const auto& stripe = dynamic_cast<const OrcStripe&>(block);
    stripes_.emplace_back(stripe.information).SetInteger(kStripeOffset, position_);
    rows_ += static_cast<std::int64_t>(stripe.information.Integer(kStripeRows).value());
    stripe_statistics_.emplace_back().SetChildren(kStripeStatisticsColumns, stripe.statistics);
    for (std::size_t i = 0; i < statistics_.size(); ++i) {
      statistics_[i] = MergeOrcStatistics(statistics_[i], stripe.statistics.at(i));
    }
    for (const std::string& piece : stripe.pieces) SKEP_TRY(Write(piece));
    return {};
  });
}

std::int64_t StripeJoiner::bytes() const {
  return position_ + ((std::ssize(stripes_) + 2) * std::ssize(statistics_) * kStatisticsBytes);
}

Result<std::int64_t> StripeJoiner::Finish() {
  return Catching(kFailure, [&]() -> Result<std::int64_t> {
    ProtoMessage metadata;
    metadata.SetChildren(kMetadataStripes, stripe_statistics_);
    ProtoMessage footer = tail_.footer;
    footer.SetInteger(kFooterContentLength, position_);
    footer.SetChildren(kFooterStripes, stripes_);
    footer.SetInteger(kFooterRows, rows_);
    footer.SetChildren(kFooterStatistics, statistics_);

    ProtoMessage postscript = tail_.postscript;
    const auto append = [&](const ProtoMessage& message, int length_field) {
      const std::size_t before = pending_.size();
      AppendOrcStream(tail_.codec, message.Serialize(), pending_);
      postscript.SetInteger(length_field, pending_.size() - before);
    };
    append(metadata, kPostscriptMetadataLength);
    append(footer, kPostscriptFooterLength);
    const std::string last = postscript.Serialize();
    pending_ += last;
    pending_ += static_cast<char>(last.size());
    SKEP_TRY(file_.Append(std::exchange(pending_, {})));
    return rows_;
  });
}

Result<void> StripeJoiner::Write(std::string_view bytes) {
  position_ += std::ssize(bytes);
  if (std::ssize(pending_) + std::ssize(bytes) < kLargeWrite) {
    pending_ += bytes;
    return {};
  }
  if (!pending_.empty()) SKEP_TRY(file_.Append(std::exchange(pending_, {})));
  return file_.Append(bytes);
}

}  // namespace skep
