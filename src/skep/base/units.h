#pragma once

#include <chrono>
#include <cstdint>
#include <string>
#include <string_view>

#include "skep/base/result.h"

namespace skep {

inline constexpr std::int64_t kKiB = 1024;
inline constexpr std::int64_t kMiB = 1024 * kKiB;
inline constexpr std::int64_t kGiB = 1024 * kMiB;

using Duration = std::chrono::milliseconds;
using Time = std::chrono::sys_time<Duration>;

// "256MiB", "1.5GB", "128m" (binary, as in Hadoop) or a number of bytes. Fails with kUsage.
Result<std::int64_t> ParseSize(std::string_view text);
std::string FormatSize(std::int64_t bytes);

// "500ms", "60s", "10m", "24h", "7d" or "0". Fails with kUsage.
Result<Duration> ParseDuration(std::string_view text);
// In the largest unit that divides it, so that ParseDuration gives it back.
std::string FormatDuration(Duration duration);

// "2026-01-05T03:04:05.120Z".
std::string FormatTime(Time time);

}  // namespace skep
