#include "skep/storage/hdfs/client.h"

#include <pwd.h>
#include <unistd.h>

#include <array>

#include <fmt/format.h>

#include "skep/base/text.h"
#include "skep/storage/hdfs/errors.h"
#include "skep/storage/hdfs/token.h"
#include "skep/storage/path.h"
#include "skep/storage/remote/patience.h"

namespace skep::hdfs {
namespace {

std::string HadoopUser() {
  if (std::string name = Environment("HADOOP_USER_NAME"); !name.empty()) return name;
  passwd record{};
  passwd* found = nullptr;
  std::array<char, 16 * kKiB> texts{};
  getpwuid_r(geteuid(), &record, texts.data(), texts.size(), &found);
  return found != nullptr ? found->pw_name : Environment("USER");
}

}  // namespace

Client::Client(Cluster cluster, Duration timeout)
    : cluster_(std::move(cluster)), timeout_(timeout), user_(HadoopUser()), http_(timeout) {}

Result<std::string> Client::Target(const Call& call) const {
  std::string target = "/webhdfs/v1";
  for (const std::string_view name : Split(BelowRoot(call.path), '/')) {
    if (!name.empty()) target += "/" + PercentEncode(name);
  }
  if (BelowRoot(call.path).empty()) target += '/';
  target += fmt::format("?op={}", call.operation);
  for (const auto& [name, value] : call.arguments)
    target += fmt::format("&{}={}", name, PercentEncode(value));
  SKEP_ASSIGN(const std::string token, FindToken(cluster_));
  if (!token.empty()) return target + "&delegation=" + PercentEncode(token);
  // With Kerberos the ticket says who the user is, and another name would be refused.
  if (user_.empty() || secured_) return target;
  return target + "&user.name=" + PercentEncode(user_);
}

Answer Client::Attempt(const Call& call, const std::string& url) {
  HttpReply reply = http_.Send({.method = call.method, .url = url});
  if (reply.status != 0) has_answered_ = true;
  if (reply.status == http_status::kUnauthorized && url.contains("&user.name=")) {
    secured_ = true;
    reply = http_.Send({.method = call.method, .url = url.substr(0, url.rfind("&user.name="))});
  }
  const bool redirected = reply.status == http_status::kTemporaryRedirect;
  if (redirected) {
    if (url.starts_with("https:") && !reply.redirect.starts_with("https:"))
      return {.body = Fail(ErrorCode::kDenied, "the NameNode names a DataNode without TLS")};
    reply = http_.Send({.method = call.method,
                        .url = reply.redirect,
                        .body = call.body,
                        .expected_bytes = call.expected_bytes});
  }
  const bool repeated = reply.sent > 1;
  if (reply.status / 100 == 2) return {.body = std::move(reply.body), .repeated = repeated};
  Error error = Explain(reply, redirected);
  if (reply.status == 0)
    error.message = fmt::format("{}: {}", redirected ? "a DataNode" : RootOf(url), error.message);
  return {.body = Failure(std::move(error)), .repeated = repeated, .from_data_node = redirected};
}

Answer Client::Ask(const Call& call) {
  Patience patience(timeout_, has_answered_);
  bool repeated = false;
  for (std::size_t attempt = 1;; ++attempt) {
    if (auto wanted = call.before_each(); !wanted)
      return {.body = Failure(wanted.error()), .repeated = repeated};
    auto target = Target(call);
    if (!target) return {.body = std::move(target), .repeated = repeated};
    std::size_t active = active_;
    Answer answer = Attempt(call, cluster_.urls[active % cluster_.urls.size()] + *target);
    const bool unknown = answer.body.Is(ErrorCode::kOutcomeUnknown);
    answer.repeated = repeated = repeated || answer.repeated || unknown;
    if (answer.body) return answer;
    if (answer.body.Is(ErrorCode::kUnavailable) || (unknown && call.repeatable)) {
      if (!answer.from_data_node) active_.compare_exchange_strong(active, active + 1);
      if (attempt % cluster_.urls.size() != 0 || patience.Wait()) continue;
      const bool changes = std::string_view(call.method) != "GET";
      answer.body.error().code =
          repeated && changes ? ErrorCode::kOutcomeUnknown : ErrorCode::kUnavailable;
      answer.body.error().hint =
          "check that the cluster is up, and that the address has its web port and scheme; "
          "SKEP_STORAGE_TIMEOUT sets how long skep waits";
    }
    answer.body.error().message.insert(0, fmt::format("cannot {} {}: ", call.action, call.path));
    return answer;
  }
}

}  // namespace skep::hdfs
