#include "skep/format/orc/column_encoder.h"

#include <map>
#include <span>
#include <stdexcept>
#include <string_view>
#include <utility>

#include <functional>
#include "skep/format/orc/fields.h"
#include "skep/format/orc/long_strings.h"
#include "skep/format/orc/statistics.h"

// The library encodes, and skep compresses: the library's zlib is several times slower than ISA-L,
// and it gives no access to the bounds in the indexes.
namespace skep {
namespace {

using namespace orc_field;

// A place in a stream is a byte offset, followed by positions within what begins there.
struct IndexedStream {
  std::uint64_t kind = 0;
  int inner_positions = 0;
};

constexpr int kInBytes = 0;
constexpr int kInRuns = 1;
constexpr int kInRunsOfBits = 2;

// The streams of values that an index entry points into, in its order.
std::vector<IndexedStream> IndexedValues(TypeKind kind, bool has_dictionary) {
  switch (kind) {
    case TypeKind::kBoolean:
      return {{kDataStream, kInRunsOfBits}};
    case TypeKind::kTinyInt:
    case TypeKind::kSmallInt:
    case TypeKind::kInt:
    case TypeKind::kBigInt:
    case TypeKind::kDate:
    case TypeKind::kTimestampNtz:
      return {{kDataStream, kInRuns}};
    case TypeKind::kFloat:
    case TypeKind::kDouble:
      return {{kDataStream, kInBytes}};
    case TypeKind::kDecimal:
      return {{kDataStream, kInBytes}, {kSecondaryStream, kInRuns}};
    case TypeKind::kString:
    case TypeKind::kVarchar:
    case TypeKind::kChar:
    case TypeKind::kBinary:
      if (has_dictionary) return {{kDataStream, kInRuns}};
      return {{kDataStream, kInBytes}, {kLengthStream, kInRuns}};
    case TypeKind::kTimestamp:
      return {{kDataStream, kInRuns}, {kSecondaryStream, kInRuns}};
    case TypeKind::kArray:
    case TypeKind::kMap:
      return {{kLengthStream, kInRuns}};
    case TypeKind::kStruct:
      return {};
  }
  std::unreachable();
}

// By the kind of stream, as AppendOrcStream returns them.
using ChunkStarts = std::map<std::uint64_t, std::vector<std::uint64_t>>;

// In a compressed stream, a byte offset becomes the start of a chunk and an offset within it.
std::vector<std::uint64_t> CompressedPositions(const std::vector<std::uint64_t>& plain,
                                               TypeKind kind, const ChunkStarts& starts) {
  std::vector<IndexedStream> streams = IndexedValues(kind, starts.contains(kDictionaryStream));
  if (starts.contains(kPresentStream))
    streams.insert(streams.begin(), {kPresentStream, kInRunsOfBits});
  std::vector<std::uint64_t> positions;
  std::size_t next = 0;
  for (const IndexedStream& stream : streams) {
    const std::uint64_t offset = plain.at(next++);
    positions.push_back(starts.at(stream.kind).at(offset / kOrcChunkBytes));
    positions.push_back(offset % kOrcChunkBytes);
    for (int i = 0; i < stream.inner_positions; ++i) positions.push_back(plain.at(next++));
  }
  if (next != plain.size()) throw std::logic_error("an index entry has too many positions");
  return positions;
}

std::string CompressedIndex(std::string_view plain, TypeKind kind, const ChunkStarts& starts,
                            OrcCodec codec, const std::function<ProtoMessage(ProtoMessage)>& mend) {
  ProtoMessage index(plain);
  std::vector<ProtoMessage> entries = index.Children(kIndexEntries);
  for (ProtoMessage& entry : entries) {
    entry.SetChild(kEntryStatistics, mend(entry.Child(kEntryStatistics)));
    if (codec == OrcCodec::kNone) continue;
    entry.SetPacked(kEntryPositions,
                    CompressedPositions(entry.Packed(kEntryPositions), kind, starts));
  }
  index.SetChildren(kIndexEntries, entries);
  std::string compressed;
  AppendOrcStream(codec, index.Serialize(), compressed);
  return compressed;
}

void ListKinds(const Type& type, const StoredField& stored, std::vector<TypeKind>& kinds) {
  kinds.push_back(stored.form == StoredField::Form::kWallClock ? TypeKind::kBigInt : type.kind);
  for (std::size_t i = 0; i < type.children.size(); ++i)
    ListKinds(type.children[i].type, stored.children[i], kinds);
}

}  // namespace

std::vector<OrcColumn> EncodeOrcColumn(const Field& column, const StoredField& stored,
                                       std::size_t number, const RowSteps& rows,
                                       const OrcClock& clock, OrcCodec codec) {
  Field disguised = column;
  const auto long_strings = DisguiseLongStrings(disguised.type, number, rows);
  const PlainOrcFile file({&disguised, 1}, {&stored, 1}, number, rows, clock);
  const std::vector<ProtoMessage> stripes = file.footer().Children(kFooterStripes);
  Check(stripes.size() == 1, "a plain file has one stripe");
  const auto size = [&](int field) { return stripes.front().Integer(field).value(); };
  std::string_view streams = file.bytes().substr(size(kStripeOffset));
  const ProtoMessage stripe_footer(streams.substr(
      size(kStripeIndexLength) + size(kStripeDataLength), size(kStripeFooterLength)));

  std::vector<TypeKind> kinds{TypeKind::kStruct};
  ListKinds(column.type, stored, kinds);
  std::vector<OrcColumn> nodes(kinds.size());
  std::vector<std::string_view> plain_indexes(kinds.size());
  std::vector<ChunkStarts> starts(kinds.size());
  for (const ProtoMessage& stream : stripe_footer.Children(kStripeFooterStreams)) {
    const std::uint64_t node = stream.Integer(kStreamColumn).value();
    const std::uint64_t kind = stream.Integer(kStreamKind).value();
    const std::string_view plain = streams.substr(0, stream.Integer(kStreamLength).value());
    streams.remove_prefix(plain.size());
    if (kind == kIndexStream) {
      plain_indexes.at(node) = plain;
      continue;
    }
    std::string& data = nodes.at(node).data.emplace_back(kind).bytes;
    data.reserve(plain.size() + (plain.size() / 1000) + 8);  // Growing would copy it.
    starts[node][kind] = AppendOrcStream(codec, plain, data);
    if (data.size() < data.capacity() / 2) data.shrink_to_fit();
  }

  const std::vector<ProtoMessage> encodings = stripe_footer.Children(kStripeFooterEncodings);
  const std::vector<ProtoMessage> statistics = file.footer().Children(kFooterStatistics);
  for (std::size_t i = 0; i < nodes.size(); ++i) {
    const auto mend = [&](ProtoMessage given) {
      const auto bounds = long_strings.find(i);
      if (bounds == long_strings.end()) return WithSafeBounds(std::move(given));
      return AsStringStatistics(std::move(given), bounds->second.least, bounds->second.greatest);
    };
    nodes[i].indexes.push_back(
        {kIndexStream, CompressedIndex(plain_indexes[i], kinds[i], starts[i], codec, mend)});
    nodes[i].encoding = encodings.at(i);
    nodes[i].statistics = mend(statistics.at(i));
  }
  return nodes;
}

}  // namespace skep
