#pragma once

#include <cstdint>

#include "skep/table/context.h"

namespace skep {

// `context`, with reports of progress that wait until the bytes so far are within the rate. A rate
// of 0 is no limit. `context` must outlive the result.
Context Throttled(const Context& context, std::int64_t bytes_per_second);

// Sleeps, but not beyond a request to stop.
void SleepUnlessStopped(const Context& context, Duration duration);

}  // namespace skep
