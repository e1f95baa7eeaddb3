#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "skep/base/result.h"
#include "skep/query/functions/times/calendar.h"
#include "skep/schema/time.h"

namespace skep::query {

// A pattern such as "yyyy-MM-dd HH:mm", exactly as Spark takes it. TimePattern, which reads input
// files, is kinder to the text and stricter with the pattern.
class JavaPattern {
 public:
  enum class Use : std::uint8_t { kPrinting, kParsing };

  // Refuses what Spark refuses, and the rare letters F, g, O, v, V and z.
  static Result<JavaPattern> Compile(std::string_view pattern, Use use);

  // Adds to `text`. For a DATE, give a WallTime of its days.
  void Print(WallTime wall, int offset_seconds, std::string& text) const;
  void Print(std::int64_t instant, const TimeZone& zone, std::string& text) const;

  struct Reading {
    // `zone` is for a text without an offset. None if a TIMESTAMP cannot hold it.
    std::optional<std::int64_t> Instant(const TimeZone& zone) const {
      return offset_seconds ? wall.InstantAtOffset(*offset_seconds) : wall.InstantIn(zone);
    }

    WallTime wall;
    std::optional<int> offset_seconds;
  };
  // None if the whole text does not have the pattern's form, or there is no such time.
  std::optional<Reading> Parse(std::string_view text) const;
  // Whether every Reading has an offset.
  bool requires_offset() const;

  struct Item {
    char letter = 0;  // 0 for literal text. Also [ and ], around what is optional.
    std::size_t count = 0;
    std::string literal;
    // Of a number: how many digits it has, and how many it leaves to the numbers that follow it.
    std::size_t fewest = 0;
    std::size_t most = 0;
    std::size_t reserved = 0;
  };

 private:
  std::vector<Item> items_;
  bool has_era_ = false;
};

}  // namespace skep::query
