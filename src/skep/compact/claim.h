#pragma once

#include <optional>
#include <string>

#include "skep/commit/log.h"

namespace skep {

// A file in a table's state that tells other runs to spend their time on another table. It is only
// advice: commits keep rows safe whether or not it is heeded. `log` must outlive it.
class CompactionClaim {
 public:
  explicit CompactionClaim(const Log& log);
  CompactionClaim(const CompactionClaim&) = delete;
  ~CompactionClaim();

  // Takes it, or keeps it from going stale. Fails only with kConflict, if another process has it.
  Result<void> Renew();

 private:
  void Release();
  bool RemoveIfStale() const;

  const Log& log_;
  const std::string path_;
  std::optional<FileIdentity> held_;
  std::optional<Duration> renewed_at_;
};

}  // namespace skep
