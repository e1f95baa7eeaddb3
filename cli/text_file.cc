#include "text_file.h"

#include <unistd.h>

#include <array>
#include <fstream>

#include "skep/base/units.h"
#include "skep/storage/posix.h"

namespace skep::cli {

Result<std::string> ReadTextFile(const std::string& path) {
  constexpr std::int64_t kLargest = 64 * kMiB;
  constexpr std::string_view kByteOrderMark = "\xEF\xBB\xBF";
  const Descriptor file(path == "-" ? dup(STDIN_FILENO) : open(path.c_str(), O_RDONLY | O_CLOEXEC));
  if (!file) return FailWithErrno("open", path);
  std::string text;
  std::array<char, 64 * kKiB> buffer{};
  while (const ssize_t count = read(file.get(), buffer.data(), buffer.size())) {
    if (count < 0) return FailWithErrno("read", path);
    text.append(buffer.data(), count);
    if (std::ssize(text) > kLargest) {
      return Fail(ErrorCode::kBadInput, path + " is larger than " + FormatSize(kLargest));
    }
  }
  if (text.starts_with(kByteOrderMark)) text.erase(0, kByteOrderMark.size());
  return text;
}

Result<void> WriteTextFile(const std::string& path, const std::string& text) {
  std::ofstream file(path);
  file << text;
  file.close();
  if (!file) return FailWithErrno("write", path);
  return {};
}

}  // namespace skep::cli
