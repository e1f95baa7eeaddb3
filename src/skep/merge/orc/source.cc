#include "skep/merge/orc/source.h"

#include <algorithm>
#include <array>
#include <utility>

#include <fmt/format.h>

#include "skep/base/units.h"
#include "skep/format/orc/fields.h"
#include "skep/format/orc/statistics.h"

namespace skep::orc_merge {
namespace {

using namespace orc_field;

constexpr std::string_view kMagic = "ORC";
constexpr std::uint64_t kUsualTailBytes = 8 * kKiB;
constexpr std::uint64_t kLargestFooter = 256 * kMiB;
constexpr std::uint64_t kLargestChunk = (8 * kMiB) - 1;  // What a chunk's header can state.
constexpr std::uint64_t kMostStripeRows = std::uint64_t{1} << 32;
constexpr std::uint64_t kMostRowGroups = 1 << 18;
constexpr int kDeepestType = 200;
constexpr std::array kCodecs{OrcCodec::kNone, OrcCodec::kZlib, OrcCodec::kSnappy, OrcCodec::kLz4,
                             OrcCodec::kZstd};
constexpr std::uint64_t kLastCodec = 6;

Failure Refuse(const std::string& path, std::string_view reason) {
  return Fail(ErrorCode::kRefused, fmt::format("{} {}", path, reason));
}

// The footers at the end of a file, from the last to the first.
class TailReader {
 public:
  explicit TailReader(InputFile& input) : input_(input), end_(input.size()) {}

  std::uint64_t end() const { return end_; }

  void Skip(std::uint64_t length) {
    Require(length <= end_ && length <= kLargestFooter, "a footer claims an absurd size");
    end_ -= length;
    held_.resize(held_.size() - std::min(length, held_.size()));
  }

  Result<std::string> Take(std::uint64_t length) {
    if (held_.size() < length && length <= std::min(end_, kLargestFooter)) {
      const std::uint64_t size = std::min(end_, std::max(length, kUsualTailBytes));
      SKEP_ASSIGN(held_, ReadRange(input_, end_ - size, size));
    }
    std::string taken = held_.substr(held_.size() - std::min(length, held_.size()));
    Skip(length);
    return taken;
  }

 private:
  InputFile& input_;
  std::uint64_t end_;
  std::string held_;  // The bytes before `end_`.
};

Result<void> ReadPostscript(InputFile& input, TailReader& tail, SourceFile& file) {
  Require(input.size() > 0, "it is empty");
  SKEP_ASSIGN(const std::string length, tail.Take(1));
  SKEP_ASSIGN(const std::string bytes, tail.Take(static_cast<unsigned char>(length.front())));
  if (!bytes.ends_with(kMagic)) {
    // Hive 0.11 put the magic only at the start.
    SKEP_ASSIGN(const std::string start, ReadRange(input, 0, std::min(kMagic.size(), tail.end())));
    Require(start == kMagic, "it neither begins nor ends as ORC does");
  }
  const ProtoMessage& postscript = file.postscript = ProtoMessage(bytes);
  Require(postscript.Integer(kPostscriptFooterLength) > 0U, "it has no footer");

  const std::uint64_t codec = postscript.Integer(kPostscriptCompression).value_or(0);
  Require(codec <= kLastCodec, "its codec is unknown");
  file.chunking.codec = static_cast<OrcCodec>(codec);
  if (!std::ranges::contains(kCodecs, file.chunking.codec)) {
    return Refuse(file.path, "is compressed with LZO or Brotli, which skep cannot merge");
  }
  if (file.chunking.codec != OrcCodec::kNone) {
    file.chunking.chunk_bytes = postscript.Integer(kPostscriptChunkSize).value_or(kOrcChunkBytes);
    Require(file.chunking.chunk_bytes > 0 && file.chunking.chunk_bytes <= kLargestChunk,
            "its buffer size is absurd");
  }
  const std::vector<std::uint64_t> version = postscript.Packed(kPostscriptVersion);
  if (!version.empty() && (version.size() != 2 || version[0] != 0 || version[1] > 12)) {
    return Refuse(file.path, "is of a version of ORC after 0.12");
  }
  return {};
}

// Returns the number of the first node after the tree of `number`.
std::uint64_t CheckTree(const std::vector<Node>& nodes, std::uint64_t number, int depth) {
  Require(number < nodes.size() && depth <= kDeepestType, "its types are malformed");
  std::uint64_t next = number + 1;
  for (const std::uint64_t child : nodes[number].children) {
    Require(child == next, "its types are malformed");
    next = CheckTree(nodes, child, depth + 1);
  }
  return next;
}

bool FitsKind(const Node& node, const ProtoMessage& type) {
  const std::size_t children = node.children.size();
  switch (node.kind) {
    case NodeKind::kStruct:
      return children == type.AllBytes(kTypeFieldNames).size();
    case NodeKind::kUnion:
      return children > 0;
    case NodeKind::kMap:
      return children == 2;
    case NodeKind::kList:
      return children == 1;
    default:
      return children == 0;
  }
}

Result<void> ReadTypes(SourceFile& file) {
  for (const std::string_view bytes : file.footer.AllBytes(kFooterTypes)) {
    const ProtoMessage type(bytes);
    const std::uint64_t kind = type.Integer(kTypeKind).value_or(0);
    if (kind > std::to_underlying(NodeKind::kInstant)) {
      return Refuse(file.path, "has a column of a type that skep cannot merge");
    }
    file.nodes.push_back({static_cast<NodeKind>(kind), type.Packed(kTypeChildren)});
    Require(FitsKind(file.nodes.back(), type), "its types are malformed");
  }
  Require(CheckTree(file.nodes, 0, 0) == file.nodes.size(), "its types are malformed");
  return {};
}

// `end` is where the footers begin.
void ReadStripeEntries(std::uint64_t end, SourceFile& file) {
  std::uint64_t position = 0;
  for (ProtoMessage& information : file.footer.Children(kFooterStripes)) {
    const auto within_file = [&](int field) {
      const std::uint64_t value = information.Integer(field).value_or(0);
      Require(value <= end, "a stripe lies outside the file");
      return value;
    };
    StripeEntry& stripe = file.stripes.emplace_back();
    stripe.offset = within_file(kStripeOffset);
    stripe.stream_bytes = within_file(kStripeIndexLength) + within_file(kStripeDataLength);
    stripe.bytes = stripe.stream_bytes + within_file(kStripeFooterLength);
    Require(stripe.offset >= position, "its stripes overlap");
    position = stripe.offset + stripe.bytes;
    Require(position <= end, "a stripe lies outside the file");
    stripe.rows = information.Integer(kStripeRows).value_or(0);
    Require(stripe.rows < kMostStripeRows &&
                (file.stride == 0 || stripe.rows / file.stride <= kMostRowGroups),
            "a stripe claims an absurd number of rows");
    file.rows += stripe.rows;
    stripe.information = std::move(information);
  }
  Require(file.rows == file.footer.Integer(kFooterRows).value_or(0),
          "its stripes do not have the rows that its footer claims");
}

void ReadStatistics(const ProtoMessage& metadata, SourceFile& file) {
  file.statistics = file.footer.Children(kFooterStatistics);
  std::ranges::for_each(file.statistics, CheckOrcStatistics);
  const std::vector<std::string_view> stripes = metadata.AllBytes(kMetadataStripes);
  if (stripes.size() != file.stripes.size()) return;
  for (std::size_t i = 0; i < stripes.size(); ++i) {
    const auto columns = ProtoMessage(stripes[i]).Children(kStripeStatisticsColumns);
    std::ranges::for_each(columns, CheckOrcStatistics);
    if (columns.size() == file.nodes.size()) file.stripes[i].statistics = stripes[i];
  }
}

Result<void> CheckMergeable(const SourceFile& file) {
  if (file.footer.Has(kFooterEncryption)) return Refuse(file.path, "is encrypted");
  for (const ProtoMessage& item : file.footer.Children(kFooterUserMetadata)) {
    if (item.Bytes(kUserMetadataName).value_or("").starts_with("hive.acid.")) {
      return Refuse(file.path, "belongs to a transactional table");
    }
  }
  if (file.rows > 0 && file.footer.AllBytes(kFooterStatistics).size() != file.nodes.size()) {
    return Refuse(file.path, "lacks the statistics of its columns");
  }
  return {};
}

std::pair<std::uint64_t, std::uint64_t> KeyOf(const SourceStripe::Stream& stream) {
  return {stream.node, stream.kind};
}

void ReadStripeFooter(std::string_view stored, SourceStripe& stripe) {
  stripe.footer = ProtoMessage(ExpandStream(stripe.file->chunking, stored));
  std::uint64_t offset = 0;
  for (const std::string_view bytes : stripe.footer.AllBytes(kStripeFooterStreams)) {
    const ProtoMessage stream(bytes);
    const std::uint64_t length = stream.Integer(kStreamLength).value_or(0);
    Require(length <= stripe.entry->stream_bytes - offset, "a stream lies outside its stripe");
    stripe.streams.push_back({stream.Integer(kStreamColumn).value_or(0),
                              stream.Integer(kStreamKind).value_or(0), offset, length});
    offset += length;
  }
  std::ranges::sort(stripe.streams, {}, KeyOf);
  Require(std::ranges::adjacent_find(stripe.streams, {}, KeyOf) == stripe.streams.end(),
          "a stripe has a stream twice");
  stripe.encodings = stripe.footer.Children(kStripeFooterEncodings);
  Require(stripe.encodings.size() == stripe.file->nodes.size(),
          "a stripe does not have the file's columns");
  stripe.footer.Erase(kStripeFooterStreams);
  stripe.footer.Erase(kStripeFooterEncodings);
}

}  // namespace

Result<SourceFile> ReadSourceFile(InputFile& input, const std::string& path,
                                  Statistics statistics) {
  return Blaming(path, [&]() -> Result<SourceFile> {
    SourceFile file{.path = path};
    TailReader tail(input);
    SKEP_TRY(ReadPostscript(input, tail, file));
    SKEP_ASSIGN(const std::string footer,
                tail.Take(*file.postscript.Integer(kPostscriptFooterLength)));
    file.footer = ProtoMessage(ExpandStream(file.chunking, footer));
    file.stride = file.footer.Integer(kFooterStride).value_or(0);
    const std::uint64_t metadata_bytes =
        file.postscript.Integer(kPostscriptMetadataLength).value_or(0);
    std::string metadata;
    if (statistics == Statistics::kRead) {
      SKEP_ASSIGN(metadata, tail.Take(metadata_bytes));
    } else {
      tail.Skip(metadata_bytes);
    }
    SKEP_TRY(ReadTypes(file));
    ReadStripeEntries(tail.end(), file);
    SKEP_TRY(CheckMergeable(file));
    if (statistics == Statistics::kRead &&
        file.footer.AllBytes(kFooterStatistics).size() == file.nodes.size()) {
      ReadStatistics(ProtoMessage(ExpandStream(file.chunking, metadata)), file);
    }
    std::erase_if(file.stripes, [](const StripeEntry& stripe) { return stripe.rows == 0; });

    for (const int field : {kPostscriptFooterLength, kPostscriptCompression, kPostscriptChunkSize,
                            kPostscriptMetadataLength, kPostscriptEncryptedStatisticsLength}) {
      file.postscript.Erase(field);
    }
    for (const int field : {kFooterHeaderLength, kFooterContentLength, kFooterStripes, kFooterRows,
                            kFooterStatistics}) {
      file.footer.Erase(field);
    }
    return file;
  });
}

std::string_view SourceStripe::Find(std::uint64_t node, std::uint64_t kind) const {
  const auto found = std::ranges::equal_range(streams, std::pair(node, kind), {}, KeyOf);
  if (found.empty()) return {};
  return std::string_view(bytes).substr(found.front().offset, found.front().length);
}

bool HasWallClocks(const SourceFile& file) {
  return std::ranges::contains(file.nodes, NodeKind::kTimestamp, &Node::kind);
}

ProtoMessage SharedFooterOf(const SourceStripe& stripe) {
  ProtoMessage shared = stripe.footer;
  if (!HasWallClocks(*stripe.file)) shared.Erase(kStripeFooterZone);
  return shared;
}

Result<SourceStripe> ReadSourceStripe(InputFile& input, std::shared_ptr<const SourceFile> file,
                                      const StripeEntry& entry, StripePart part) {
  return Blaming(file->path, [&]() -> Result<SourceStripe> {
    const std::uint64_t footer_bytes = entry.bytes - entry.stream_bytes;
    Require(footer_bytes <= kLargestFooter, "a footer claims an absurd size");
    const std::uint64_t size = part == StripePart::kAll ? entry.bytes : footer_bytes;
    SKEP_ASSIGN(std::string bytes, ReadRange(input, entry.offset + entry.bytes - size, size));
    SourceStripe stripe{.file = file, .entry = &entry};
    ReadStripeFooter(std::string_view(bytes).substr(size - footer_bytes), stripe);
    if (part == StripePart::kAll) stripe.bytes = std::move(bytes);
    return stripe;
  });
}

Result<std::string> ReadRange(InputFile& input, std::uint64_t offset, std::uint64_t length) {
  std::string bytes;
  bytes.resize_and_overwrite(length, [length](char*, std::size_t) { return length; });
  SKEP_TRY(input.ReadAt(static_cast<std::int64_t>(offset), bytes));
  return bytes;
}

Failure Damaged(const std::string& path, std::string_view damage) {
  return Fail(ErrorCode::kCorrupt, fmt::format("cannot read {} as ORC: {}", path, damage));
}

}  // namespace skep::orc_merge
