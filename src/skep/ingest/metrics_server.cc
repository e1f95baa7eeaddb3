#include "skep/ingest/metrics_server.h"

#include <cstdint>
#include <limits>
#include <thread>

#include <httplib.h>

#include "skep/base/text.h"

namespace skep {
namespace {

class HttpServer final : public MetricsServer {
 public:
  explicit HttpServer(Pages pages) : pages_(std::move(pages)) {
    server_.new_task_queue = [] { return new httplib::ThreadPool(2); };
    // A scraper that keeps its connection would hold one of the threads, and delay the exit.
    server_.set_keep_alive_max_count(1);
    server_.set_keep_alive_timeout(1);
    server_.set_read_timeout(1);
    server_.set_payload_max_length(0);
    // The library's default lets two workers share a port unnoticed.
    server_.set_socket_options([](int socket) {
      const int yes = 1;
      setsockopt(socket, SOL_SOCKET, SO_REUSEADDR, &yes, sizeof(yes));
    });
    server_.Get("/metrics", [this](const httplib::Request&, httplib::Response& response) {
      response.set_content(pages_.metrics(), "text/plain; version=0.0.4; charset=utf-8");
    });
    server_.Get("/health", [this](const httplib::Request&, httplib::Response& response) {
      const std::string trouble = pages_.trouble();
      if (!trouble.empty()) response.status = httplib::ServiceUnavailable_503;
      response.set_content((trouble.empty() ? "ok" : trouble) + "\n", "text/plain; charset=utf-8");
    });
  }

  ~HttpServer() override { server_.stop(); }

  bool Listen(const std::string& host, int port) {
    if (!server_.bind_to_port(host, port)) return false;
    listener_ = std::jthread([this] { server_.listen_after_bind(); });
    server_.wait_until_ready();
    return true;
  }

 private:
  const Pages pages_;
  httplib::Server server_;
  std::jthread listener_;
};

}  // namespace

Result<std::unique_ptr<MetricsServer>> MetricsServer::Start(const std::string& address,
                                                            Pages pages) {
  const std::size_t colon = address.rfind(':');
  std::string host = colon == std::string::npos ? "" : address.substr(0, colon);
  if (host.starts_with('[') && host.ends_with(']')) host = host.substr(1, host.size() - 2);
  const std::int64_t port = ParseInteger(std::string_view(address).substr(colon + 1)).value_or(0);
  if (host.empty() || port < 1 || port > std::numeric_limits<std::uint16_t>::max()) {
    return Fail(ErrorCode::kUsage, "--metrics: " + Quote(address) + " is not HOST:PORT",
                "try 127.0.0.1:9464, or 0.0.0.0:9464 for all interfaces");
  }
  auto server = std::make_unique<HttpServer>(std::move(pages));
  if (!server->Listen(host, static_cast<int>(port))) {
    return Fail(ErrorCode::kIo, "cannot serve metrics at " + address,
                "give --metrics an address of this host, and a port that is free");
  }
  return server;
}

}  // namespace skep
