#pragma once

#include <atomic>
#include <cstdint>
#include <string>
#include <utility>
#include <vector>

#include <functional>
#include "skep/storage/hdfs/clusters.h"
#include "skep/storage/remote/http.h"

namespace skep::hdfs {

struct Call {
  const char* action = "find";  // For a message: "cannot <action> <path>".
  const char* method = "GET";
  const char* operation = "GETFILESTATUS";
  std::string path;  // Whole.
  std::vector<std::pair<const char*, std::string>> arguments;
  const Spool* body = nullptr;
  std::int64_t expected_bytes = 0;
  // False if an attempt that arrives late could do harm. Then only those that did nothing are
  // repeated.
  bool repeatable = true;
  // Runs before each attempt. Its failure is the call's.
  std::function<Result<void>()> before_each = [] { return Result<void>(); };
};

struct Answer {
  Result<std::string> body;
  // An earlier attempt may have taken effect, which may be why the last one failed.
  bool repeated = false;
  bool from_data_node = false;
};

// Makes WebHDFS calls to one cluster, with retries and failover. Safe to call from any thread.
class Client {
 public:
  Client(Cluster cluster, Duration timeout);

  Answer Ask(const Call& call);
  Duration timeout() const { return timeout_; }

 private:
  Result<std::string> Target(const Call& call) const;
  Answer Attempt(const Call& call, const std::string& url);

  const Cluster cluster_;
  const Duration timeout_;
  const std::string user_;
  Http http_;
  std::atomic<std::size_t> active_ = 0;
  std::atomic<bool> has_answered_ = false;
  std::atomic<bool> secured_ = false;
};

}  // namespace skep::hdfs
