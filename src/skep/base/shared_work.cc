#include "skep/base/shared_work.h"

#include <condition_variable>
#include <memory>
#include <mutex>
#include <utility>

namespace skep {
namespace {

// Outlives the call: a task may start after the last step has ended, and then finds nothing to do.
struct Steps {
  const std::function<Result<void>(std::size_t)>* step = nullptr;
  std::size_t count = 0;
  std::mutex mutex;
  std::condition_variable ended;
  std::size_t next = 0;
  int running = 0;
  Result<void> outcome;

  void Work() {
    std::unique_lock lock(mutex);
    while (outcome && next < count) {
      const std::size_t index = next++;
      ++running;
      lock.unlock();
      auto result = (*step)(index);
      lock.lock();
      --running;
      if (outcome) outcome = std::move(result);
    }
    ended.notify_all();
  }
};

}  // namespace

Result<void> ShareWork(ThreadPool& pool, std::size_t count,
                       const std::function<Result<void>(std::size_t)>& step) {
  const auto steps = std::make_shared<Steps>();
  steps->step = &step;
  steps->count = count;
  for (int i = 1; i < pool.threads() && std::cmp_less(i, count); ++i) {
    pool.Submit([steps] { steps->Work(); });
  }
  steps->Work();
  std::unique_lock lock(steps->mutex);
  steps->ended.wait(lock, [&] { return steps->running == 0; });
  return steps->outcome;
}

}  // namespace skep
