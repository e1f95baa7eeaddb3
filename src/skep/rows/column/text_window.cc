#include "skep/rows/column/text_window.h"

#include <algorithm>
#include "skep/rows/record_limit.h"

namespace skep {
namespace {

// Readers add padding to what they take.
constexpr std::size_t kSpareBytes = 128;

std::size_t CellsInRow(const Type& type) {
  std::size_t cells = 1;
  for (const Field& child : type.children) cells += CellsInRow(child.type);
  return cells;
}

std::int64_t HeaviestItem(const Type& type) {
  std::int64_t heaviest = ItemWeight(type);
  for (const Field& child : type.children) heaviest = std::max(heaviest, HeaviestItem(child.type));
  return heaviest;
}

ByteBuffer CopyOf(std::string_view text, std::size_t room) {
  ByteBuffer copy;
  copy.Reserve(room + kSpareBytes);
  copy.Append(text);
  return copy;
}

}  // namespace

std::size_t UsualChunkBytes(const Type& row) {
  constexpr std::size_t kBytesForColumn = std::size_t{8} << 10U;
  return std::clamp(CellsInRow(row) * kBytesForColumn, kTextChunkBytes, kTextChunkBytes * 7 / 2);
}

std::size_t MostRowsInChunk(const Type& row) {
  constexpr std::size_t kMostCellsInChunk = std::size_t{1} << 20U;
  return std::max<std::size_t>(kMostCellsInChunk / CellsInRow(row), 1);
}

std::size_t MostBytesInChunk(const Type& row) {
  constexpr std::size_t kMostWeightInChunk = std::size_t{32} << 20U;
  constexpr std::size_t kShortestItem = 3;
  return (kMostWeightInChunk * kShortestItem / std::max<std::int64_t>(HeaviestItem(row), 1)) + 1;
}

Result<void> TextWindow::Fill(std::size_t size) {
  if (ended_ || text().size() >= size) return {};
  buffer_ = CopyOf(text(), size);
  begin_ = 0;
  while (!ended_ && buffer_.size() < size) {
    const std::size_t wanted = size - buffer_.size();
    SKEP_ASSIGN(const std::size_t count, source_->Read({buffer_.Reserve(wanted), wanted}));
    buffer_.Resize(buffer_.size() + count);
    ended_ = count == 0;
  }
  return {};
}

ByteBuffer TextWindow::Take(std::size_t count) {
  const std::string_view rest = text().substr(count);
  // Whichever part is smaller is copied.
  if (begin_ > 0 || count < rest.size()) {
    ByteBuffer taken = CopyOf(text().substr(0, count), count);
    Drop(count);
    return taken;
  }
  ByteBuffer taken = std::exchange(buffer_, CopyOf(rest, rest.size()));
  taken.Resize(count);
  return taken;
}

}  // namespace skep
