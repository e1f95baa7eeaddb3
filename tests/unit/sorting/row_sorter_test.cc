#include "skep/merge/sort/row_sorter.h"

#include <algorithm>
#include <limits>
#include <random>
#include <ranges>
#include <string>
#include <utility>
#include <vector>

#include <gtest/gtest.h>

#include "support/results.h"

namespace skep::sorting {
namespace {

using KeyedRows = std::vector<std::pair<std::string, std::string>>;

template <typename Add>
std::string KeyOf(const Add& add, bool descending = false) {
  KeyWriter key;
  key.AddColumn(descending, [&] { add(key); });
  return std::string(key.key());
}

// Few keys, some with a long start in common, so that many are equal or differ late.
KeyedRows RandomRows(int count) {
  std::mt19937 random(1);
  KeyedRows rows;
  for (int i = 0; i < count; ++i) {
    std::string text(random() % 3 * 15, 'x');
    for (auto more = random() % 5; more > 0; --more) text += static_cast<char>(random() % 3 * 127);
    rows.emplace_back(KeyOf([&](KeyWriter& key) { key.Bytes(text); }), std::to_string(i));
  }
  return rows;
}

class SorterWithMemory : public testing::TestWithParam<std::int64_t> {};

TEST_P(SorterWithMemory, GivesAStableSortWhateverTheOrderOfArrival) {
  constexpr std::size_t kBlocks = 100;
  constexpr std::size_t kBlockRows = 300;
  KeyedRows rows = RandomRows(kBlocks * kBlockRows);
  ThreadPool pool(2);
  RowSorter sorter(GetParam(), pool);
  ASSERT_OK(ParallelFor(kBlocks, 3, [&](std::size_t turn) {
    const std::size_t number = turn * 37 % kBlocks;
    RowBlock block;
    for (const auto& [key, body] : std::span(rows).subspan(number * kBlockRows, kBlockRows))
      block.Add(key, body);
    return sorter.Add(number, std::move(block));
  }));
  std::vector<std::string> sorted;
  for (bool has_more = true; has_more;) {
    const SortedRows part = Must(sorter.Next(777, kMiB));
    EXPECT_LE(part.rows.size(), 777);
    for (const Row& row : part.rows) sorted.emplace_back(row.body());
    has_more = !part.rows.empty();
  }
  std::ranges::stable_sort(rows, {}, &KeyedRows::value_type::first);
  EXPECT_TRUE(std::ranges::equal(sorted, std::views::values(rows)));
}

INSTANTIATE_TEST_SUITE_P(Sizes, SorterWithMemory, testing::Values(16 * kKiB, 512 * kKiB, kGiB));

template <typename T, typename Add>
void ExpectAscending(const std::vector<T>& values, const Add& add) {
  for (const bool descending : {false, true}) {
    std::string before = KeyOf([](KeyWriter& key) { key.Null(); }, descending);
    for (const T& value : values) {
      const std::string next = KeyOf([&](KeyWriter& key) { (key.*add)(value); }, descending);
      EXPECT_TRUE(descending ? next < before : before < next) << &value - values.data();
      EXPECT_FALSE(next.starts_with(before) || before.starts_with(next));
      before = next;
    }
  }
}

TEST(KeyWriter, KeysCompareAsTheirValuesDo) {
  using std::string_literals::operator""s;
  using Real = std::numeric_limits<double>;
  constexpr __int128 kWide = static_cast<__int128>(1) << 64;
  ExpectAscending<std::int64_t>({INT64_MIN, -1, 0, 255, 256, INT64_MAX}, &KeyWriter::Signed);
  ExpectAscending<__int128>({-kWide - 1, -kWide, -1, 0, kWide - 1, kWide}, &KeyWriter::Wide);
  ExpectAscending<double>({-Real::infinity(), -2, -1, 0, 0.5, Real::infinity(), -Real::quiet_NaN()},
                          &KeyWriter::Real);
  ExpectAscending<std::string>({"", "\0"s, "\0\0"s, "\0\xff"s, "\1", "a", "a\0"s, "ab", "\xff"},
                               &KeyWriter::Bytes);
}

}  // namespace
}  // namespace skep::sorting
