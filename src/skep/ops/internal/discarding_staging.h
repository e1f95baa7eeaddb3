#pragma once

#include <mutex>
#include <vector>

#include "skep/commit/entry.h"
#include "skep/storage/staging.h"

namespace skep {

// For dry runs: measures the files and stores nothing.
class DiscardingStaging final : public Staging {
 public:
  Result<std::unique_ptr<StagedFile>> NewFile(std::string_view partition,
                                              std::string_view extension) override;
  int concurrency() const override { return 1; }

  void Add(std::string_view partition, std::int64_t rows, std::int64_t bytes);

  // Once the writers have finished.
  const std::vector<AddedFile>& files() const { return files_; }

 private:
  class File;

  std::mutex mutex_;
  std::vector<AddedFile> files_;
};

}  // namespace skep
