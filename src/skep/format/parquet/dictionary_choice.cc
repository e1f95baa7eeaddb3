#include "skep/format/parquet/dictionary_choice.h"

#include <algorithm>
#include <cmath>
#include <vector>

namespace skep {
namespace {

// The share of its PLAIN size below which a column is worth a dictionary.
constexpr double kDictionaryPays = 0.6;

// The number of distinct values in `scale` times as many as the sample has, by Chao's estimator:
// values seen once, against those seen twice, tell how many were not seen at all.
double ExpectedDistinct(std::span<const std::uint32_t> sample, std::size_t distinct, double scale) {
  std::vector<int> counts(distinct);
  for (const std::uint32_t index : sample) ++counts[index];
  const auto once = static_cast<double>(std::ranges::count(counts, 1));
  const auto twice = static_cast<double>(std::ranges::count(counts, 2));
  const double unseen = (once * once / (2 * (twice + 1))) + 1;
  return static_cast<double>(distinct) - (unseen * std::expm1(-(scale - 1) * once / unseen));
}

}  // namespace

bool IsWorthDictionary(const DictionarySample& sample) {
  const double entries = ExpectedDistinct(sample.indices, sample.entries, sample.scale);
  const double entry_bytes =
      entries * static_cast<double>(sample.entry_bytes) / static_cast<double>(sample.entries);
  const double index_bytes =
      static_cast<double>(sample.indices.size()) * sample.scale * std::log2(entries + 1) / 8;
  const double plain_bytes = sample.scale * static_cast<double>(sample.value_bytes);
  return entry_bytes <= kDictionaryBytes &&
         entry_bytes + index_bytes < kDictionaryPays * plain_bytes;
}

}  // namespace skep
