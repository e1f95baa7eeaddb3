#include <algorithm>
#include <mutex>
#include <set>
#include <utility>

#include "skep/format/orc/fields.h"
#include "skep/format/orc/statistics.h"
#include "skep/merge/orc/merge_job.h"
#include "skep/merge/orc/merger.h"
#include "skep/merge/orc/node_rows.h"
#include "skep/merge/orc/rewrite.h"

namespace skep::orc_merge {
namespace {

using namespace orc_field;

struct NodeKey {
  std::size_t column = 0;
  bool descending = false;
  NodeKind kind = NodeKind::kLong;
  int scale = 0;
};

struct SortRules {
  TableDefinition table;
  RowOrder order;
  Settings settings;

  Result<std::vector<NodeKey>> FindKeys(const SourceFile& file) const {
    const std::vector<ProtoMessage> types = file.footer.Children(kFooterTypes);
    const auto stored = types.front().AllBytes(kTypeFieldNames);
    if (file.nodes.front().kind != NodeKind::kStruct)
      return sorting::CannotSortBy(order.front().name, file.path);
    const std::vector<std::string> names(stored.begin(), stored.end());
    SKEP_ASSIGN(const auto columns, sorting::FindKeyColumns(names, table, order, file.path));
    std::vector<NodeKey> keys;
    for (const auto& [index, descending, is_bytes] : columns) {
      const std::uint64_t number = file.nodes.front().children[index];
      const NodeKind kind = file.nodes[number].kind;
      const auto scale = types[number].Integer(kTypeScale);
      // Hive 0.11 gave a decimal no scale.
      if (is_bytes == !IsText(kind) || kind == NodeKind::kStruct ||
          !file.nodes[number].children.empty() ||
          (kind == NodeKind::kDecimal && scale.value_or(UINT64_MAX) > 38))
        return sorting::CannotSortBy(names[index], file.path);
      keys.push_back({index, descending, kind, static_cast<int>(scale.value_or(0))});
    }
    return keys;
  }
};

class OrcGroupRows final : public sorting::GroupRows {
 public:
  explicit OrcGroupRows(const SortRules& rules) : rules_(rules) {}

  Result<void> Begin(InputFile& input, const std::string& name) {
    SKEP_ASSIGN(model_, ReadSourceFile(input, name, Statistics::kRead));
    SKEP_ASSIGN(keys_, rules_.FindKeys(model_));
    traits_ = GroupOf(model_, rules_.settings);
    return {};
  }

  Result<void> Read(std::unique_ptr<InputFile> input, const std::string& name,
                    const sorting::BlockSink& sink) override {
    SKEP_ASSIGN(SourceFile source, ReadSourceFile(*input, name, Statistics::kRead));
    const auto file = std::make_shared<const SourceFile>(std::move(source));
    if (GroupOf(*file, rules_.settings) != traits_) return Changed(name);
    for (const StripeEntry& entry : file->stripes) {
      SKEP_ASSIGN(const SourceStripe stripe,
                  ReadSourceStripe(*input, file, entry, StripePart::kAll));
      SKEP_TRY(NoteFooter(stripe));
      SKEP_TRY(Blaming(name, [&] { return ReadStripe(stripe, sink); }));
    }
    const std::scoped_lock lock(mutex_);
    if (file->rows > 0) AddOrcStatistics(file->statistics, statistics_);
    return {};
  }

  Result<void> Write(const sorting::SortedOutput& output) override {
    const Chunking chunking{rules_.settings.codec.value_or(model_.chunking.codec),
                            model_.chunking.chunk_bytes};
    OrcTail tail{chunking.codec, model_.postscript, model_.footer};
    tail.postscript.SetInteger(kPostscriptCompression, std::to_underlying(chunking.codec));
    tail.postscript.SetInteger(kPostscriptChunkSize, chunking.chunk_bytes);
    StripeJoiner joiner(tail, output.file);
    if (!statistics_.empty()) model_.statistics = statistics_;
    if (!model_.statistics.empty()) joiner.AddStatistics(model_.statistics);
    model_.chunking = {};
    const auto plain_file = std::make_shared<const SourceFile>(std::move(model_));
    // A stripe is held twice before it is compressed.
    const std::int64_t part_bytes =
        std::min<std::int64_t>(4 * kFullStripeBytes, output.memory_bytes / 8);
    const auto encode = [&](std::span<const sorting::Row> rows) {
      const PlainStripe plain = MakePlainStripe(rows, plain_file, footer_.value_or(ProtoMessage()));
      return RewriteStripes({&plain.stripe, 1}, chunking, std::max(part_bytes / 2, kMiB),
                            output.pool);
    };
    SKEP_TRY(output.InParts(kFullStripeRows, part_bytes, encode,
                            [&](const OrcStripe& stripe) { return AddRewritten(stripe, joiner); }));
    SKEP_TRY(joiner.Finish());
    return {};
  }

 private:
  static Failure Changed(const std::string& name) {
    return Fail(ErrorCode::kConflict, name + " changed while it was being merged");
  }

  Result<void> NoteFooter(const SourceStripe& stripe) {
    const std::scoped_lock lock(mutex_);
    if (!footer_) footer_ = SharedFooterOf(stripe);
    if (footer_->Serialize() != SharedFooterOf(stripe).Serialize())
      return Changed(stripe.file->path);
    return {};
  }

  Result<void> ReadStripe(const SourceStripe& stripe, const sorting::BlockSink& sink) const {
    std::vector<StripeClock> clocks;
    clocks.reserve(keys_.size());
    for (const NodeKey& key : keys_)
      clocks.emplace_back(key.kind, stripe.footer.Bytes(kStripeFooterZone).value_or(""));
    NodeReader root(stripe, 0);
    sorting::RowBlock block;
    sorting::KeyWriter key;
    std::string body;
    std::vector<std::size_t> starts;
    for (std::uint64_t row = 0; row < stripe.entry->rows; ++row) {
      body.clear();
      starts.clear();
      key.Clear();
      root.AppendNext(body, &starts);
      for (std::size_t i = 0; i < keys_.size(); ++i) {
        // A row that is NULL as a whole has only the byte that says so.
        const char* const value = &body[starts.empty() ? 0 : starts[keys_[i].column]];
        key.AddColumn(keys_[i].descending,
                      [&] { AddNodeKey(keys_[i].kind, keys_[i].scale, clocks[i], value, key); });
      }
      block.Add(key.key(), body);
      if (block.bytes.size() >= sorting::kBlockBytes) SKEP_TRY(sink(std::exchange(block, {})));
    }
    return sink(std::move(block));
  }

  const SortRules& rules_;
  SourceFile model_;
  MergeTraits traits_;
  std::vector<NodeKey> keys_;
  std::mutex mutex_;
  std::optional<ProtoMessage> footer_;
  std::vector<ProtoMessage> statistics_;
};

class OrcRows final : public sorting::RowFormat {
 public:
  OrcRows(Store& store, SortRules rules) : store_(store), rules_(std::move(rules)) {}

  Result<void> Admit(const MergeInput& input, MergeTraits& traits) const override {
    SKEP_ASSIGN(const auto opened, store_.OpenListed(input.path, input.identity));
    SKEP_ASSIGN(SourceFile source, ReadSourceFile(*opened, input.path, Statistics::kSkip));
    SKEP_TRY(rules_.FindKeys(source));
    const auto file = std::make_shared<const SourceFile>(std::move(source));
    if (!HasWallClocks(*file)) return {};
    std::set<std::string> zones;
    for (const StripeEntry& entry : file->stripes) {
      SKEP_ASSIGN(const SourceStripe stripe,
                  ReadSourceStripe(*opened, file, entry, StripePart::kFooter));
      zones.insert(stripe.footer.Bytes(kStripeFooterZone).value_or(""));
    }
    if (zones.size() > 1)
      return Fail(ErrorCode::kRefused,
                  input.path + " cannot be sorted, since it has times of several zones");
    if (!zones.empty()) traits["time zone"] = *zones.begin();
    return {};
  }

  Result<std::unique_ptr<sorting::GroupRows>> Begin(InputFile& file,
                                                    const std::string& name) const override {
    auto group = std::make_unique<OrcGroupRows>(rules_);
    SKEP_TRY(group->Begin(file, name));
    return group;
  }

 private:
  Store& store_;
  const SortRules rules_;
};

}  // namespace
}  // namespace skep::orc_merge

namespace skep {

Result<std::unique_ptr<sorting::RowFormat>> MakeOrcRows(Store& store, const TableDefinition& table,
                                                        const MergeOptions& options) {
  orc_merge::SortRules rules{.table = table, .order = options.order};
  if (!options.codec.empty()) {
    SKEP_ASSIGN(rules.settings.codec, FindOrcCodec(options.codec));
  }
  return std::make_unique<orc_merge::OrcRows>(store, std::move(rules));
}

}  // namespace skep
