#pragma once

#include "inspector/http/access_policy.hpp"
#include "inspector/request_relay.hpp"
#include "transport/web/web_server.hpp"

#include <atomic>

namespace shardless::inspector {

/// Takes HTTP requests for the inspector, metrics and health to whoever can answer them. It must outlive its
/// servers, and every `OpenScope` of its request queues.
class HttpHandler {
 public:
  /// Of calls of the API, and again of scrapes.
  static constexpr std::size_t max_waiting = 64;

  /// While it lives, requests go over NATS.
  class ClusterConnection {
   public:
    ClusterConnection(HttpHandler& handler, nats::Broker& broker, const std::string& world, Duration lease);
    ClusterConnection(const ClusterConnection&) = delete;
    ClusterConnection& operator=(const ClusterConnection&) = delete;
    ~ClusterConnection();

   private:
    HttpHandler* handler_;
    RequestRelay relay_;
  };

  /// The world may or may not be in this process.
  explicit HttpHandler(RequestQueue& world) : world_(&world) {}

  /// For this process's gateway, if it has one.
  RequestQueue& gateway_request_queue() { return gateway_; }
  void set_gateway_ready(bool is_ready) { is_gateway_ready_ = is_ready; }

  /// The page, its API and the metrics.
  void serve_inspector(transport::WebServer& server, const AccessPolicy& access);
  /// Health checks, which tell nothing of the world.
  void serve_probes(transport::WebServer& server);

 private:
  /// Counts requests that wait, until they are answered or out of time.
  class ConcurrencyLimit {
   public:
    std::optional<std::uint64_t> take(Duration timeout);
    void release(std::uint64_t slot);

   private:
    std::mutex mutex_;
    std::uint64_t taken_ = 0;
    std::map<std::uint64_t, Instant> deadlines_;
  };

  transport::Fallback call(const transport::HttpRequest& request, transport::Respond respond);
  transport::Fallback scrape(transport::Respond respond);
  /// `gateway` is 0 for the world.
  void submit(std::uint64_t gateway, PendingRequest pending);
  bool is_world_up();

  RequestQueue* world_;
  ConcurrencyLimit callers_;
  ConcurrencyLimit scrapers_;
  /// A request that is dropped at once is replied to under it, and a reply may submit another.
  std::recursive_mutex mutex_;
  RequestRelay* relay_ = nullptr;
  std::atomic<bool> is_gateway_ready_ = true;
  RequestQueue gateway_;
};

}  // namespace shardless::inspector
