#include "skep/format/orc/statistics.h"

#include <algorithm>
#include <array>
#include <cmath>
#include <optional>
#include <tuple>

#include <arrow/util/decimal.h>

#include "skep/format/orc/stored_time.h"
#include "skep/rows/utf8.h"

namespace skep {
namespace {

// The fields of ColumnStatistics.
constexpr int kValues = 1;
constexpr int kIntegers = 2;
constexpr int kDoubles = 3;
constexpr int kStrings = 4;
constexpr int kBooleans = 5;
constexpr int kDecimals = 6;
constexpr int kDates = 7;
constexpr int kBinaries = 8;
constexpr int kTimes = 9;
constexpr int kHasNull = 10;
constexpr int kCollections = 12;
constexpr std::array kKinds{kIntegers, kDoubles,  kStrings, kBooleans,   kDecimals,
                            kDates,    kBinaries, kTimes,   kCollections};

// The fields of the messages within it.
constexpr int kMinimum = 1;
constexpr int kMaximum = 2;
constexpr int kSum = 3;
constexpr int kTrueCount = 1;
constexpr int kBinarySum = 1;
constexpr int kMinimumMillis = 3;
constexpr int kMaximumMillis = 4;
constexpr int kLowerBound = 4;  // In place of the minimum, for long strings.
constexpr int kUpperBound = 5;

constexpr std::int64_t kMillisPerDay = kMicrosPerDay / 1000;
constexpr std::size_t kLongestBound = 1024;
constexpr int kLargestScale = 38;

using Message = ProtoMessage;

void MergeSignedBounds(const Message& a, const Message& b, int minimum, int maximum, Message& out) {
  if (!a.Signed(minimum) || !b.Signed(minimum) || !a.Signed(maximum) || !b.Signed(maximum)) return;
  out.SetSigned(minimum, std::min(*a.Signed(minimum), *b.Signed(minimum)));
  out.SetSigned(maximum, std::max(*a.Signed(maximum), *b.Signed(maximum)));
}

// A sum that overflowed is absent.
void MergeSignedSum(const Message& a, const Message& b, int field, Message& out) {
  std::int64_t sum = 0;
  if (a.Signed(field) && b.Signed(field) &&
      !__builtin_add_overflow(*a.Signed(field), *b.Signed(field), &sum)) {
    out.SetSigned(field, sum);
  }
}

void MergeDoubles(const Message& a, const Message& b, Message& out) {
  // A NaN shows in the sum, and readers then ignore the bounds.
  const double sum = a.Double(kSum).value_or(0) + b.Double(kSum).value_or(0);
  if (!std::isfinite(sum) || (a.Double(kSum) && b.Double(kSum))) out.SetDouble(kSum, sum);
  if (!a.Double(kMinimum) || !b.Double(kMinimum) || !a.Double(kMaximum) || !b.Double(kMaximum))
    return;
  const auto java_order = [](double value) {
    return std::tuple(std::isnan(value), std::isnan(value) ? 0 : value, !std::signbit(value));
  };
  out.SetDouble(kMinimum,
                std::ranges::min(*a.Double(kMinimum), *b.Double(kMinimum), {}, java_order));
  out.SetDouble(kMaximum,
                std::ranges::max(*a.Double(kMaximum), *b.Double(kMaximum), {}, java_order));
}

// A shortened bound becomes the minimum or maximum, which is all that old readers know.
void MergeStringBounds(const Message& a, const Message& b, Message& out) {
  const auto bounds = [&](int exact, int shortened) {
    return std::pair(a.Bytes(a.Has(exact) ? exact : shortened),
                     b.Bytes(b.Has(exact) ? exact : shortened));
  };
  const auto [low_a, low_b] = bounds(kMinimum, kLowerBound);
  const auto [high_a, high_b] = bounds(kMaximum, kUpperBound);
  if (!low_a || !low_b || !high_a || !high_b) return;
  out.SetBytes(kMinimum, std::min(*low_a, *low_b));
  out.SetBytes(kMaximum, std::max(*high_a, *high_b));
}

std::optional<arrow::Decimal256> DecimalBound(const Message& message, int field) {
  const std::string text = message.Bytes(field).value_or("");
  const std::size_t exponent = text.find_first_of("eE");
  // The parser's arithmetic overflows on a long exponent.
  if (exponent != std::string::npos && text.size() - exponent > 4) return std::nullopt;
  arrow::Decimal256 value;
  std::int32_t digits = 0;
  std::int32_t scale = 0;
  if (!arrow::Decimal256::FromString(text, &value, &digits, &scale).ok() || scale < 0 ||
      scale > kLargestScale || digits - scale > kLargestScale) {
    return std::nullopt;
  }
  return value.IncreaseScaleBy(kLargestScale - scale);
}

void MergeDecimalBounds(const Message& a, const Message& b, Message& out) {
  const auto low_a = DecimalBound(a, kMinimum);
  const auto low_b = DecimalBound(b, kMinimum);
  const auto high_a = DecimalBound(a, kMaximum);
  const auto high_b = DecimalBound(b, kMaximum);
  if (!low_a || !low_b || !high_a || !high_b) return;
  out.SetBytes(kMinimum, *(*low_b < *low_a ? b : a).Bytes(kMinimum));
  out.SetBytes(kMaximum, *(*high_a < *high_b ? b : a).Bytes(kMaximum));
}

std::uint64_t TrueCount(const Message& booleans) {
  const std::vector<std::uint64_t> counts = booleans.Packed(kTrueCount);
  return counts.empty() ? 0 : counts.front();
}

// Both have values.
Message MergeKind(int kind, const Message& a, const Message& b) {
  Message out;
  switch (kind) {
    case kIntegers:
      MergeSignedBounds(a, b, kMinimum, kMaximum, out);
      MergeSignedSum(a, b, kSum, out);
      break;
    case kDoubles:
      MergeDoubles(a, b, out);
      break;
    case kStrings:
      MergeStringBounds(a, b, out);
      MergeSignedSum(a, b, kSum, out);
      break;
    case kBooleans:
      out.SetPacked(kTrueCount, {TrueCount(a) + TrueCount(b)});
      break;
    case kDecimals:
      MergeDecimalBounds(a, b, out);
      break;
    case kDates:
      MergeSignedBounds(a, b, kMinimum, kMaximum, out);
      break;
    case kBinaries:
      MergeSignedSum(a, b, kBinarySum, out);
      break;
    case kTimes:
      // Old writers use the first pair. Without nanoseconds, bounds cover their whole milliseconds.
      MergeSignedBounds(a, b, kMinimum, kMaximum, out);
      MergeSignedBounds(a, b, kMinimumMillis, kMaximumMillis, out);
      break;
    case kCollections:
      if (!a.Integer(kMinimum) || !b.Integer(kMinimum)) break;
      out.SetInteger(kMinimum, std::min(*a.Integer(kMinimum), *b.Integer(kMinimum)));
      out.SetInteger(kMaximum,
                     std::max(a.Integer(kMaximum).value_or(0), b.Integer(kMaximum).value_or(0)));
      out.SetInteger(kSum, a.Integer(kSum).value_or(0) + b.Integer(kSum).value_or(0));
  }
  return out;
}

// Java takes a message without bounds for one of NULLs and skips its rows, but not an absent one.
bool LacksBounds(int kind, const Message& merged) {
  if (kind == kBooleans || kind == kBinaries || kind == kCollections) return false;
  return !merged.Has(kMinimum) && !(kind == kTimes && merged.Has(kMinimumMillis));
}

std::string ShortLowerBound(std::string_view text) {
  if (text.size() <= kLongestBound) return std::string(text);
  std::size_t size = kLongestBound;
  while (size > 0 && ContinuesCharacter(text[size])) --size;
  return std::string(text.substr(0, size));
}

// A prefix that ends in the next character, where only its last byte has to change for that.
std::string ShortUpperBound(std::string_view text) {
  if (text.size() <= kLongestBound) return std::string(text);
  for (std::size_t size = kLongestBound; size > 0; --size) {
    const char last = text[size - 1];
    if (ContinuesCharacter(text[size]) || last == '\x7f' || last == '\xbf') continue;
    std::string bound(text.substr(0, size));
    ++bound.back();
    return bound;
  }
  return std::string(text);
}

}  // namespace

void CheckOrcStatistics(const ProtoMessage& statistics) {
  for (const int kind : kKinds) {
    for (const std::string_view bytes : statistics.AllBytes(kind)) {
      const Message within(bytes);
      if (kind == kBooleans) TrueCount(within);
    }
  }
}

ProtoMessage MergeOrcStatistics(const ProtoMessage& first, const ProtoMessage& second) {
  const std::uint64_t first_values = first.Integer(kValues).value_or(0);
  const std::uint64_t second_values = second.Integer(kValues).value_or(0);
  const Message& with_values = first_values > 0 ? first : second;
  Message merged;
  merged.SetInteger(kValues, first_values + second_values);
  merged.SetInteger(kHasNull,
                    first.Integer(kHasNull).value_or(1) | second.Integer(kHasNull).value_or(1));
  for (const int kind : kKinds) {
    if (!with_values.Has(kind)) continue;
    if (first_values == 0 || second_values == 0) {
      merged.SetChild(kind, with_values.Child(kind));
    } else if (second.Has(kind)) {
      const Message within = MergeKind(kind, first.Child(kind), second.Child(kind));
      if (!LacksBounds(kind, within)) merged.SetChild(kind, within);
    }
  }
  return merged;
}

void AddOrcStatistics(const std::vector<ProtoMessage>& more, std::vector<ProtoMessage>& total) {
  if (total.empty()) {
    total = more;
    return;
  }
  for (std::size_t i = 0; i < total.size(); ++i)
    total[i] = MergeOrcStatistics(total[i], more.at(i));
}

ProtoMessage OrcStatisticsOfPart(const ProtoMessage& whole, const OrcCounts& part) {
  Message statistics;
  statistics.SetInteger(kValues, part.values);
  // Some writers count the NULLs of the struct that a column is in.
  statistics.SetInteger(kHasNull, part.has_null ? 1 : whole.Integer(kHasNull).value_or(1));
  for (const int kind : kKinds) {
    if (!whole.Has(kind)) continue;
    Message within = whole.Child(kind);
    if (kind == kBooleans) {
      within.SetPacked(kTrueCount, {part.trues});
    } else if (kind == kBinaries) {
      within.Erase(kBinarySum);
    } else if (kind != kTimes && std::isfinite(within.Double(kSum).value_or(0))) {
      // A sum that is not finite stays, as the sign that there may be a NaN.
      within.Erase(kSum);
    }
    statistics.SetChild(kind, within);
  }
  return statistics;
}

void NarrowOrcIntegers(std::int64_t least, std::int64_t greatest, ProtoMessage& statistics) {
  for (const int kind : {kIntegers, kDates}) {
    Message within = statistics.Child(kind);
    if (!within.Has(kMinimum)) continue;
    within.SetSigned(kMinimum, least);
    within.SetSigned(kMaximum, greatest);
    statistics.SetChild(kind, within);
  }
}

void NarrowOrcReals(double least, double greatest, ProtoMessage& statistics) {
  Message within = statistics.Child(kDoubles);
  if (!within.Has(kMinimum)) return;
  // Java tells the two zeros apart.
  within.SetDouble(kMinimum, least == 0 ? -0.0 : least);
  within.SetDouble(kMaximum, greatest == 0 ? 0.0 : greatest);
  statistics.SetChild(kDoubles, within);
}

void NarrowOrcTexts(std::string_view least, std::string_view greatest, ProtoMessage& statistics) {
  if (!statistics.Has(kStrings)) return;
  Message within;
  within.SetBytes(kMinimum, ShortLowerBound(least));
  within.SetBytes(kMaximum, ShortUpperBound(greatest));
  statistics.SetChild(kStrings, within);
}

void NarrowOrcTimes(std::int64_t least, std::int64_t greatest, ProtoMessage& statistics) {
  const Message wide = statistics.Child(kTimes);
  if (!wide.Signed(kMinimumMillis) || !wide.Signed(kMaximumMillis)) return;
  Message within;
  MergeSignedBounds(wide, wide, kMinimum, kMaximum, within);
  within.SetSigned(kMinimumMillis, std::max(least, *wide.Signed(kMinimumMillis)));
  within.SetSigned(kMaximumMillis, std::min(greatest, *wide.Signed(kMaximumMillis)));
  // Otherwise its writer counted in another way.
  if (within.Signed(kMinimumMillis) <= within.Signed(kMaximumMillis))
    statistics.SetChild(kTimes, within);
}

ProtoMessage AsStringStatistics(ProtoMessage binary, std::string_view least,
                                std::string_view greatest) {
  Message strings;
  if (binary.Integer(kValues).value_or(0) > 0) {
    strings.SetBytes(kMinimum, ShortLowerBound(least));
    strings.SetBytes(kMaximum, ShortUpperBound(greatest));
    if (const auto sum = binary.Child(kBinaries).Signed(kBinarySum)) strings.SetSigned(kSum, *sum);
  }
  binary.Erase(kBinaries);
  binary.SetChild(kStrings, strings);
  return binary;
}

// Bounds are never left out: old readers take a column without them for one of NULLs.
ProtoMessage WithSafeBounds(ProtoMessage statistics) {
  if (Message strings = statistics.Child(kStrings); strings.Bytes(kMinimum)) {
    strings.SetBytes(kMinimum, ShortLowerBound(*strings.Bytes(kMinimum)));
    strings.SetBytes(kMaximum, ShortUpperBound(strings.Bytes(kMaximum).value()));
    statistics.SetChild(kStrings, strings);
  }
  if (Message times = statistics.Child(kTimes); times.Signed(kMinimumMillis)) {
    // Enough for a zone that has since crossed the date line.
    constexpr std::int64_t kMargin = 2 * kMillisPerDay;
    const std::int64_t minimum = *times.Signed(kMinimumMillis);
    const std::int64_t maximum = times.Signed(kMaximumMillis).value();
    if (minimum < 0) times.SetSigned(kMinimumMillis, minimum - kMargin);
    if (maximum < 0) times.SetSigned(kMaximumMillis, maximum + kMargin);
    statistics.SetChild(kTimes, times);
  }
  return statistics;
}

}  // namespace skep
