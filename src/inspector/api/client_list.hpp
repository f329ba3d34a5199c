#pragma once

#include "gateway/gateway.hpp"
#include "inspector/api/json_object.hpp"
#include "inspector/request.hpp"

namespace shardless::inspector {

/// Searches and sorts all clients of a gateway. It keeps what it last saw of each, to tell their traffic.
class ClientList {
 public:
  /// Adds `matches` and `list`, as the request's parameters ask.
  void add_to(JsonObject& response, const gateway::Gateway& gateway, const ApiRequest& request);

 private:
  struct Traffic {
    /// The connection's age and totals, as of the last measurement.
    double seconds = 0;
    std::uint64_t sent = 0;
    std::uint64_t received = 0;
    double sent_per_second = 0;
    double received_per_second = 0;
  };
  struct Row;

  std::vector<Row> measure(const gateway::Gateway& gateway);

  /// By user.
  absl::flat_hash_map<std::string, Traffic> traffic_;
};

}  // namespace shardless::inspector
