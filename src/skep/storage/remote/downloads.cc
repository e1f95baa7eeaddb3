#include "skep/storage/remote/downloads.h"

#include <sys/statvfs.h>

#include <algorithm>

#include <fmt/format.h>

#include "skep/base/units.h"

namespace skep {
namespace {

// A request costs about as much as this many bytes.
constexpr std::int64_t kWindowBytes = kMiB;
constexpr std::size_t kMostKeptFiles = 200'000;

std::int64_t RoomToKeep() {
  struct statvfs disk{};
  if (statvfs(TemporaryDirectory().c_str(), &disk) != 0) return 0;
  return std::min(8 * kGiB, static_cast<std::int64_t>(disk.f_bavail * disk.f_frsize / 4));
}

class LargeInput final : public InputFile {
 public:
  LargeInput(std::string path, std::int64_t size, Downloads::Fetch fetch)
      : path_(std::move(path)), size_(size), fetch_(std::move(fetch)) {}

  std::int64_t size() const override { return size_; }

  Result<void> ReadAt(std::int64_t offset, std::span<char> into) override {
    const std::int64_t count = std::ssize(into);
    if (offset < 0 || offset > size_ - count)
      return Fail(ErrorCode::kCorrupt, fmt::format("{} ends early, at byte {}", path_, size_));
    if (count == 0) return {};
    if (count >= kWindowBytes) return fetch_(offset, into);
    const std::scoped_lock lock(mutex_);
    if (offset < window_at_ || offset + count > window_at_ + std::ssize(window_)) {
      // Footers are read backwards from the end.
      const std::int64_t at = std::min(offset, size_ - kWindowBytes);
      std::string window(kWindowBytes, '\0');
      SKEP_TRY(fetch_(at, window));
      window_ = std::move(window);
      window_at_ = at;
    }
    window_.copy(into.data(), into.size(), offset - window_at_);
    return {};
  }

 private:
  const std::string path_;
  const std::int64_t size_;
  const Downloads::Fetch fetch_;
  std::mutex mutex_;
  std::string window_;
  std::int64_t window_at_ = 0;
};

}  // namespace

bool Downloads::IsFetchedWhole(std::int64_t size) { return size > 0 && size <= 4 * kMiB; }

Result<std::unique_ptr<InputFile>> Downloads::Open(const std::string& path,
                                                   const FileIdentity& identity, Fetch fetch) {
  if (!IsFetchedWhole(identity.size))
    return std::make_unique<LargeInput>(path, identity.size, std::move(fetch));
  if (auto kept = Find(path, identity)) return kept;
  std::string bytes(identity.size, '\0');
  SKEP_TRY(fetch(0, bytes));
  return Keep(path, identity, bytes);
}

std::unique_ptr<InputFile> Downloads::Find(const std::string& path, const FileIdentity& identity) {
  const std::scoped_lock lock(mutex_);
  const auto found = kept_.find(path);
  if (found == kept_.end() || found->second.identity != identity) return nullptr;
  return OpenPart(spool_, found->second.offset, identity.size);
}

Result<std::unique_ptr<InputFile>> Downloads::Keep(const std::string& path,
                                                   const FileIdentity& identity,
                                                   std::string_view bytes) {
  const std::scoped_lock lock(mutex_);
  if (!spool_ || spool_->size() + identity.size > room_ || kept_.size() >= kMostKeptFiles) {
    kept_.clear();
    spool_.reset();
    SKEP_ASSIGN(spool_, Spool::Make());
    room_ = RoomToKeep();
  }
  SKEP_ASSIGN(const std::int64_t offset, spool_->Append(bytes));
  kept_[path] = {.identity = identity, .offset = offset};
  return OpenPart(spool_, offset, identity.size);
}

}  // namespace skep
