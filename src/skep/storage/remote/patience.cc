#include "skep/storage/remote/patience.h"

#include <algorithm>
#include <random>
#include <thread>

#include "skep/storage/remote/uri.h"

namespace skep {

Result<Duration> StorageTimeout() {
  const std::string text = Environment("SKEP_STORAGE_TIMEOUT");
  if (text.empty()) return Duration(std::chrono::minutes(1));
  auto timeout = ParseDuration(text);
  if (!timeout) timeout.error().message.insert(0, "SKEP_STORAGE_TIMEOUT: ");
  return timeout;
}

Patience::Patience(Duration timeout, bool has_answered) {
  constexpr Duration kFirstContact = std::chrono::seconds(10);
  deadline_ = std::chrono::steady_clock::now() +
              (has_answered ? timeout : std::min(timeout, kFirstContact));
}

bool Patience::Wait() {
  constexpr Duration kLongestPause = std::chrono::seconds(2);
  const auto now = std::chrono::steady_clock::now();
  if (now >= deadline_) return false;
  std::random_device random;
  const Duration jitter(random() % pause_.count());
  std::this_thread::sleep_until(std::min(deadline_, now + (pause_ + jitter) / 2));
  pause_ = std::min(2 * pause_, kLongestPause);
  return true;
}

}  // namespace skep
