#include "skep/schema/buckets.h"

#include <algorithm>

#include <fmt/format.h>

#include "skep/base/text.h"

namespace skep {
namespace {

std::string_view LeadingDigits(std::string_view text) {
  return text.substr(0, text.find_first_not_of("0123456789"));
}

// The last that stand between an underscore and a dot, or the end.
std::string_view SparkBucketDigits(std::string_view name) {
  for (std::size_t i = name.size(); i-- > 0;) {
    if (name[i] != '_') continue;
    const std::string_view digits = LeadingDigits(name.substr(i + 1));
    const std::string_view rest = name.substr(i + 1 + digits.size());
    if (!digits.empty() && (rest.empty() || rest.starts_with('.'))) return digits;
  }
  return {};
}

}  // namespace

std::string_view HiveBucketDigits(std::string_view name) {
  const std::string_view digits = LeadingDigits(name);
  name.remove_prefix(digits.size());
  return name.starts_with('_') && !LeadingDigits(name.substr(1)).empty() ? digits : "";
}

Bucketing Bucketing::Of(const TableDefinition& table) {
  if (!IsSparkSource(table)) return {.count = table.buckets, .order = table.sort_columns};
  const auto property = [&](const std::string& key) {
    const auto found = table.properties.find("spark.sql.sources.schema." + key);
    return found != table.properties.end() ? found->second : "";
  };
  const std::int64_t count = ParseInteger(property("numBuckets")).value_or(0);
  if (count <= 0 || count > INT32_MAX) return {};
  Bucketing buckets{.count = static_cast<int>(count), .is_sparks = true};
  for (std::string name;
       !(name = property(fmt::format("sortCol.{}", buckets.order.size()))).empty();)
    buckets.order.push_back({.name = ToLower(name)});
  return buckets;
}

std::optional<int> Bucketing::BucketOf(std::string_view name) const {
  const auto bucket = ParseInteger(is_sparks ? SparkBucketDigits(name) : HiveBucketDigits(name));
  if (!bucket || *bucket >= count) return std::nullopt;
  return static_cast<int>(*bucket);
}

std::string Bucketing::SuccessorName(std::string_view former, std::string_view unique,
                                     std::string_view extension) const {
  const int bucket = BucketOf(former).value_or(0);
  const std::size_t width = is_sparks ? 6 : HiveBucketDigits(former).size();
  return fmt::format("{:0{}}_0_{}_{:05}{}", bucket, width, unique, bucket, extension);
}

}  // namespace skep
