#pragma once

#include <cstdint>
#include <functional>
#include <map>
#include <memory>
#include <mutex>
#include <span>
#include <string>

#include "skep/storage/remote/spool.h"
#include "skep/storage/store.h"

namespace skep {

// Reads remote files. A small one is fetched whole and kept on local disk, since commands open a
// file once to look at it and again to use it. Safe to call from any thread.
class Downloads {
 public:
  // Fills `into` from the file that was opened, or fails.
  using Fetch = std::function<Result<void>(std::int64_t offset, std::span<char> into)>;

  static bool IsFetchedWhole(std::int64_t size);

  // `fetch` must fail if the file is seen not to have `identity`.
  Result<std::unique_ptr<InputFile>> Open(const std::string& path, const FileIdentity& identity,
                                          Fetch fetch);

 private:
  struct Kept {
    FileIdentity identity;
    std::int64_t offset = 0;
  };

  std::unique_ptr<InputFile> Find(const std::string& path, const FileIdentity& identity);
  Result<std::unique_ptr<InputFile>> Keep(const std::string& path, const FileIdentity& identity,
                                          std::string_view bytes);

  std::mutex mutex_;
  std::shared_ptr<Spool> spool_;
  std::int64_t room_ = 0;
  std::map<std::string, Kept> kept_;
};

}  // namespace skep
