#include "skep/format/orc/fields.h"
#include "skep/merge/orc/byte_runs.h"
#include "skep/merge/orc/channels.h"
#include "skep/merge/orc/node_rows.h"
#include "skep/schema/java_zone.h"

namespace skep::orc_merge {
namespace {

using namespace orc_field;
using sorting::AppendValue;
using sorting::TakeValue;

constexpr int kLongestDecimalBytes = 19;

__int128 DecimalAtScale(const char* at, int scale) {
  unsigned __int128 stored = 0;
  for (int shift = 0;; shift += 7) {
    const auto byte = TakeValue<std::uint8_t>(at);
    stored |= static_cast<unsigned __int128>(byte & 0x7F) << shift;
    if (byte < 0x80) break;
  }
  unsigned __int128 value = (stored >> 1) ^ -(stored & 1);
  // Hive leaves out the zeros at the end.
  auto own = TakeValue<std::int64_t>(at);
  Require(own >= -38 && own <= 76, "a decimal has an absurd scale");
  for (; own < scale; ++own) value *= 10;
  auto scaled = static_cast<__int128>(value);
  for (; own > scale; --own) scaled /= 10;
  return scaled;
}

}  // namespace

struct NodeReader::Streams {
  Streams(const SourceStripe& stripe, std::uint64_t node, NodeKind kind)
      : present_bytes(stripe.file->chunking, stripe.Find(node, kPresentStream)),
        data(stripe.file->chunking, stripe.Find(node, kDataStream)),
        second(stripe.file->chunking,
               stripe.Find(node, IsText(kind) || kind == NodeKind::kList || kind == NodeKind::kMap
                                     ? kLengthStream
                                     : kSecondaryStream)),
        has_nulls(!stripe.Find(node, kPresentStream).empty()),
        has_dictionary(EncodingOf(stripe, node) == kDictionary ||
                       EncodingOf(stripe, node) == kDictionaryV2),
        version(EncodingOf(stripe, node) >= kDirectV2 ? RunVersion::kSecond : RunVersion::kFirst),
        integers(data, IsText(kind) ? Sign::kUnsigned : Sign::kSigned, version),
        second_integers(second, kind == NodeKind::kDecimal ? Sign::kSigned : Sign::kUnsigned,
                        version) {
    if (has_dictionary && IsText(kind)) ReadDictionary(stripe, node);
  }

  void ReadDictionary(const SourceStripe& stripe, std::uint64_t node) {
    for (auto left = stripe.encodings[node].Integer(kEncodingDictionarySize).value_or(0); left > 0;
         --left) {
      word_starts.push_back(word_starts.back() + Length());
      // Only one entry can be empty.
      Require(word_starts.back() <= kLongestValue && word_starts.size() <= word_starts.back() + 2,
              "a dictionary is malformed");
    }
    words = StreamReader(stripe.file->chunking, stripe.Find(node, kDictionaryStream))
                .Take(word_starts.back());
  }

  std::uint32_t Length() {
    const std::uint64_t length = second_integers.Next(1).front();
    Require(length <= kLongestValue, "a value has an absurd length");
    return length;
  }

  std::string_view Text() {
    if (!has_dictionary) return data.Take(Length());
    const std::uint64_t number = integers.Next(1).front();
    Require(number < word_starts.size() - 1, "a value is missing from its dictionary");
    return std::string_view(words).substr(word_starts[number],
                                          word_starts[number + 1] - word_starts[number]);
  }

  void AppendDecimal(std::string& body) {
    int count = 0;
    do {
      Require(++count <= kLongestDecimalBytes, "a decimal has too many digits");
      body += static_cast<char>(data.Byte());
    } while ((body.back() & 0x80) != 0);
  }

  StreamReader present_bytes;
  StreamReader data;
  StreamReader second;  // Lengths, scales or nanoseconds.
  bool has_nulls;
  bool has_dictionary;
  RunVersion version;
  BitReader present{present_bytes};
  BitReader bits{data};
  ByteReader bytes{data};
  IntegerReader integers;
  IntegerReader second_integers;
  std::string words;
  std::vector<std::size_t> word_starts = {0};
};

NodeReader::NodeReader(const SourceStripe& stripe, std::uint64_t node)
    : kind_(stripe.file->nodes[node].kind),
      streams_(std::make_unique<Streams>(stripe, node, kind_)) {
  for (const std::uint64_t child : stripe.file->nodes[node].children)
    children_.emplace_back(stripe, child);
}

NodeReader::NodeReader(NodeReader&&) noexcept = default;
NodeReader::~NodeReader() = default;

void NodeReader::AppendNext(std::string& body, std::vector<std::size_t>* starts) {
  Streams& in = *streams_;
  Require(body.size() <= kLongestValue, "a row is over 1 GiB");
  const bool is_there = !in.has_nulls || in.present.Next(1).value != 0;
  body += static_cast<char>(is_there);
  if (!is_there) return;
  switch (kind_) {
    case NodeKind::kBoolean:
      return AppendValue(in.bits.Next(1).value, body);
    case NodeKind::kByte:
      return AppendValue(in.bytes.Next(), body);
    case NodeKind::kShort:
    case NodeKind::kInt:
    case NodeKind::kLong:
    case NodeKind::kDate:
      return AppendValue(in.integers.Next(1).front(), body);
    case NodeKind::kFloat:
    case NodeKind::kDouble:
      body += in.data.Take(kind_ == NodeKind::kFloat ? sizeof(float) : sizeof(double));
      return;
    case NodeKind::kDecimal:
      in.AppendDecimal(body);
      return AppendValue(in.second_integers.Next(1).front(), body);
    case NodeKind::kTimestamp:
    case NodeKind::kInstant:
      AppendValue(in.integers.Next(1).front(), body);
      return AppendValue(in.second_integers.Next(1).front(), body);
    case NodeKind::kString:
    case NodeKind::kVarchar:
    case NodeKind::kChar:
    case NodeKind::kBinary: {
      const std::string_view text = in.Text();
      AppendValue(static_cast<std::uint32_t>(text.size()), body);
      body += text;
      return;
    }
    case NodeKind::kUnion: {
      const std::uint8_t tag = in.bytes.Next();
      Require(tag < children_.size(), "a union has an unknown tag");
      AppendValue(tag, body);
      return children_[tag].AppendNext(body);
    }
    case NodeKind::kList:
    case NodeKind::kMap: {
      const std::uint32_t length = in.Length();
      AppendValue(length, body);
      for (std::uint32_t i = 0; i < length; ++i) {
        for (NodeReader& child : children_) child.AppendNext(body);
      }
      return;
    }
    case NodeKind::kStruct:
      for (NodeReader& child : children_) {
        if (starts != nullptr) starts->push_back(body.size());
        child.AppendNext(body);
      }
  }
}

StripeClock::StripeClock(NodeKind kind, const std::string& name)
    : zone(kind == NodeKind::kTimestamp ? FindJavaZone(name) : TimeZone()),
      epoch_seconds(zone.value_or(TimeZone()).ToInstant(CivilTime{.year = 2015}.ToLocal()) /
                    kMicrosPerSecond) {}

__int128 StripeClock::Nanoseconds(const char* value) const {
  __int128 seconds = static_cast<__int128>(TakeValue<std::int64_t>(value)) + epoch_seconds;
  // The last three bits count the zeros that were left out.
  const auto stored = TakeValue<std::int64_t>(value);
  __int128 nanos = stored >> 3;
  for (int zeros = static_cast<int>(stored & 7), i = 0; zeros > 0 && i <= zeros; ++i) nanos *= 10;
  // Before 1970, a second with whole milliseconds is stored rounded up.
  if (seconds < 0 && nanos > 999'999) --seconds;
  return (seconds * 1'000'000'000) + nanos;
}

void AddNodeKey(NodeKind kind, int scale, const StripeClock& clock, const char* at,
                sorting::KeyWriter& key) {
  if (*at++ == 0) return key.Null();
  if (IsText(kind)) {
    const auto length = TakeValue<std::uint32_t>(at);
    return kind == NodeKind::kChar ? key.Padded({at, length}) : key.Bytes({at, length});
  }
  switch (kind) {
    case NodeKind::kBoolean:
    case NodeKind::kByte:
      return key.Signed(TakeValue<std::int8_t>(at));
    case NodeKind::kFloat:
      return key.Real(TakeValue<float>(at));
    case NodeKind::kDouble:
      return key.Real(TakeValue<double>(at));
    case NodeKind::kDecimal:
      return key.Wide(DecimalAtScale(at, scale));
    case NodeKind::kTimestamp:
    case NodeKind::kInstant:
      return key.Wide(clock.Nanoseconds(at));
    default:
      return key.Signed(TakeValue<std::int64_t>(at));
  }
}

}  // namespace skep::orc_merge
