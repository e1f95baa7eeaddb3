#pragma once

#include <condition_variable>
#include <cstddef>
#include <deque>
#include <functional>
#include <mutex>
#include <thread>
#include <vector>

#include "skep/base/result.h"

namespace skep {

// Runs tasks in the order given. Safe to call from any thread.
//
// A pool of no threads runs each task inside Submit, which makes a simulation repeatable.
class ThreadPool {
 public:
  explicit ThreadPool(int threads);
  // Finishes the tasks already submitted.
  ~ThreadPool();

  int threads() const { return static_cast<int>(workers_.size()); }

  // `task` must not throw.
  void Submit(std::move_only_function<void()> task);

 private:
  void Work();

  std::mutex mutex_;
  std::condition_variable wake_;
  std::deque<std::move_only_function<void()>> tasks_;
  bool closing_ = false;
  std::vector<std::jthread> workers_;
};

// Calls `step(0)` to `step(count - 1)` on up to `threads` threads, the caller's among them. After a
// failure no further step starts, and the failure of the lowest step is returned.
Result<void> ParallelFor(std::size_t count, int threads,
                         const std::function<Result<void>(std::size_t)>& step);

}  // namespace skep
