#pragma once

#include <atomic>
#include <cstddef>
#include <deque>
#include <future>
#include <memory>
#include <utility>

#include "skep/base/result.h"
#include "skep/base/shared_work.h"
#include "skep/base/thread_pool.h"

namespace skep {

// Tasks that run on a pool, and whose results one thread takes in order. That thread runs a task
// itself rather than wait for it to start, so it may belong to the pool.
template <typename T>
class OrderedTasks {
 public:
  explicit OrderedTasks(ThreadPool& pool) : pool_(pool) {}
  // Waits for the tasks that have started, and skips the others.
  ~OrderedTasks() {
    abandoned_ = true;
    for (const auto& task : tasks_) task.wait();
  }

  std::size_t size() const { return tasks_.size(); }

  template <typename Work>
  void Add(Work work) {
    tasks_.push_back(std::async(std::launch::deferred, [this, work = std::move(work)] {
      if (abandoned_) return std::make_unique<Result<T>>();
      return std::make_unique<Result<T>>(Catching("cannot merge files", work));
    }));
    pool_.Submit([task = tasks_.back()] { task.wait(); });
  }

  Result<T> TakeFirst() {
    Result<T> result = std::move(*tasks_.front().get());
    tasks_.pop_front();
    return result;
  }

 private:
  ThreadPool& pool_;
  std::deque<std::shared_future<std::unique_ptr<Result<T>>>> tasks_;
  std::atomic<bool> abandoned_ = false;
};

}  // namespace skep
