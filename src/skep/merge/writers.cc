#include "skep/merge/writers.h"

#include <array>
#include <optional>

#include "skep/base/text.h"

namespace skep {
namespace {

using Version = std::array<std::int64_t, 3>;

// Three numbers, before any space. Vendors' builds have more, and backports of their own.
std::optional<Version> ParseVersion(std::string_view text) {
  const auto numbers = Split(text.substr(0, text.find(' ')), '.');
  Version version{};
  for (std::size_t i = 0; i < version.size(); ++i) {
    const auto number = numbers.size() == version.size() ? ParseInteger(numbers[i]) : std::nullopt;
    if (!number) return std::nullopt;
    version[i] = *number;
  }
  return version;
}

bool IsFromUpTo(std::string_view text, Version first, Version end) {
  const auto version = ParseVersion(text);
  return version && *version >= first && *version < end;
}

}  // namespace

std::string ClassOfParquetWriter(std::string_view created_by, bool has_int96) {
  const auto is = [&](std::string_view name, Version first, Version end) {
    return created_by.starts_with(name) && IsFromUpTo(created_by.substr(name.size()), first, end);
  };
  // Before 1.8 its statistics of text are corrupt, and before 1.10 only signed ones hold.
  constexpr std::string_view kJava = "parquet-mr version ";
  if (is(kJava, {1, 8}, {1, 10})) return "parquet-mr 1.8 or 1.9";
  const bool is_java = is(kJava, {1, 10}, {1, 18});
  if (!is_java && !is("parquet-cpp-arrow version ", {4}, {26}) &&
      !is("DuckDB version v", {1}, {1, 6}) && !is("skep version ", {1}, {2}))
    return std::string(created_by);
  if (!has_int96) return "parquet-mr from 1.10, Arrow, DuckDB or skep";
  return is_java ? "parquet-mr from 1.10" : "Arrow, or another whose times Hive does not shift";
}

std::string ClassOfOrcSoftware(bool is_cpp, std::string_view version) {
  // Readers ignore the Bloom filters of the C++ library up to 1.7.0.
  const bool is_known = is_cpp ? IsFromUpTo(version, {1, 7, 1}, {2, 4})
                               : version.empty() || IsFromUpTo(version, {1}, {2, 4});
  return is_known ? "ORC up to 2.3" : std::string(version);
}

std::string ClassOfSparkVersion(std::string_view version) {
  if (IsFromUpTo(version, {2}, {3})) return "2.x";
  if (IsFromUpTo(version, {3}, {3, 1})) return "3.0";
  return IsFromUpTo(version, {3, 1}, {4, 2}) ? "3.1 to 4.1" : std::string(version);
}

}  // namespace skep
