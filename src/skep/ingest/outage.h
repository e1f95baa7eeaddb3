#pragma once

#include <memory>
#include <optional>
#include <string>

#include "skep/base/result.h"
#include "skep/catalog/registry.h"
#include "skep/table/context.h"

namespace skep {

// Decides whether to wait for a server that is down, and says so now and then.
class Outage {
 public:
  // With `bounded`, it waits for 20 seconds.
  Outage(const Context& context, std::string server, bool bounded)
      : context_(context), server_(std::move(server)), bounded_(bounded) {}

  // Passes on an error that is not worth waiting out. `since` is when the server last answered.
  Result<void> Endure(const Error& error, Duration since);
  void End();

 private:
  const Context& context_;
  const std::string server_;
  const bool bounded_;
  std::optional<Duration> complained_at_;
};

// Repeats each call through an outage, until a stop is requested. `context` must outlive the
// result.
std::shared_ptr<Registry> WaitOutOutages(const Context& context, std::shared_ptr<Registry> registry,
                                         bool bounded);

}  // namespace skep
