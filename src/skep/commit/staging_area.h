#pragma once

#include <cstdint>
#include <map>
#include <mutex>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "skep/commit/access.h"
#include "skep/commit/placement.h"
#include "skep/commit/staging.h"
#include "skep/schema/buckets.h"

namespace skep {

struct StagingOptions {
  PlacementOptions placement;
  std::string scratch_parent;  // If not empty, files are written in a scratch directory there.
  // Makes it a share of this transaction, which another process has begun and will commit. A share
  // only stages files, under names that no other share has, and deletes none.
  std::string share_of;
  std::int64_t shares_below_bytes = 0;  // Smaller files are going to be given to RevealStaged.
  Bucketing buckets;
};

// A file that exists already, and is to join the table under a new name.
struct ExistingFile {
  std::string source;
  FileIdentity identity;
  std::int64_t rows = 0;
  std::string folder;
  std::string extension;
  bool is_retired = false;  // Then it keeps its access. Any other gets that of its neighbours.
  std::string former_name;  // If it was in the table before.
};

// Whether a transaction gave a file this name.
bool IsOwnFileName(std::string_view name);

// Makes a file that a share of `txn` has staged readable by the returned path, and unfit for the
// commit.
Result<std::string> RevealStaged(const Log& log, const std::string& txn, const StagedFile& file);

// One transaction's directory, which is made with its first file. Safe to call from any thread.
class StagingArea final : public Staging {
 public:
  // `log` must outlive it.
  StagingArea(const Log& log, const StagingOptions& options);

  Result<std::unique_ptr<StagedOutput>> NewFile(const FileRequest& request) override;
  Result<std::unique_ptr<StagedOutput>> NewRejectFile() override;
  int concurrency() const override { return log_.store->concurrency(); }

  // The caller has synced them. They are renamed into the table after the commit point, and back if
  // the commit is abandoned. A storage that cannot rename copies them now, and the commit deletes
  // the sources once the copies are visible.
  Result<std::vector<StagedFile>> TakeOver(std::span<const ExistingFile> files);
  // Frees the room of a file that will not be committed.
  Result<void> Discard(const StagedFile& file) const;
  // Makes the directory, and returns the id for StagingOptions::share_of.
  Result<std::string> Share();

  // The rest is for the commit, once all files are closed.
  Result<void> Begin();
  Result<void> Seal(std::span<const StagedFile> rejected);
  // The sources of those `added` files that TakeOver has copied.
  std::vector<TableFile> CopiedSources(std::span<const StagedFile> added) const;
  // Checks that the files of `entry` are all there, durably, and deletes the other data files.
  Result<void> Match(const Entry& entry) const;
  // Deletes the directory, unless this is a share.
  void Clear() const;
  // What a failure of the storage in the directory means for a commit that has not been made.
  static Error Explain(Error error);

  const Log& log() const { return log_; }
  const std::string& id() const { return id_; }
  const std::string& directory() const { return directory_; }
  Placement& placement() { return placement_; }
  AccessChooser& access() { return access_; }

 private:
  class Output;
  struct Taking;

  Result<StagedFile> Reserve(const FileRequest& request);
  Result<std::string> Admit(std::string_view folder);
  Result<Taking> PrepareTaking(const ExistingFile& file);

  const Log& log_;
  const StagingOptions options_;
  const std::string id_;
  const std::string directory_;
  const std::string share_;  // Empty in the process that commits.
  Placement placement_;
  AccessChooser access_{log_};
  std::string scratch_;

  std::mutex mutex_;
  std::optional<Result<void>> beginning_;  // Making the directory is tried once.
  std::int64_t reserved_ = 0;
  std::map<std::string, TableFile> copied_sources_;  // By the staged names of their copies.
};

}  // namespace skep
