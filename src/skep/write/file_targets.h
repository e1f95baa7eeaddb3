#pragma once

#include <list>
#include <memory>
#include <mutex>
#include <string>
#include <unordered_map>

#include "skep/write/rolling_file.h"
#include "skep/write/table_writer.h"

namespace skep {

// The format of each partition's new files: the table's, unless the partition has its own. Safe to
// call from any thread. `options` must outlive it.
class FileTargets {
 public:
  FileTargets(const WriterOptions& options, std::unique_ptr<FormatEncoder> format,
              Staging& staging);

  const FileTarget& usual() const { return usual_; }
  Result<const FileTarget*> Of(const std::string& partition);

 private:
  struct Own {
    TableDefinition definition;
    std::unique_ptr<FormatEncoder> format;
    FileTarget target;
  };

  const WriterOptions& options_;
  const std::unique_ptr<FormatEncoder> format_;
  const FileTarget usual_;
  std::mutex mutex_;
  std::list<Own> others_;
  std::unordered_map<std::string, const FileTarget*> by_partition_;
};

}  // namespace skep
