#pragma once

#include <functional>
#include <memory>
#include <string>

#include "skep/base/result.h"

namespace skep {

// Answers /metrics and /health over HTTP, on threads of its own, until it is destroyed.
class MetricsServer {
 public:
  struct Pages {
    std::function<std::string()> metrics;
    std::function<std::string()> trouble;  // Empty if all is well.
  };

  // `address` is HOST:PORT.
  static Result<std::unique_ptr<MetricsServer>> Start(const std::string& address, Pages pages);
  virtual ~MetricsServer() = default;
};

}  // namespace skep
