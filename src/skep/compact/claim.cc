#include "skep/compact/claim.h"

#include <tuple>

#include "skep/base/text.h"
#include "skep/storage/files.h"
#include "skep/storage/path.h"

namespace skep {
namespace {

constexpr Duration kRenewAfter = std::chrono::minutes(10);
constexpr Duration kStaleAfter = 3 * kRenewAfter;
// A process names itself right after it has made the file.
constexpr Duration kNamelessStaleAfter = std::chrono::seconds(10);

}  // namespace

CompactionClaim::CompactionClaim(const Log& log)
    : log_(log), path_(JoinPath(log.directory, "compacting")) {}

CompactionClaim::~CompactionClaim() { Release(); }

void CompactionClaim::Release() {
  if (held_) std::ignore = log_.store->DeleteUnchanged(path_, *held_);
  held_.reset();
}

// Returns whether it is gone.
bool CompactionClaim::RemoveIfStale() const {
  const auto found = log_.store->Stat(path_);
  if (!found) return true;
  const std::string owner = ReadFile(*log_.store, path_).value_or("");
  const bool has_name = owner.ends_with('\n');
  const Duration age = log_.runtime->Now() - TimeOf(found->identity);
  if (std::chrono::abs(age) < (has_name ? kStaleAfter : kNamelessStaleAfter) &&
      (!has_name || log_.runtime->Probe(Trim(owner)) != Liveness::kDead))
    return false;
  std::ignore = log_.store->DeleteUnchanged(path_, found->identity);
  return true;
}

Result<void> CompactionClaim::Renew() {
  const Duration now = log_.runtime->Uptime();
  if (renewed_at_ && now < *renewed_at_ + kRenewAfter) return {};
  Release();
  const std::string name = log_.runtime->ProcessName() + "\n";
  auto written = WriteFile(*log_.store, path_, name);
  if (written.Is(ErrorCode::kAlreadyExists)) {
    if (!RemoveIfStale()) return Fail(ErrorCode::kConflict, "another skep is compacting the table");
    written = WriteFile(*log_.store, path_, name);
  }
  if (written) held_ = log_.store->Stat(path_).value_or(FileInfo{.identity = *written}).identity;
  renewed_at_ = now;
  return {};
}

}  // namespace skep
