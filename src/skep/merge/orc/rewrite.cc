#include "skep/merge/orc/rewrite.h"

#include <algorithm>
#include <functional>
#include <optional>
#include <utility>
#include <vector>

#include "skep/base/shared_work.h"
#include "skep/format/orc/fields.h"
#include "skep/format/orc/statistics.h"
#include "skep/merge/orc/byte_runs.h"
#include "skep/merge/orc/indexes.h"
#include "skep/merge/orc/values.h"

namespace skep::orc_merge {
namespace {

using namespace orc_field;

constexpr std::string_view kRewriteFailure = "cannot merge ORC";
// For files without row groups, so that a dictionary is still judged as it grows.
constexpr std::uint64_t kRowsWithoutStride = 10'000;
constexpr std::uint64_t kMostValuesInPiece = std::uint64_t{1} << 31;

// Rows of one old stripe that go into one new row group.
struct Piece {
  const SourceStripe* stripe = nullptr;
  std::uint64_t first_row = 0;
  std::uint64_t rows = 0;
  bool begins_group = false;
};

std::vector<Piece> CutIntoPieces(std::span<const SourceStripe> stripes) {
  const std::uint64_t stride = stripes.front().file->stride;
  const std::uint64_t step = stride > 0 ? stride : kRowsWithoutStride;
  std::vector<Piece> pieces;
  std::uint64_t total = 0;
  for (const SourceStripe& stripe : stripes) {
    for (std::uint64_t row = 0; row < stripe.entry->rows;) {
      const std::uint64_t rows = std::min(stripe.entry->rows - row, step - (total % step));
      pieces.push_back({&stripe, row, rows, stride > 0 && total % stride == 0});
      row += rows;
      total += rows;
    }
  }
  return pieces;
}

// Rewrites one node, piece by piece. Throws if a stripe is damaged.
class NodeRewriter {
 public:
  NodeRewriter(std::span<const SourceStripe> stripes, std::uint64_t node, const Chunking& chunking,
               std::uint64_t dictionary_bytes)
      : node_(node),
        chunking_(chunking),
        may_have_nulls_(std::ranges::any_of(stripes,
                                            [&](const SourceStripe& stripe) {
                                              return !stripe.Find(node, kPresentStream).empty();
                                            })),
        values_(ValueMover::Make(stripes.front().file->nodes[node].kind, node, chunking,
                                 dictionary_bytes)),
        index_(node),
        present_stream_(chunking) {}

  const ValueMover& values() const { return *values_; }

  // `count` includes NULLs. See ValueMover::Move for `children`.
  void Move(const Piece& piece, std::uint64_t count, std::span<std::uint64_t> children) {
    Require(count <= kMostValuesInPiece, "a row group claims an absurd number of values");
    if (piece.first_row == 0) Open(*piece.stripe);
    if (piece.begins_group) {
      present_.Mark();
      values_->Mark();
      index_.BeginGroup();
    }
    OrcCounts counts{.values = old_present_ ? MoveBits(*old_present_, count, present_) : count};
    counts.trues = values_->Move(counts.values, children);
    if (may_have_nulls_ && !old_present_) AddSetBits(count, present_);
    counts.has_null = counts.values < count;
    has_null_ |= counts.has_null;
    if (piece.stripe->file->stride > 0) index_.Add(piece.first_row, piece.rows, counts);
  }

  OrcColumn Finish() {
    OrcColumn column;
    column.encoding.SetInteger(kEncodingKind, kDirect);
    std::vector<const StreamWriter*> indexed;
    if (has_null_) {
      present_.Finish();
      column.data.push_back({kPresentStream, present_stream_.Finish()});
      indexed.push_back(&present_stream_);
    }
    indexed.append_range(values_->Finish(column));
    index_.Finish(indexed, chunking_, column);
    return column;
  }

 private:
  void Open(const SourceStripe& stripe) {
    values_->Open(stripe);
    if (stripe.file->stride > 0) index_.Open(stripe);
    old_present_.reset();
    if (const std::string_view stored = stripe.Find(node_, kPresentStream); !stored.empty()) {
      old_present_.emplace(old_present_stream_.emplace(stripe.file->chunking, stored));
    }
  }

  std::uint64_t node_;
  Chunking chunking_;
  bool may_have_nulls_;
  bool has_null_ = false;
  std::unique_ptr<ValueMover> values_;
  IndexBuilder index_;
  std::optional<StreamReader> old_present_stream_;
  std::optional<BitReader> old_present_;
  StreamWriter present_stream_;
  BitWriter present_{present_stream_};
};

// A node's number of values follows from those of the node that it is in, so the tree is done one
// level at a time.
class StripeRewriter {
 public:
  StripeRewriter(std::span<const SourceStripe> stripes, const Chunking& chunking)
      : stripes_(stripes),
        chunking_(chunking),
        nodes_(stripes.front().file->nodes),
        pieces_(CutIntoPieces(stripes)),
        counts_(nodes_.size()),
        columns_(nodes_.size()) {}

  Result<OrcStripe> Run(std::uint64_t dictionary_bytes, ThreadPool& pool) {
    std::uint64_t rows = 0;
    for (const Piece& piece : pieces_) rows += counts_[0].emplace_back(piece.rows);
    for (std::vector<std::uint64_t> level{0}; !level.empty();) {
      SortLargestFirst(level);
      SKEP_TRY(ShareWork(pool, level.size(), [&](std::size_t i) {
        return Catching(kRewriteFailure, [&] { return Rewrite(level[i], dictionary_bytes); });
      }));
      for (const std::uint64_t node : std::exchange(level, {}))
        level.append_range(nodes_[node].children);
    }
    OrcStripe stripe = AssembleOrcStripe(std::move(columns_), rows, stripes_.front().footer,
                                         chunking_.codec, chunking_.chunk_bytes);
    stripe.statistics = MergedStatistics();
    return stripe;
  }

 private:
  void SortLargestFirst(std::vector<std::uint64_t>& level) const {
    std::ranges::stable_sort(level, std::greater(), [&](std::uint64_t node) {
      return stripes_.front().Find(node, kDataStream).size() +
             stripes_.front().Find(node, kDictionaryStream).size();
    });
  }

  Result<void> Rewrite(std::uint64_t node, std::uint64_t dictionary_bytes) {
    SKEP_ASSIGN(const bool done, TryRewrite(node, dictionary_bytes));
    if (!done) SKEP_TRY(TryRewrite(node, 0));
    counts_[node] = {};
    return {};
  }

  // False if the node is better off without a dictionary.
  Result<bool> TryRewrite(std::uint64_t node, std::uint64_t dictionary_bytes) {
    NodeRewriter rewriter(stripes_, node, chunking_, dictionary_bytes);
    const std::vector<std::uint64_t>& children = nodes_[node].children;
    std::vector<std::uint64_t> child_counts;
    for (std::size_t i = 0; i < pieces_.size(); ++i) {
      child_counts.assign(children.size(), 0);
      SKEP_TRY(Blaming(pieces_[i].stripe->file->path, [&]() -> Result<void> {
        rewriter.Move(pieces_[i], counts_[node][i], child_counts);
        return {};
      }));
      if (rewriter.values().RegretsDictionary(i + 1 == pieces_.size())) return false;
      for (std::size_t c = 0; c < children.size(); ++c)
        counts_[children[c]].push_back(child_counts[c]);
    }
    columns_[node] = rewriter.Finish();
    return true;
  }

  std::vector<ProtoMessage> MergedStatistics() const {
    std::vector<ProtoMessage> total;
    for (const SourceStripe& stripe : stripes_) {
      if (!stripe.entry->statistics) return {};
      AddOrcStatistics(ProtoMessage(*stripe.entry->statistics).Children(kStripeStatisticsColumns),
                       total);
    }
    return total;
  }

  std::span<const SourceStripe> stripes_;
  Chunking chunking_;
  const std::vector<Node>& nodes_;
  std::vector<Piece> pieces_;
  std::vector<std::vector<std::uint64_t>> counts_;  // By node and piece: values, NULLs included.
  std::vector<OrcColumn> columns_;
};

}  // namespace

Result<OrcStripe> RewriteStripes(std::span<const SourceStripe> stripes, const Chunking& chunking,
                                 std::uint64_t dictionary_bytes, ThreadPool& pool) {
  for (const SourceStripe& stripe : stripes) {
    const auto is_unknown = [](const auto& stream) { return stream.kind > kUtf8BloomStream; };
    if (std::ranges::any_of(stripe.streams, is_unknown)) {
      return Damaged(stripe.file->path, "a stream is of an unknown kind");
    }
  }
  return Catching(kRewriteFailure,
                  [&] { return StripeRewriter(stripes, chunking).Run(dictionary_bytes, pool); });
}

Result<void> AddRewritten(const OrcStripe& stripe, StripeJoiner& joiner) {
  ProtoMessage statistics;
  statistics.SetChildren(kStripeStatisticsColumns, stripe.statistics);
  joiner.BeginStripe(stripe.information, stripe.statistics.empty()
                                             ? std::nullopt
                                             : std::optional(statistics.Serialize()));
  for (const std::string& piece : stripe.pieces) SKEP_TRY(joiner.Write(piece));
  return {};
}

}  // namespace skep::orc_merge
