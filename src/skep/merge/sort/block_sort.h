#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include "skep/base/thread_pool.h"
#include "skep/merge/sort/row_block.h"

namespace skep::sorting {

// A row's place among some blocks.
struct RowPlace {
  std::size_t block() const { return place >> 32; }
  Row In(std::span<const RowBlock> blocks) const {
    return {blocks[block()].bytes.data() + static_cast<std::uint32_t>(place)};
  }

  std::uint64_t word;  // While sorting, the eight bytes of its key that are being compared.
  std::uint64_t place;
};

// In the order of their keys. Rows with equal keys keep theirs.
Result<std::vector<RowPlace>> SortBlocks(std::span<const RowBlock> blocks, ThreadPool& pool);

}  // namespace skep::sorting
