#pragma once

#include <algorithm>
#include <bit>
#include <cmath>
#include <concepts>
#include <cstddef>
#include <cstdint>
#include <cstring>
#include <optional>
#include <span>
#include <string>
#include <string_view>

#include <arrow/array/data.h>
#include <arrow/util/bit_util.h>

#include "skep/format/parquet/shredder.h"
#include "skep/format/stored_values.h"
#include "skep/rows/column/short_bytes.h"
#include "skep/schema/time.h"

// One class for each physical type, which knows how Arrow holds it and how PLAIN spells it:
//
//   Load(run, out)      copies the run's values
//   Bytes(values)       their size in PLAIN
//   Put(values, out)    writes them in PLAIN
//   Bound(value, high)  spells a minimum or maximum for the statistics, if readers can use it
namespace skep::plain {

template <typename T>
const T* BufferAt(const ValueRun& run, int buffer) {
  return run.array->GetValues<T>(buffer, run.begin);
}

struct Booleans {
  using Value = std::uint8_t;

  static void Load(const ValueRun& run, Value* out) {
    const std::uint8_t* bits = run.array->buffers[1]->data();
    for (std::int64_t i = 0; i < run.count; ++i) {
      out[i] = static_cast<Value>(arrow::bit_util::GetBit(bits, run.begin + i));
    }
  }
  static std::size_t Bytes(std::span<const Value> values) { return (values.size() + 7) / 8; }
  static void Put(std::span<const Value> values, char* out) {
    std::memset(out, 0, Bytes(values));
    for (std::size_t i = 0; i < values.size(); ++i) {
      out[i / 8] = static_cast<char>(out[i / 8] | (values[i] << (i % 8)));
    }
  }
  static std::optional<std::string> Bound(Value value, bool /*high*/) {
    return std::string(1, static_cast<char>(value));
  }
};

template <typename InArrow, typename InParquet = InArrow>
struct Numbers {
  using Value = InParquet;

  static void Load(const ValueRun& run, Value* out) {
    std::copy_n(BufferAt<InArrow>(run, 1), run.count, out);
  }
  static std::size_t Bytes(std::span<const Value> values) { return values.size_bytes(); }
  static void Put(std::span<const Value> values, char* out) {
    if (!values.empty()) std::memcpy(out, values.data(), values.size_bytes());
  }
  static std::optional<std::string> Bound(Value value, bool high) {
    if constexpr (std::floating_point<Value>) {
      if (std::isnan(value)) return std::nullopt;
      if (value == 0) value = high ? Value{0} : -Value{0};  // The bounds must cover both zeros.
    }
    std::string bound(sizeof value, '\0');
    std::memcpy(bound.data(), &value, sizeof value);
    return bound;
  }
};

struct Dates : Numbers<std::int32_t> {
  bool is_julian = false;

  void Load(const ValueRun& run, Value* out) const {
    Numbers::Load(run, out);
    if (!is_julian) return;
    for (Value& day : std::span(out, run.count)) day = static_cast<Value>(ToHybridDay(day));
  }
};

// INT96: nanoseconds of the day, then the Julian day number.
struct Timestamps {
  using Value = std::int64_t;  // Microseconds.
  static constexpr std::size_t kWidth = 12;
  ColumnClock clock;

  void Load(const ValueRun& run, Value* out) const {
    Numbers<Value>::Load(run, out);
    if (clock.is_plain()) return;
    for (Value& time : std::span(out, run.count)) time = clock.Store(time);
  }
  static std::size_t Bytes(std::span<const Value> values) { return values.size() * kWidth; }
  static void Put(std::span<const Value> values, char* out) {
    constexpr std::int64_t kMicrosPerDay = 86'400'000'000;
    constexpr std::int64_t kJulianDayOfEpoch = 2'440'588;
    for (const Value micros : values) {
      const std::int64_t days = (micros / kMicrosPerDay) - (micros % kMicrosPerDay < 0 ? 1 : 0);
      const std::int64_t nanos = (micros - (days * kMicrosPerDay)) * 1000;
      const auto day = static_cast<std::int32_t>(days + kJulianDayOfEpoch);
      std::memcpy(out, &nanos, sizeof nanos);
      std::memcpy(out + sizeof nanos, &day, sizeof day);
      out += kWidth;
    }
  }
  // Readers do not agree on an order for INT96.
  static std::optional<std::string> Bound(Value /*value*/, bool /*high*/) { return std::nullopt; }
};

// Times as INT64, in the unit of a table's other files. They have passed CheckStoredValues.
struct Ticks : Numbers<std::int64_t> {
  std::int64_t per_second = kMicrosPerSecond;
  ColumnClock clock;

  void Load(const ValueRun& run, Value* out) const {
    Numbers::Load(run, out);
    for (Value& time : std::span(out, run.count)) {
      time = clock.Store(time);
      if (per_second < kMicrosPerSecond) time = FloorDivide(time, 1000);
      if (per_second > kMicrosPerSecond) time *= 1000;
    }
  }
};

// Big-endian two's complement, in `width` bytes.
struct Decimals {
  using Value = __int128;
  std::size_t width = 0;

  static void Load(const ValueRun& run, Value* out) {
    // Arrow aligns its buffers to 8 bytes only.
    std::memcpy(out, run.array->buffers[1]->data() + (run.begin * sizeof(Value)),
                run.count * sizeof(Value));
  }
  std::size_t Bytes(std::span<const Value> values) const { return values.size() * width; }
  void Put(std::span<const Value> values, char* out) const {
    for (Value value : values) {
      for (std::size_t i = width; i-- > 0; value >>= 8) out[i] = static_cast<char>(value);
      out += width;
    }
  }
  std::optional<std::string> Bound(Value value, bool /*high*/) const {
    std::string bound(width, '\0');
    Put({&value, 1}, bound.data());
    return bound;
  }
};

struct Strings {
  using Value = std::string_view;
  static constexpr std::size_t kLongestBound = 2048;

  static void Load(const ValueRun& run, Value* out) {
    const auto* offsets = BufferAt<std::int32_t>(run, 1);
    const char* text = run.array->GetValues<char>(2, 0);
    // A partition's runs can be a few rows each, all over memory.
    __builtin_prefetch(text + offsets[0]);
    for (std::int64_t i = 0; i < run.count; ++i) {
      out[i] = Value(text + offsets[i], offsets[i + 1] - offsets[i]);
    }
  }
  static std::size_t Bytes(std::span<const Value> values) {
    std::size_t bytes = values.size() * sizeof(std::uint32_t);
    for (const Value value : values) bytes += value.size();
    return bytes;
  }
  static void Put(std::span<const Value> values, char* out) {
    for (const Value value : values) {
      const auto length = static_cast<std::uint32_t>(value.size());
      std::memcpy(out, &length, sizeof length);
      CopyBytes(value, out + sizeof length);
      out += sizeof length + length;
    }
  }
  static std::optional<std::string> Bound(Value value, bool /*high*/) {
    if (value.size() > kLongestBound) return std::nullopt;
    return std::string(value);
  }
};

// They have passed CheckStoredValues.
struct Uuids : Strings {
  static std::size_t Bytes(std::span<const Value> values) { return values.size() * kUuidBytes; }
  static void Put(std::span<const Value> values, char* out) {
    for (const Value value : values) out = std::ranges::copy(value, out).out;
  }
};

template <typename Value>
bool Less(Value a, Value b) {
  return a < b;
}

// Most strings differ in their first eight bytes, which saves a call.
inline bool Less(std::string_view a, std::string_view b) {
  std::uint64_t head_a = 0;
  std::uint64_t head_b = 0;
  if (a.size() >= sizeof head_a && b.size() >= sizeof head_b) {
    std::memcpy(&head_a, a.data(), sizeof head_a);
    std::memcpy(&head_b, b.data(), sizeof head_b);
  }
  return head_a == head_b ? a < b : std::byteswap(head_a) < std::byteswap(head_b);
}

// The least and the greatest value seen. After a NaN the greatest is NaN, which has no Bound.
template <typename Value>
struct Range {
  bool empty = true;
  Value least{};
  Value greatest{};

  void Include(std::span<const Value> values) {
    if (values.empty()) return;
    Value low = empty ? values[0] : least;
    Value high = empty ? values[0] : greatest;
    for (const Value value : values) {
      if (Less(value, low)) low = value;
      if (Less(high, value)) high = value;
      if constexpr (std::floating_point<Value>) {
        if (std::isnan(value)) high = value;
      }
    }
    *this = {.empty = false, .least = low, .greatest = high};
  }
};

}  // namespace skep::plain
