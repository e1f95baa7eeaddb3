#include "skep/format/orc/statistics.h"

#include <algorithm>
#include <functional>

#include <arrow/util/decimal.h>

#include "skep/format/orc/stored_time.h"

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

// The fields of the messages within it.
constexpr int kMinimum = 1;
constexpr int kMaximum = 2;
constexpr int kSum = 3;
constexpr int kTrueCount = 1;
constexpr int kBinarySum = 1;
constexpr int kMinimumMillis = 3;
constexpr int kMaximumMillis = 4;

constexpr std::int64_t kMillisPerDay = kMicrosPerDay / 1000;
constexpr std::size_t kLongestBound = 1024;
constexpr int kLargestScale = 38;

using Message = ProtoMessage;

void MergeSignedBounds(const Message& a, const Message& b, int minimum, int maximum, Message& out) {
  out.SetSigned(minimum, std::min(a.Signed(minimum).value(), b.Signed(minimum).value()));
  out.SetSigned(maximum, std::max(a.Signed(maximum).value(), b.Signed(maximum).value()));
}

// A sum that overflowed is absent.
void MergeSignedSum(const Message& a, const Message& b, int field, Message& out) {
  std::int64_t sum = 0;
  if (a.Signed(field) && b.Signed(field) &&
      !__builtin_add_overflow(*a.Signed(field), *b.Signed(field), &sum)) {
    out.SetSigned(field, sum);
  }
}

template <typename Key>
void MergeTextBounds(const Message& a, const Message& b, const Key& key, Message& out) {
  out.SetBytes(kMinimum,
               std::ranges::min(a.Bytes(kMinimum).value(), b.Bytes(kMinimum).value(), {}, key));
  out.SetBytes(kMaximum,
               std::ranges::max(a.Bytes(kMaximum).value(), b.Bytes(kMaximum).value(), {}, key));
}

arrow::Decimal256 DecimalValue(const std::string& text) {
  arrow::Decimal256 value;
  std::int32_t scale = 0;
  Check(arrow::Decimal256::FromString(text, &value, nullptr, &scale).ok(), "bounds are decimals");
  return value.IncreaseScaleBy(kLargestScale - scale);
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
      // A NaN shows in the sum, and readers then ignore the bounds.
      out.SetDouble(kMinimum, std::min(a.Double(kMinimum).value(), b.Double(kMinimum).value()));
      out.SetDouble(kMaximum, std::max(a.Double(kMaximum).value(), b.Double(kMaximum).value()));
      out.SetDouble(kSum, a.Double(kSum).value() + b.Double(kSum).value());
      break;
    case kStrings:
      MergeTextBounds(a, b, std::identity(), out);
      MergeSignedSum(a, b, kSum, out);
      break;
    case kBooleans:
      out.SetPacked(kTrueCount, {a.Packed(kTrueCount).at(0) + b.Packed(kTrueCount).at(0)});
      break;
    case kDecimals:
      MergeTextBounds(a, b, DecimalValue, out);
      break;
    case kDates:
      MergeSignedBounds(a, b, kMinimum, kMaximum, out);
      break;
    case kBinaries:
      MergeSignedSum(a, b, kBinarySum, out);
      break;
    case kTimes:
      // Without their nanoseconds, the bounds cover their whole milliseconds.
      MergeSignedBounds(a, b, kMinimumMillis, kMaximumMillis, out);
      break;
    case kCollections:
      if (!a.Integer(kMinimum) || !b.Integer(kMinimum)) break;
      out.SetInteger(kMinimum, std::min(*a.Integer(kMinimum), *b.Integer(kMinimum)));
      out.SetInteger(kMaximum, std::max(a.Integer(kMaximum).value(), b.Integer(kMaximum).value()));
      out.SetInteger(kSum, a.Integer(kSum).value_or(0) + b.Integer(kSum).value_or(0));
  }
  return out;
}

bool ContinuesCharacter(char byte) { return (static_cast<unsigned char>(byte) & 0xC0U) == 0x80U; }

std::string ShortLowerBound(std::string text) {
  if (text.size() <= kLongestBound) return text;
  std::size_t size = kLongestBound;
  while (size > 0 && ContinuesCharacter(text[size])) --size;
  return text.substr(0, size);
}

// A prefix that ends in the next character, where only its last byte has to change for that.
std::string ShortUpperBound(std::string text) {
  if (text.size() <= kLongestBound) return text;
  for (std::size_t size = kLongestBound; size > 0; --size) {
    const char last = text[size - 1];
    if (ContinuesCharacter(text[size]) || last == '\x7f' || last == '\xbf') continue;
    ++text[size - 1];
    return text.substr(0, size);
  }
  return text;
}

}  // namespace

ProtoMessage MergeOrcStatistics(const ProtoMessage& first, const ProtoMessage& second) {
  const std::uint64_t first_values = first.Integer(kValues).value_or(0);
  const std::uint64_t second_values = second.Integer(kValues).value_or(0);
  Message merged = first_values > 0 ? first : second;
  merged.SetInteger(kValues, first_values + second_values);
  merged.SetInteger(kHasNull,
                    first.Integer(kHasNull).value_or(1) | second.Integer(kHasNull).value_or(1));
  if (first_values == 0 || second_values == 0) return merged;
  for (const int kind : {kIntegers, kDoubles, kStrings, kBooleans, kDecimals, kDates, kBinaries,
                         kTimes, kCollections}) {
    if (first.Bytes(kind))
      merged.SetChild(kind, MergeKind(kind, first.Child(kind), second.Child(kind)));
  }
  return merged;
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
