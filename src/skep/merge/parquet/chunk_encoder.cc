#include "skep/merge/parquet/chunk_encoder.h"

#include <algorithm>
#include <functional>
#include <memory_resource>
#include <optional>
#include <utility>

#include <parquet/schema.h>

#include "skep/base/shared_work.h"
#include "skep/format/parquet/dictionary_choice.h"

namespace skep::parquet_merge {
namespace {

constexpr std::int64_t kSampleBytesPerPlace = 256 * kKiB;

// The one that the piece is encoded from.
ChunkCursor& CursorOf(const Piece& piece, int column) {
  auto& cursor = piece.from->cursors[column];
  if (!cursor)
    cursor = std::make_unique<ChunkCursor>(*piece.from->source, piece.from->group, column);
  return *cursor;
}

// Passes on the first rows of a piece's group. A tiny chunk is not decoded twice for that, and its
// batch `lasts` until it is encoded.
Result<void> Sample(const Piece& piece, int column,
                    const std::function<void(const Batch&, bool lasts)>& use) {
  const RowGroup& group = piece.from->group;
  if (piece.rows == group.rows && piece.rows <= kSampleRowsPerPlace &&
      group.chunks[column].uncompressed_bytes <= kSampleBytesPerPlace) {
    SKEP_ASSIGN(const Batch* whole, CursorOf(piece, column).PeekWhole());
    if (whole != nullptr) {
      use(*whole, /*lasts=*/true);
      return {};
    }
  }
  return ChunkCursor(*piece.from->source, group, column)
      .Take(std::min(piece.rows, kSampleRowsPerPlace),
            [&](const Batch& batch) { use(batch, /*lasts=*/false); });
}

Result<bool> ChooseDictionary(std::span<const Piece> pieces, int column, parquet::Type::type type,
                              const ChunkInputs& inputs) {
  if (type == parquet::Type::BOOLEAN) return false;
  std::pmr::monotonic_buffer_resource copies;
  std::vector<std::string_view> values;
  values.reserve(std::min(inputs.levels, kSamplePlaces * kSampleRowsPerPlace));
  std::int64_t levels = 0;
  const std::int64_t places = std::min(kSamplePlaces, std::ssize(pieces));
  for (std::int64_t place = 0; place < places; ++place) {
    const Piece& piece = pieces[place * std::ssize(pieces) / places];
    std::int64_t room = kSampleBytesPerPlace;
    SKEP_TRY(Sample(piece, column, [&](const Batch& batch, bool lasts) {
      std::int64_t taken = 0;
      for (; taken < batch.count && room > 0; ++taken) {
        std::string_view& value = values.emplace_back(batch.Value(taken));
        room -= std::ssize(value) + 32;
        if (lasts) continue;
        auto* copy = static_cast<char*>(copies.allocate(value.size() + 1, 1));
        value = {copy, value.copy(copy, value.size())};
      }
      if (room > 0 || taken > 0)
        levels += room > 0 ? batch.levels : batch.levels * taken / batch.count;
    }));
  }
  return inputs.WantDictionary(values, levels, type);
}

}  // namespace

Result<EncodedChunk> EncodeChunk(std::span<const Piece> pieces, int column,
                                 const ParquetCodec* codec) {
  return Catching("cannot write Parquet", [&]() -> Result<EncodedChunk> {
    const parquet::ColumnDescriptor& descriptor = pieces.front().from->source->Column(column);
    ChunkInputs inputs;
    for (const Piece& piece : pieces) {
      const RowGroup& group = piece.from->group;
      inputs.Add(group.chunks[column],
                 static_cast<double>(piece.rows) / static_cast<double>(group.rows),
                 descriptor.physical_type());
    }
    SKEP_ASSIGN(const bool use_dictionary,
                ChooseDictionary(pieces, column, descriptor.physical_type(), inputs));
    const ParquetCodec& chosen = inputs.ChooseCodec(codec);
    ChunkWriter writer(descriptor, inputs, chosen, use_dictionary);
    for (const Piece& piece : pieces) {
      const RowGroup& group = piece.from->group;
      std::optional<KeptPage> kept;
      if (piece.rows == group.rows)
        kept = FindKeptPage(*piece.from->source, group.chunks[column], descriptor, chosen.number);
      if (kept) writer.cutter().BeginKept(*std::move(kept));
      SKEP_TRY(CursorOf(piece, column).Take(piece.rows, [&](const Batch& batch) {
        writer.Write(batch);
      }));
      writer.cutter().EndKept();
      if (piece.is_last) piece.from->cursors[column].reset();
    }
    return writer.Finish();
  });
}

}  // namespace skep::parquet_merge
