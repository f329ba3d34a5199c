#pragma once

#include "connection/web_server.hpp"
#include "inspect/access.hpp"
#include "inspect/relay.hpp"

#include <atomic>

namespace shardless::inspect {

/// Takes HTTP requests for the inspector, metrics and health to whoever can answer them. It must outlive its
/// servers, and its desks' hours.
class Front {
 public:
  /// Of calls of the API, and again of scrapes.
  static constexpr std::size_t max_waiting = 64;

  /// While it lives, questions go over NATS.
  class Uplink {
   public:
    Uplink(Front& front, net::Broker& broker, const std::string& world, Duration lease);
    Uplink(const Uplink&) = delete;
    Uplink& operator=(const Uplink&) = delete;
    ~Uplink();

   private:
    Front* front_;
    Relay relay_;
  };

  /// The world may or may not be in this process.
  explicit Front(Desk& world) : world_(&world) {}

  /// For this process's gateway, if it has one.
  Desk& gateway_desk() { return gateway_; }
  void set_gateway_ready(bool is_ready) { is_gateway_ready_ = is_ready; }

  /// The page, its API and the metrics.
  void serve_inspector(connection::WebServer& server, const Access& access);
  /// Health checks, which tell nothing of the world.
  void serve_probes(connection::WebServer& server);

 private:
  /// Counts requests that wait, until they are answered or out of time.
  class Seats {
   public:
    std::optional<std::uint64_t> take(Duration patience);
    void release(std::uint64_t seat);

   private:
    std::mutex mutex_;
    std::uint64_t taken_ = 0;
    std::map<std::uint64_t, Instant> deadlines_;
  };

  connection::Fallback call(const connection::HttpRequest& request, connection::Respond respond);
  connection::Fallback scrape(connection::Respond respond);
  /// `gateway` is 0 for the world.
  void ask(std::uint64_t gateway, Request request);
  bool is_world_up();

  Desk* world_;
  Seats callers_;
  Seats scrapers_;
  /// A request that is dropped at once is replied to under it, and a reply may ask again.
  std::recursive_mutex mutex_;
  Relay* relay_ = nullptr;
  std::atomic<bool> is_gateway_ready_ = true;
  Desk gateway_;
};

}  // namespace shardless::inspect
