#include "skep/compact/throttle.h"

#include <algorithm>
#include <chrono>

namespace skep {

Context Throttled(const Context& context, std::int64_t bytes_per_second) {
  using Seconds = std::chrono::duration<double>;
  // A pause earns no more than this.
  constexpr Seconds kLongestBurst(1);
  Context throttled = context;
  if (bytes_per_second <= 0) return throttled;
  throttled.progress = [&context, bytes_per_second, kLongestBurst, paid_bytes = std::int64_t{0},
                        due = Seconds(context.runtime->Uptime())](const Progress& now) mutable {
    context.progress(now);
    const Seconds uptime = context.runtime->Uptime();
    const auto bytes = static_cast<double>(now.bytes - std::exchange(paid_bytes, now.bytes));
    due = std::max(due, uptime - kLongestBurst) +
          Seconds(bytes / static_cast<double>(bytes_per_second));
    SleepUnlessStopped(context, std::chrono::floor<Duration>(due - uptime));
  };
  return throttled;
}

void SleepUnlessStopped(const Context& context, Duration duration) {
  constexpr Duration kStep(50);
  const Duration end = context.runtime->Uptime() + duration;
  while (duration > Duration(0) && !context.StopRequested()) {
    context.runtime->Sleep(std::min(duration, kStep));
    duration = end - context.runtime->Uptime();
  }
}

}  // namespace skep
