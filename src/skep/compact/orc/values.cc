#include "skep/compact/orc/values.h"

#include <algorithm>
#include <numeric>
#include <optional>
#include <utility>

#include "skep/base/units.h"
#include "skep/compact/orc/byte_runs.h"
#include "skep/compact/orc/integer_runs.h"
#include "skep/compact/orc/text_dictionary.h"
#include "skep/format/orc/fields.h"

namespace skep::orc_merge {
namespace {

using namespace orc_field;
using Counts = std::span<std::uint64_t>;
using Indexed = std::vector<const StreamWriter*>;

std::uint64_t EncodingOf(const SourceStripe& stripe, std::uint64_t node) {
  const std::uint64_t encoding = stripe.encodings[node].Integer(kEncodingKind).value_or(kDirect);
  Require(encoding <= kDictionaryV2, "a column has an unknown encoding");
  return encoding;
}

// A stream of the open stripe, and the new stripe's stream of the same kind.
struct Channel {
  Channel(std::uint64_t node, std::uint64_t kind, const Chunking& chunking)
      : node(node), kind(kind), out(chunking) {}

  void Open(const SourceStripe& stripe) {
    in.emplace(stripe.file->chunking, stripe.Find(node, kind));
  }

  void MoveBytes(std::uint64_t count) {
    while (count > 0) {
      const std::string_view bytes = in->Take(std::min(count, in->Peek().size()));
      out.Append(bytes);
      count -= bytes.size();
    }
  }

  const StreamWriter* Finish(OrcColumn& column) {
    column.data.push_back({kind, out.Finish()});
    return &out;
  }

  std::uint64_t node;
  std::uint64_t kind;
  std::optional<StreamReader> in;
  StreamWriter out;
};

struct IntegerChannel {
  IntegerChannel(std::uint64_t node, std::uint64_t kind, const Chunking& chunking, Sign sign)
      : bytes(node, kind, chunking), sign(sign), out(bytes.out, sign) {}

  void Open(const SourceStripe& stripe) {
    bytes.Open(stripe);
    const bool second = EncodingOf(stripe, bytes.node) >= kDirectV2;
    in.emplace(*bytes.in, sign, second ? RunVersion::kSecond : RunVersion::kFirst);
  }

  template <typename Visit>
  void Read(std::uint64_t count, const Visit& visit) {
    while (count > 0) {
      const std::span<const std::uint64_t> values = in->Next(count);
      visit(values);
      count -= values.size();
    }
  }

  void Move(std::uint64_t count) {
    Read(count, [&](auto values) { out.Add(values); });
  }

  // Returns their sum.
  std::uint64_t MoveLengths(std::uint64_t count) {
    std::uint64_t sum = 0;
    Read(count, [&](auto lengths) {
      for (const std::uint64_t length : lengths) {
        Require(length <= kLongestValue, "a value has an absurd length");
        sum += length;
      }
      out.Add(lengths);
    });
    return sum;
  }

  void Mark() {
    out.Flush();
    bytes.out.Mark({0});
  }

  const StreamWriter* Finish(OrcColumn& column) {
    out.Flush();
    column.encoding.SetInteger(kEncodingKind, kDirectV2);
    return bytes.Finish(column);
  }

  Channel bytes;
  Sign sign;
  std::optional<IntegerReader> in;
  IntegerWriter out;
};

class Structs final : public ValueMover {
 public:
  void Open(const SourceStripe&) override {}
  std::uint64_t Move(std::uint64_t count, Counts children) override {
    for (std::uint64_t& child : children) child += count;
    return 0;
  }
  void Mark() override {}
  Indexed Finish(OrcColumn&) override { return {}; }
};

class Booleans final : public ValueMover {
 public:
  Booleans(std::uint64_t node, const Chunking& chunking) : data_(node, kDataStream, chunking) {}

  void Open(const SourceStripe& stripe) override {
    data_.Open(stripe);
    in_.emplace(*data_.in);
  }
  std::uint64_t Move(std::uint64_t count, Counts) override { return MoveBits(*in_, count, out_); }
  void Mark() override { out_.Mark(); }
  Indexed Finish(OrcColumn& column) override {
    out_.Finish();
    return {data_.Finish(column)};
  }

 private:
  Channel data_;
  std::optional<BitReader> in_;
  BitWriter out_{data_.out};
};

// Tiny integers, or the tags of unions.
class Bytes final : public ValueMover {
 public:
  Bytes(std::uint64_t node, const Chunking& chunking) : data_(node, kDataStream, chunking) {}

  void Open(const SourceStripe& stripe) override {
    data_.Open(stripe);
    in_.emplace(*data_.in);
  }
  std::uint64_t Move(std::uint64_t count, Counts children) override {
    for (; count > 0; --count) {
      const std::uint8_t value = in_->Next();
      out_.Add(value);
      if (children.empty()) continue;
      Require(value < children.size(), "a union has an unknown tag");
      ++children[value];
    }
    return 0;
  }
  void Mark() override {
    out_.Flush();
    data_.out.Mark({0});
  }
  Indexed Finish(OrcColumn& column) override {
    out_.Flush();
    return {data_.Finish(column)};
  }

 private:
  Channel data_;
  std::optional<ByteReader> in_;
  ByteWriter out_{data_.out};
};

// Integers and dates, or the lengths of lists and maps.
class Integers final : public ValueMover {
 public:
  Integers(std::uint64_t node, std::uint64_t kind, const Chunking& chunking, Sign sign)
      : data_(node, kind, chunking, sign) {}

  void Open(const SourceStripe& stripe) override { data_.Open(stripe); }
  std::uint64_t Move(std::uint64_t count, Counts children) override {
    if (children.empty()) {
      data_.Move(count);
    } else {
      const std::uint64_t elements = data_.MoveLengths(count);
      for (std::uint64_t& child : children) child += elements;
    }
    return 0;
  }
  void Mark() override { data_.Mark(); }
  Indexed Finish(OrcColumn& column) override { return {data_.Finish(column)}; }

 private:
  IntegerChannel data_;
};

class Floats final : public ValueMover {
 public:
  Floats(std::uint64_t node, const Chunking& chunking, std::uint64_t width)
      : data_(node, kDataStream, chunking), width_(width) {}

  void Open(const SourceStripe& stripe) override { data_.Open(stripe); }
  std::uint64_t Move(std::uint64_t count, Counts) override {
    data_.MoveBytes(count * width_);
    return 0;
  }
  void Mark() override { data_.out.Mark({}); }
  Indexed Finish(OrcColumn& column) override { return {data_.Finish(column)}; }

 private:
  Channel data_;
  std::uint64_t width_;
};

class Decimals final : public ValueMover {
 public:
  Decimals(std::uint64_t node, const Chunking& chunking)
      : varints_(node, kDataStream, chunking),
        scales_(node, kSecondaryStream, chunking, Sign::kSigned) {}

  void Open(const SourceStripe& stripe) override {
    varints_.Open(stripe);
    scales_.Open(stripe);
  }
  std::uint64_t Move(std::uint64_t count, Counts) override {
    scales_.Move(count);
    while (count > 0) {
      const std::string_view bytes = varints_.in->Peek();
      std::size_t size = 0;
      while (size < bytes.size() && count > 0)
        count -= static_cast<std::uint8_t>(bytes[size++]) < 0x80 ? 1 : 0;
      varints_.MoveBytes(size);
    }
    return 0;
  }
  void Mark() override {
    varints_.out.Mark({});
    scales_.Mark();
  }
  Indexed Finish(OrcColumn& column) override {
    return {varints_.Finish(column), scales_.Finish(column)};
  }

 private:
  Channel varints_;
  IntegerChannel scales_;
};

class Times final : public ValueMover {
 public:
  Times(std::uint64_t node, const Chunking& chunking)
      : seconds_(node, kDataStream, chunking, Sign::kSigned),
        nanoseconds_(node, kSecondaryStream, chunking, Sign::kUnsigned) {}

  void Open(const SourceStripe& stripe) override {
    seconds_.Open(stripe);
    nanoseconds_.Open(stripe);
  }
  std::uint64_t Move(std::uint64_t count, Counts) override {
    seconds_.Move(count);
    nanoseconds_.Move(count);
    return 0;
  }
  void Mark() override {
    seconds_.Mark();
    nanoseconds_.Mark();
  }
  Indexed Finish(OrcColumn& column) override {
    return {seconds_.Finish(column), nanoseconds_.Finish(column)};
  }

 private:
  IntegerChannel seconds_;
  IntegerChannel nanoseconds_;
};

// Each stripe that is read may have a dictionary or not, whichever the new one has.
class Strings final : public ValueMover {
 public:
  Strings(std::uint64_t node, const Chunking& chunking, std::uint64_t dictionary_bytes)
      : node_(node),
        dictionary_bytes_(dictionary_bytes),
        data_(node, kDataStream, chunking, Sign::kUnsigned),
        lengths_(node, kLengthStream, chunking, Sign::kUnsigned),
        words_(node, kDictionaryStream, chunking) {}

  void Open(const SourceStripe& stripe) override {
    data_.Open(stripe);
    lengths_.Open(stripe);
    const std::uint64_t encoding = EncodingOf(stripe, node_);
    reads_dictionary_ = encoding == kDictionary || encoding == kDictionaryV2;
    if (reads_dictionary_) ReadDictionary(stripe);
  }

  std::uint64_t Move(std::uint64_t count, Counts) override {
    values_ += count;
    if (reads_dictionary_) {
      data_.Read(count, [&](auto numbers) {
        for (const std::uint64_t number : numbers) MoveEntry(number);
      });
    } else if (dictionary_bytes_ == 0) {
      data_.bytes.MoveBytes(lengths_.MoveLengths(count));
    } else {
      lengths_.Read(count, [&](auto lengths) {
        for (const std::uint64_t length : lengths) {
          numbers_.Add(dictionary_.Insert(data_.bytes.in->Take(length)));
          text_bytes_ += length;
        }
      });
    }
    return 0;
  }

  void Mark() override {
    if (dictionary_bytes_ > 0) {
      group_starts_.push_back(values_);
    } else {
      data_.bytes.out.Mark({});
      lengths_.Mark();
    }
  }

  // Like Hive, it wants a dictionary to save a fifth.
  bool RegretsDictionary(bool at_end) const override {
    if (dictionary_bytes_ == 0) return false;
    if (dictionary_.memory_bytes() > dictionary_bytes_) return true;
    return (at_end || values_ >= kValuesToJudgeBy) &&
           (dictionary_.text_bytes() + dictionary_.entries().size()) * 5 >=
               (text_bytes_ + values_) * 4;
  }

  Indexed Finish(OrcColumn& column) override {
    if (dictionary_bytes_ == 0) return {data_.bytes.Finish(column), lengths_.Finish(column)};
    WriteNumbers(WriteSortedWords());
    const StreamWriter* numbers = data_.Finish(column);
    lengths_.Finish(column);
    words_.Finish(column);
    column.encoding.SetInteger(kEncodingKind, kDictionaryV2);
    column.encoding.SetInteger(kEncodingDictionarySize, dictionary_.entries().size());
    return {numbers};
  }

 private:
  static constexpr std::uint64_t kValuesToJudgeBy = 10'000;
  static constexpr Chunking kHeldChunking{OrcCodec::kLz4};
  static constexpr std::uint32_t kUnseen = ~std::uint32_t{0};

  // An entry of the open stripe's dictionary.
  struct Entry {
    std::uint32_t offset = 0;
    std::uint32_t length = 0;
    std::uint32_t new_number = kUnseen;
  };

  void ReadDictionary(const SourceStripe& stripe) {
    entries_.clear();
    std::uint64_t size = 0;
    lengths_.Read(stripe.encodings[node_].Integer(kEncodingDictionarySize).value_or(0),
                  [&](auto lengths) {
                    for (const std::uint64_t length : lengths) {
                      Require(length <= kLongestValue - size, "a dictionary is over 1 GiB");
                      entries_.emplace_back(size, length);
                      size += length;
                    }
                    // Only one entry can be empty.
                    Require(entries_.size() <= size + kLongestRun, "a dictionary is malformed");
                  });
    words_.Open(stripe);
    text_ = words_.in->Take(size);
  }

  void MoveEntry(std::uint64_t number) {
    Require(number < entries_.size(), "a value is missing from its dictionary");
    Entry& entry = entries_[number];
    const std::string_view word(text_.data() + entry.offset, entry.length);
    if (dictionary_bytes_ == 0) {
      data_.bytes.out.Append(word);
      lengths_.out.Add(word.size());
      return;
    }
    if (entry.new_number == kUnseen) entry.new_number = dictionary_.Insert(word);
    numbers_.Add(entry.new_number);
    text_bytes_ += word.size();
  }

  // The format wants them sorted. Returns the place of each of `dictionary_`'s entries.
  std::vector<std::uint32_t> WriteSortedWords() {
    const std::span<const std::string_view> words = dictionary_.entries();
    std::vector<std::uint32_t> order(words.size());
    std::ranges::iota(order, 0);
    std::ranges::sort(order, {}, [&](std::uint32_t number) { return words[number]; });
    std::vector<std::uint32_t> places(words.size());
    for (std::size_t place = 0; place < order.size(); ++place) {
      places[order[place]] = place;
      words_.out.Append(words[order[place]]);
      lengths_.out.Add(words[order[place]].size());
    }
    return places;
  }

  void WriteNumbers(const std::vector<std::uint32_t>& places) {
    numbers_.Flush();
    const std::string stored = numbers_stream_.Finish();
    StreamReader stream(kHeldChunking, stored);
    IntegerReader numbers(stream, Sign::kUnsigned, RunVersion::kSecond);
    std::uint64_t done = 0;
    const auto write_until = [&](std::uint64_t end) {
      while (done < end) {
        const std::span<const std::uint64_t> run = numbers.Next(end - done);
        for (const std::uint64_t number : run) data_.out.Add(places[number]);
        done += run.size();
      }
    };
    for (const std::uint64_t start : group_starts_) {
      write_until(start);
      data_.Mark();
    }
    write_until(values_);
  }

  std::uint64_t node_;
  std::uint64_t dictionary_bytes_;
  IntegerChannel data_;  // Numbers of entries where there is a dictionary, and else plain bytes.
  IntegerChannel lengths_;
  Channel words_;

  bool reads_dictionary_ = false;
  std::vector<Entry> entries_;
  std::string_view text_;

  TextDictionary dictionary_;
  // Each value's number in `dictionary_`, held until that can be sorted.
  StreamWriter numbers_stream_{kHeldChunking};
  IntegerWriter numbers_{numbers_stream_, Sign::kUnsigned};
  std::vector<std::uint64_t> group_starts_;
  std::uint64_t values_ = 0;
  std::uint64_t text_bytes_ = 0;
};

}  // namespace

std::unique_ptr<ValueMover> ValueMover::Make(NodeKind kind, std::uint64_t node,
                                             const Chunking& chunking,
                                             std::uint64_t dictionary_bytes) {
  switch (kind) {
    case NodeKind::kStruct:
      return std::make_unique<Structs>();
    case NodeKind::kBoolean:
      return std::make_unique<Booleans>(node, chunking);
    case NodeKind::kByte:
    case NodeKind::kUnion:
      return std::make_unique<Bytes>(node, chunking);
    case NodeKind::kShort:
    case NodeKind::kInt:
    case NodeKind::kLong:
    case NodeKind::kDate:
      return std::make_unique<Integers>(node, kDataStream, chunking, Sign::kSigned);
    case NodeKind::kList:
    case NodeKind::kMap:
      return std::make_unique<Integers>(node, kLengthStream, chunking, Sign::kUnsigned);
    case NodeKind::kFloat:
      return std::make_unique<Floats>(node, chunking, sizeof(float));
    case NodeKind::kDouble:
      return std::make_unique<Floats>(node, chunking, sizeof(double));
    case NodeKind::kDecimal:
      return std::make_unique<Decimals>(node, chunking);
    case NodeKind::kTimestamp:
    case NodeKind::kInstant:
      return std::make_unique<Times>(node, chunking);
    case NodeKind::kString:
    case NodeKind::kVarchar:
    case NodeKind::kChar:
      return std::make_unique<Strings>(node, chunking, dictionary_bytes);
    case NodeKind::kBinary:
      return std::make_unique<Strings>(node, chunking, 0);
  }
  std::unreachable();
}

}  // namespace skep::orc_merge
