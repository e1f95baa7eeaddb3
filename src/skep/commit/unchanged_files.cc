#include "skep/commit/unchanged_files.h"

#include <ranges>
#include <set>
#include <utility>

#include "skep/commit/moves.h"
#include "skep/storage/files.h"

namespace skep {
namespace {

Result<StagedFile> StageCopyOf(StagingArea& area, const TableFile& original) {
  Store& store = *area.log().store;
  const std::string path = area.log().InTable(original.path);
  auto input = store.Open(path);
  if (input.Is(ErrorCode::kNotFound) || (input && (*input)->size() != original.identity.size))
    return GoneOrChanged(path);
  if (!input) return Failure(input.error());
  SKEP_ASSIGN(const auto access, store.FileAccess(std::span(&path, 1)));
  SKEP_ASSIGN(const auto output, area.NewFile({.folder = FolderOf(original),
                                               .extension = ExtensionOf(NameOf(path)),
                                               .access = access.front(),
                                               .former_name = NameOf(path)}));
  SKEP_TRY(ReadInPieces(**input, [&](std::string_view piece) { return output->Append(piece); }));
  SKEP_ASSIGN(StagedFile copy, output->Close(/*rows=*/0));
  copy.copy_of = original.path;
  return copy;
}

bool IsSidecar(const TableFile& file) { return IsHiddenName(NameOf(file.path)); }

}  // namespace

Result<void> UnchangedFiles::Copy(StagingArea& area, const ListPartitionFiles& list,
                                  std::span<const std::string> partitions, Entry& next) {
  // Each round copies only what came during the one before, so the rounds get shorter.
  constexpr int kRounds = 10;
  const auto leaving =
      next.removed | std::views::transform(&TableFile::path) | std::ranges::to<std::set>();
  std::vector<TableFile> staying;
  bool has_copied = true;
  for (int round = 0; has_copied && round < kRounds; ++round) {
    SKEP_ASSIGN(staying, list(partitions));
    std::erase_if(staying, [&](const TableFile& file) { return leaving.contains(file.path); });
    has_copied = false;
    for (const TableFile& file : staying) {
      const auto known = copied_.find(file.path);
      if (IsSidecar(file) || (known != copied_.end() && known->second.original == file.identity))
        continue;
      SKEP_ASSIGN(StagedFile copy, StageCopyOf(area, file));
      copied_[file.path] = {.original = file.identity, .copy = std::move(copy)};
      has_copied = true;
    }
  }
  // The commit deletes the copies that it does not name.
  auto earlier = std::exchange(copied_, {});
  for (const TableFile& file : staying) {
    if (!IsSidecar(file))
      next.added.push_back(copied_.insert(earlier.extract(file.path)).position->second.copy);
  }
  next.removed.append_range(staying);
  return {};
}

}  // namespace skep
