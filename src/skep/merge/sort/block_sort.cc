#include "skep/merge/sort/block_sort.h"

#include <algorithm>
#include <bit>

#include <boost/sort/pdqsort/pdqsort.hpp>

#include "skep/base/shared_work.h"

// Rows are sorted by eight bytes of their keys, and those that tie by the next eight. So a
// comparison never waits for a row to come from memory.
namespace skep::sorting {
namespace {

using Places = std::span<RowPlace>;

constexpr std::size_t kWordBytes = sizeof(std::uint64_t);

struct ByWordAndPlace {
  bool operator()(const RowPlace& a, const RowPlace& b) const {
    using Both = unsigned __int128;
    return ((Both{a.word} << 64) | a.place) < ((Both{b.word} << 64) | b.place);
  }
};

std::uint64_t WordAt(std::string_view key, std::size_t depth) {
  std::uint64_t word = 0;
  if (depth + kWordBytes <= key.size()) {
    std::memcpy(&word, &key[depth], kWordBytes);
  } else if (depth < key.size()) {
    std::memcpy(&word, &key[depth], key.size() - depth);
  }
  return std::byteswap(word);
}

// `places` are in order as far as the word at `depth`.
void SortTies(std::span<const RowBlock> blocks, Places places, std::size_t depth) {
  std::vector<std::pair<Places, std::size_t>> open = {{places, depth}};
  while (!open.empty()) {
    auto& [rest, compared] = open.back();
    std::size_t count = 1;
    while (count < rest.size() && rest[count].word == rest.front().word) ++count;
    const Places tied = rest.first(count);
    const std::size_t next = compared + kWordBytes;
    rest = rest.subspan(count);
    if (rest.empty()) open.pop_back();
    if (count == 1 || tied.front().In(blocks).key().size() <= next) continue;
    for (RowPlace& each : tied) each.word = WordAt(each.In(blocks).key(), next);
    boost::sort::pdqsort_branchless(tied.begin(), tied.end(), ByWordAndPlace());
    open.emplace_back(tied, next);
  }
}

std::size_t BytesThatAllKeysShare(std::span<const RowBlock> blocks) {
  std::string_view shared = Row{blocks.front().bytes.data()}.key();
  for (const RowBlock& block : blocks) {
    if (shared.empty()) break;
    block.ForEach(
        [&](Row row) { shared = {shared.begin(), std::ranges::mismatch(shared, row.key()).in1}; });
  }
  return shared.size();
}

// Into at least `count` parts, each with none but greater rows after it.
Result<std::vector<Places>> Divide(Places all, std::size_t count, ThreadPool& pool) {
  std::vector<Places> parts = {all};
  while (parts.size() < count) {
    std::vector<Places> halves(2 * parts.size());
    SKEP_TRY(ShareWork(pool, parts.size(), [&](std::size_t i) -> Result<void> {
      const std::size_t half = parts[i].size() / 2;
      std::ranges::nth_element(parts[i], parts[i].begin() + half, ByWordAndPlace());
      halves[2 * i] = parts[i].first(half);
      halves[(2 * i) + 1] = parts[i].subspan(half);
      return {};
    }));
    parts = std::move(halves);
  }
  return parts;
}

}  // namespace

Result<std::vector<RowPlace>> SortBlocks(std::span<const RowBlock> blocks, ThreadPool& pool) {
  constexpr std::size_t kLeastRowsInPart = 50'000;
  std::vector<RowPlace> all;
  if (blocks.empty()) return all;
  std::size_t rows = 0;
  for (const RowBlock& block : blocks) rows += block.rows;
  all.reserve(rows);
  const std::size_t depth = BytesThatAllKeysShare(blocks);
  for (std::uint64_t i = 0; i < blocks.size(); ++i) {
    blocks[i].ForEach([&](Row row) {
      all.push_back({WordAt(row.key(), depth), (i << 32) + (row.start - blocks[i].bytes.data())});
    });
  }
  const std::size_t count = std::min<std::size_t>(pool.threads(), rows / kLeastRowsInPart);
  SKEP_ASSIGN(std::vector<Places> parts, Divide(all, count, pool));
  SKEP_TRY(ShareWork(pool, parts.size(), [&](std::size_t i) -> Result<void> {
    boost::sort::pdqsort_branchless(parts[i].begin(), parts[i].end(), ByWordAndPlace());
    return {};
  }));
  // Rows that tie must be in one part.
  RowPlace* begin = all.data();
  for (Places& part : parts) {
    RowPlace* end = std::max(begin, part.data() + part.size());
    while (end != all.data() + rows && end->word == (end - 1)->word) ++end;
    part = {std::exchange(begin, end), end};
  }
  SKEP_TRY(ShareWork(pool, parts.size(), [&](std::size_t i) {
    return Catching("cannot sort", [&]() -> Result<void> {
      if (!parts[i].empty()) SortTies(blocks, parts[i], depth);
      return {};
    });
  }));
  return all;
}

}  // namespace skep::sorting
