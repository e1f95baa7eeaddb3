#pragma once

#include <cstddef>
#include <exception>
#include <functional>
#include <string>
#include <string_view>

#include "skep/base/result.h"
#include "skep/base/thread_pool.h"

namespace skep {

// The result of `work()`, or the exception that it threw as kIo: "<what>: <reason>".
template <typename Work>
auto Catching(std::string_view what, const Work& work) -> decltype(work()) {
  try {
    return work();
  } catch (const std::exception& exception) {
    return Fail(ErrorCode::kIo, std::string(what) + ": " + exception.what());
  }
}

// Calls `step(0)` to `step(count - 1)`, which must not throw, on this thread and on those of `pool`
// that fall idle meanwhile. It never waits for a queued task, so a task of `pool` may call it.
// After a failure no further step starts.
Result<void> ShareWork(ThreadPool& pool, std::size_t count,
                       const std::function<Result<void>(std::size_t)>& step);

}  // namespace skep
