#include "skep/commit/guard.h"

#include <algorithm>
#include <set>

#include <fmt/format.h>
#include <nlohmann/json.hpp>

#include "skep/base/text.h"
#include "skep/base/thread_pool.h"
#include "skep/commit/moves.h"
#include "skep/storage/concurrency.h"
#include "skep/storage/files.h"
#include "skep/storage/path.h"

namespace skep {
namespace {

// The name sorts last, so that a listing in pages meets it, and a reader takes the table's columns
// from another file. It has no underscore and ends in no digit, so it names no bucket.
constexpr std::string_view kGuardStart = "zz-skep-";
constexpr std::string_view kGuardEnd = "-commit-unfinished-run-skep-recover";

// A glob that finds `data_name` must find the guard. But any bytes are rows of plain text, and some
// codecs pass over bytes that they do not know; gzip fails in every reader.
std::string GuardSuffix(std::string_view data_name) {
  constexpr std::size_t kLongest = 24;
  std::string suffix = ExtensionOf(data_name);
  if (suffix.size() > kLongest || suffix.contains('_')) {
    suffix.erase(0, suffix.rfind('.'));
    if (suffix.size() > kLongest || suffix.contains('_')) suffix.clear();
  }
  const auto ends_with = [&](std::string_view end) { return suffix.ends_with(end); };
  return std::ranges::any_of(std::array{".parquet", ".orc", ".avro", ".seq", ".gz"}, ends_with)
             ? suffix
             : suffix + ".gz";
}

std::string GuardText(const Log& log, const GuardedFiles& files) {
  const nlohmann::json lists{{"old", files.old_files}, {"new", files.new_files}};
  return fmt::format(
      "skep is replacing files here, and this file keeps readers from counting both sets of rows.\n"
      "If it stays, its writer has died. Do not delete it, but run: skep recover {}\n{}\n",
      ShellWord(log.table_location),
      lists.dump(-1, ' ', false, nlohmann::json::error_handler_t::replace));
}

}  // namespace

bool IsGuardName(std::string_view name) { return !TransactionOfGuard(name).empty(); }

std::string_view TransactionOfGuard(std::string_view name) {
  if (!name.starts_with(kGuardStart)) return {};
  name.remove_prefix(kGuardStart.size());
  const std::size_t end = name.find(kGuardEnd);
  return end != std::string_view::npos && IsId(name.substr(0, end)) ? name.substr(0, end) : "";
}

std::vector<PlannedGuard> PlanGuards(const Log& log, const Entry& entry) {
  if (entry.relocates) return {};
  std::map<std::string, GuardedFiles> directories;
  std::map<std::string, std::string> folders;
  for (const TableFile& file : entry.removed) {
    if (IsHiddenName(NameOf(file.path))) continue;
    directories[ParentOf(file.path)].old_files.emplace(NameOf(file.path), file.identity.size);
    folders[ParentOf(file.path)] = file.folder;
  }
  if (directories.empty()) return {};
  for (const StagedFile& file : entry.added) {
    directories[ParentOf(file.path)].new_files.emplace(NameOf(file.path), file.identity.size);
    folders[ParentOf(file.path)] = file.folder;
  }

  std::vector<PlannedGuard> guards;
  for (const auto& [directory, files] : directories) {
    const auto& like = files.new_files.empty() ? files.old_files : files.new_files;
    const std::string name = fmt::format("{}{}{}{}", kGuardStart, entry.id.txn, kGuardEnd,
                                         GuardSuffix(like.rbegin()->first));
    guards.push_back({.path = JoinPath(directory, name),
                      .folder = folders[directory],
                      .text = GuardText(log, files)});
  }
  return guards;
}

Result<GuardedFiles> ReadGuard(Store& store, const std::string& path) {
  SKEP_ASSIGN(const std::string text, ReadFile(store, path));
  const std::string_view lines = Trim(text);
  try {
    const auto lists = nlohmann::json::parse(lines.substr(lines.rfind('\n') + 1));
    return GuardedFiles{.old_files = lists.at("old"), .new_files = lists.at("new")};
  } catch (const nlohmann::json::exception&) {
    return Fail(ErrorCode::kCorrupt, "the guard " + path + " is damaged",
                "leave either the old or the new files in its directory, and then delete it");
  }
}

void AwaitGuardMargin(const Log& log, const Entry& entry, Duration since) {
  if (entry.guards.empty()) return;
  constexpr Duration kLeast(20);
  constexpr std::int64_t kFilesListedPerMs = 100;
  std::map<std::string, std::int64_t> counts;
  std::int64_t most = 0;
  for (const TableFile& file : entry.removed) most = std::max(most, ++counts[ParentOf(file.path)]);
  const Duration left = since + kLeast + Duration(most / kFilesListedPerMs) - log.runtime->Uptime();
  if (left > Duration(0)) log.runtime->Sleep(left);
}

Result<void> LiftGuards(const Log& log, const Entry& entry) {
  SKEP_TRY(ParallelFor(
      entry.guards.size(), ConcurrencyWithoutSyncs(*log.store, log.directory),
      [&](std::size_t i) -> Result<void> {
        const StagedFile& guard = entry.guards[i];
        // First, or a late publisher could raise it again.
        const std::string staged = JoinPath(log.StagingDirectory(entry.id.txn), guard.staged);
        SKEP_TRY(Tolerate(ErrorCode::kNotFound, log.store->Delete(staged)));
        return Tolerate(ErrorCode::kNotFound, log.store->Delete(log.InTable(guard.path)));
      }));
  std::set<std::string> directories;
  for (const StagedFile& guard : entry.guards)
    directories.insert(ParentOf(log.InTable(guard.path)));
  return SyncDirectories(log, directories);
}

}  // namespace skep
