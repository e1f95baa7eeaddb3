#include <algorithm>
#include <cmath>
#include <deque>
#include <ranges>

#include "skep/format/orc/fields.h"
#include "skep/format/orc/statistics.h"
#include "skep/merge/orc/byte_runs.h"
#include "skep/merge/orc/integer_runs.h"
#include "skep/merge/orc/node_rows.h"

namespace skep::orc_merge {
namespace {

using namespace orc_field;
using sorting::TakeValue;

template <typename T>
struct Bounds {
  void Include(T value) {
    if (!is_set || value < least) least = value;
    if (!is_set || greatest < value) greatest = value;
    is_set = true;
  }

  bool is_set = false;
  T least{};
  T greatest{};
};

// What a row group's values of one node come to.
struct GroupValues {
  OrcCounts counts;
  Bounds<std::int64_t> integers;
  Bounds<double> reals;
  bool has_nan = false;
  Bounds<std::string_view> texts;
  Bounds<__int128> nanoseconds;
};

// ORC's bounds are wall clocks. Java's rules for a zone may not be skep's, so they get a margin.
void NarrowTimes(const Bounds<__int128>& nanoseconds, const StripeClock& clock,
                 ProtoMessage& statistics) {
  constexpr __int128 kLastNanos = __int128{2'932'896} * kMicrosPerDay * 1000;
  if (!clock.zone || nanoseconds.least < 0 || nanoseconds.greatest > kLastNanos) return;
  const std::int64_t margin = clock.zone->name() == "UTC" ? 1 : 2 * 3'600'000;
  const auto millis = [&](__int128 nanos) {
    return clock.zone->ToLocal(static_cast<std::int64_t>(nanos / 1000)) / 1000;
  };
  NarrowOrcTimes(millis(nanoseconds.least) - margin, millis(nanoseconds.greatest) + margin,
                 statistics);
}

class NodeWriter {
 public:
  NodeWriter(const SourceFile& file, std::uint64_t number, const std::string& zone)
      : number_(number),
        node_(file.nodes[number]),
        whole_(file.statistics[number]),
        clock_(node_.kind, zone),
        second_integers_(second_,
                         node_.kind == NodeKind::kDecimal ? Sign::kSigned : Sign::kUnsigned) {}

  // Moves `at` past the value. `nodes` are the writers of all of the file's.
  void Add(const char*& at, std::deque<NodeWriter>& nodes) {
    const auto is_there = TakeValue<std::uint8_t>(at);
    present_.Add({is_there, 1});
    group_.counts.has_null |= is_there == 0;
    if (is_there == 0) return;
    ++group_.counts.values;
    if (node_.kind == NodeKind::kUnion) {
      const auto tag = TakeValue<std::uint8_t>(at);
      bytes_.Add(tag);
      return nodes[node_.children[tag]].Add(at, nodes);
    }
    const bool has_length = node_.kind == NodeKind::kList || node_.kind == NodeKind::kMap;
    if (!has_length && node_.kind != NodeKind::kStruct) return AddScalar(at);
    const std::uint32_t length = has_length ? TakeValue<std::uint32_t>(at) : 1;
    if (has_length) second_integers_.Add(length);
    for (std::uint32_t i = 0; i < length; ++i) {
      for (const std::uint64_t child : node_.children) nodes[child].Add(at, nodes);
    }
  }

  void EndGroup() {
    const GroupValues group = std::exchange(group_, {});
    ProtoMessage statistics = OrcStatisticsOfPart(whole_, group.counts);
    if (group.integers.is_set)
      NarrowOrcIntegers(group.integers.least, group.integers.greatest, statistics);
    if (group.reals.is_set && !group.has_nan)
      NarrowOrcReals(group.reals.least, group.reals.greatest, statistics);
    if (group.texts.is_set) NarrowOrcTexts(group.texts.least, group.texts.greatest, statistics);
    if (group.nanoseconds.is_set) NarrowTimes(group.nanoseconds, clock_, statistics);
    has_null_ |= group.counts.has_null;
    total_ = total_ ? MergeOrcStatistics(*total_, statistics) : statistics;
    ProtoMessage entry;
    entry.SetChild(kEntryStatistics, statistics);
    index_.AddBytes(kIndexEntries, entry.Serialize());
  }

  // Returns the statistics of all groups.
  ProtoMessage Finish(SourceStripe& stripe) {
    present_.Finish();
    bits_.Finish();
    bytes_.Flush();
    integers_.Flush();
    second_integers_.Flush();
    const auto add = [&](std::uint64_t kind, const std::string& bytes) {
      stripe.streams.push_back({number_, kind, stripe.bytes.size(), bytes.size()});
      stripe.bytes += bytes;
    };
    const bool has_lengths = IsText(node_.kind) || !node_.children.empty();
    if (has_null_) add(kPresentStream, present_bytes_.Finish());
    add(kDataStream, data_.Finish());
    add(has_lengths ? kLengthStream : kSecondaryStream, second_.Finish());
    add(kIndexStream, index_.Serialize());
    stripe.encodings.emplace_back().SetInteger(kEncodingKind, kDirectV2);
    return total_.value_or(whole_);
  }

 private:
  void AddScalar(const char*& at) {
    const char* const start = at;
    if (IsText(node_.kind)) {
      const auto length = TakeValue<std::uint32_t>(at);
      const std::string_view text(std::exchange(at, at + length), length);
      second_integers_.Add(length);
      data_.Append(text);
      return group_.texts.Include(text);
    }
    switch (node_.kind) {
      case NodeKind::kBoolean:
        group_.counts.trues += *at != 0 ? 1 : 0;
        return bits_.Add({TakeValue<std::uint8_t>(at), 1});
      case NodeKind::kByte:
        bytes_.Add(*at);
        return group_.integers.Include(TakeValue<std::int8_t>(at));
      case NodeKind::kFloat:
      case NodeKind::kDouble: {
        const double real =
            node_.kind == NodeKind::kFloat ? TakeValue<float>(at) : TakeValue<double>(at);
        data_.Append({start, at});
        group_.has_nan |= std::isnan(real);
        return group_.reals.Include(real);
      }
      case NodeKind::kDecimal:
        while (TakeValue<std::uint8_t>(at) >= 0x80) continue;
        data_.Append({start, at});
        return second_integers_.Add(TakeValue<std::uint64_t>(at));
      case NodeKind::kTimestamp:
      case NodeKind::kInstant:
        group_.nanoseconds.Include(clock_.Nanoseconds(at));
        integers_.Add(TakeValue<std::uint64_t>(at));
        return second_integers_.Add(TakeValue<std::uint64_t>(at));
      default:
        integers_.Add(short_bytes::Load<std::uint64_t>(at));
        return group_.integers.Include(TakeValue<std::int64_t>(at));
    }
  }

  const std::uint64_t number_;
  const Node& node_;
  const ProtoMessage& whole_;
  const StripeClock clock_;
  StreamWriter present_bytes_{Chunking()};
  StreamWriter data_{Chunking()};
  StreamWriter second_{Chunking()};  // Lengths, scales or nanoseconds.
  BitWriter present_{present_bytes_};
  // A node uses one of these three at most.
  BitWriter bits_{data_};
  ByteWriter bytes_{data_};
  IntegerWriter integers_{data_, Sign::kSigned};
  IntegerWriter second_integers_;

  GroupValues group_;
  bool has_null_ = false;
  ProtoMessage index_;
  std::optional<ProtoMessage> total_;
};

}  // namespace

PlainStripe MakePlainStripe(std::span<const sorting::Row> rows,
                            const std::shared_ptr<const SourceFile>& file,
                            const ProtoMessage& footer) {
  const std::string zone = footer.Bytes(kStripeFooterZone).value_or("");
  std::deque<NodeWriter> nodes;
  for (std::uint64_t i = 0; i < file->nodes.size(); ++i) nodes.emplace_back(*file, i, zone);
  const std::uint64_t stride = file->stride > 0 ? std::min(file->stride, rows.size()) : rows.size();
  for (const auto group : rows | std::views::chunk(stride)) {
    for (const sorting::Row& row : group) {
      const char* at = row.body().data();
      nodes.front().Add(at, nodes);
    }
    for (NodeWriter& node : nodes) node.EndGroup();
  }
  SourceStripe stripe{.file = file, .footer = footer};
  ProtoMessage statistics;
  for (; !nodes.empty(); nodes.pop_front())
    statistics.AddBytes(kStripeStatisticsColumns, nodes.front().Finish(stripe).Serialize());
  auto entry = std::make_shared<const StripeEntry>(
      StripeEntry{.rows = rows.size(), .statistics = statistics.Serialize()});
  stripe.entry = entry.get();
  return {std::move(entry), std::move(stripe)};
}

}  // namespace skep::orc_merge
