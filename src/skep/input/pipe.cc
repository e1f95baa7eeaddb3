#include "skep/input/pipe.h"

#include <poll.h>
#include <unistd.h>

#include <cerrno>
#include <utility>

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

}  // namespace skep
