#include "progress.h"

#include <unistd.h>

#include <atomic>
#include <chrono>
#include <cstdio>
#include <tuple>

#include <fmt/format.h>

#include "skep/base/text.h"

namespace skep::cli {
namespace {

using Clock = std::chrono::steady_clock;

constexpr auto kFirstDelay = std::chrono::seconds(2);
constexpr auto kInterval = std::chrono::milliseconds(250);
constexpr const char* kEraseLine = "\r\x1b[K";

std::atomic<bool> shown = false;

std::string DescribeProgress(const Progress& progress, std::chrono::duration<double> elapsed) {
  const double rate = static_cast<double>(progress.bytes) / elapsed.count();
  std::string line = FormatSize(progress.bytes);
  if (progress.total_bytes > 0) line += " of " + FormatSize(progress.total_bytes);
  line += fmt::format(", {}, {}/s", Count(progress.rows, "row"),
                      FormatSize(static_cast<std::int64_t>(rate)));
  if (progress.total_bytes > progress.bytes && rate > 0) {
    const auto seconds = static_cast<std::int64_t>(
        static_cast<double>(progress.total_bytes - progress.bytes) / rate);
    line += fmt::format(", {}:{:02} left", seconds / 60, seconds % 60);
  }
  return line;
}

}  // namespace

std::function<void(const Progress&)> MakeProgressLine() {
  if (isatty(STDERR_FILENO) == 0) return [](const Progress&) {};
  const auto began = Clock::now();
  return [began, due = began + kFirstDelay](const Progress& progress) mutable {
    const auto now = Clock::now();
    if (now < due) return;
    due = now + kInterval;
    shown = true;
    std::ignore =
        std::fputs((kEraseLine + DescribeProgress(progress, now - began)).c_str(), stderr);
  };
}

void ClearProgressLine() {
  if (shown.exchange(false)) std::ignore = std::fputs(kEraseLine, stderr);
}

}  // namespace skep::cli
