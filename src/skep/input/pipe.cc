#include "skep/input/pipe.h"

#include <poll.h>
#include <unistd.h>

#include <cerrno>
#include <cstdlib>
#include <utility>

#include "skep/base/units.h"
#include "skep/storage/path.h"

namespace skep {
namespace {

class DescriptorSource final : public ByteSource {
 public:
  DescriptorSource(Descriptor descriptor, std::string name, const ReadWatcher& watcher)
      : descriptor_(std::move(descriptor)), name_(std::move(name)), watcher_(watcher) {}

  Result<std::size_t> Read(std::span<char> into) override {
    constexpr int kWaitMs = 100;
    while (!ended_) {
      pollfd ready{.fd = descriptor_.get(), .events = POLLIN};
      if (poll(&ready, 1, kWaitMs) <= 0) {
        SKEP_TRY(watcher_(0));
        continue;
      }
      const ssize_t count = read(descriptor_.get(), into.data(), into.size());
      if (count >= 0) {
        ended_ = count == 0;
        SKEP_TRY(watcher_(count));
        return count;
      }
      if (errno != EINTR && errno != EAGAIN) return FailWithErrno("read", name_);
    }
    return 0;
  }

 private:
  Descriptor descriptor_;
  std::string name_;
  const ReadWatcher& watcher_;
  bool ended_ = false;  // A terminal or a named pipe would go on after its end.
};

class SpoolFile final : public InputFile {
 public:
  SpoolFile(Descriptor descriptor, std::string directory)
      : descriptor_(std::move(descriptor)), directory_(std::move(directory)) {}

  Result<void> Append(std::string_view bytes) {
    while (!bytes.empty()) {
      const ssize_t count = write(descriptor_.get(), bytes.data(), bytes.size());
      if (count < 0 && errno == EINTR) continue;
      if (count < 0) {
        Failure failure = FailWithErrno("keep a copy of the input in", directory_);
        failure.error().hint = "point TMPDIR at a disk with room, or pass the input as a file";
        return failure;
      }
      bytes.remove_prefix(count);
      size_ += count;
    }
    return {};
  }

  std::int64_t size() const override { return size_; }

  Result<void> ReadAt(std::int64_t offset, std::span<char> into) override {
    while (!into.empty()) {
      const ssize_t count = pread(descriptor_.get(), into.data(), into.size(), offset);
      if (count < 0 && errno == EINTR) continue;
      if (count < 0) return FailWithErrno("read the copy of the input in", directory_);
      if (count == 0) return Fail(ErrorCode::kCorrupt, "the input ends too early");
      into = into.subspan(count);
      offset += count;
    }
    return {};
  }

 private:
  Descriptor descriptor_;
  std::string directory_;
  std::int64_t size_ = 0;
};

}  // namespace

std::unique_ptr<ByteSource> ReadDescriptor(Descriptor descriptor, std::string name,
                                           const ReadWatcher& watcher) {
  return std::make_unique<DescriptorSource>(std::move(descriptor), std::move(name), watcher);
}

Result<std::unique_ptr<ByteSource>> OpenPipe(const std::string& path, std::string name,
                                             const ReadWatcher& watcher) {
  // Without O_NONBLOCK, the wait for a named pipe's writer could not be interrupted.
  Descriptor descriptor(path == "-" ? fcntl(STDIN_FILENO, F_DUPFD_CLOEXEC, 0)
                                    : open(path.c_str(), O_RDONLY | O_CLOEXEC | O_NONBLOCK));
  if (!descriptor) return FailWithErrno("open", name);
  return ReadDescriptor(std::move(descriptor), std::move(name), watcher);
}

bool IsPipe(const std::string& path) {
  // These may stand for a file that has no name any more.
  if (path == "-" || path == "/dev/stdin" || path.starts_with("/dev/fd/")) return true;
  struct stat status{};
  return stat(path.c_str(), &status) == 0 && (S_ISFIFO(status.st_mode) || S_ISCHR(status.st_mode));
}

Result<std::unique_ptr<InputFile>> Spool(ByteSource& source) {
  const char* const chosen = std::getenv("TMPDIR");
  const std::string directory = chosen != nullptr && *chosen != '\0' ? chosen : "/tmp";
  std::string path = JoinPath(directory, "skep-input-XXXXXX");
  Descriptor descriptor(mkostemp(path.data(), O_CLOEXEC));
  if (!descriptor || unlink(path.c_str()) != 0) {
    return FailWithErrno("make a temporary file in", directory);
  }
  auto file = std::make_unique<SpoolFile>(std::move(descriptor), directory);
  std::string block(256 * kKiB, '\0');
  while (true) {
    SKEP_ASSIGN(const std::size_t count, source.Read(block));
    if (count == 0) return file;
    SKEP_TRY(file->Append({block.data(), count}));
  }
}

}  // namespace skep
