#pragma once

#include "gateway/encoding/state_sender.hpp"
#include "gateway/interest/subscription_counts.hpp"
#include "gateway/sessions/input_validator.hpp"

#include <shardless/gateway/statistics.hpp>

namespace shardless::gateway {

/// All that a gateway has of one client.
struct ClientSession {
  ClientSession(const ReplicationSchema& schema, const EntityCache& entities,
                std::pmr::memory_resource& memory, transport::ClientIndex client, protocol::Link& its_link,
                UserId its_user, std::uint64_t its_connection, Duration silence_limit, Instant now)
      : index(client),
        link(&its_link),
        user(its_user),
        connection(its_connection),
        arrived(now),
        validator(schema, user, connection, silence_limit, now),
        viewer(schema, entities, user),
        sender(schema, entities, memory) {}

  /// Ends the connection, and tells the client not to make another.
  void dismiss(std::string reason) const {
    link->send(protocol::LinkChannel::reliable,
               protocol::begin_message(protocol::FromGateway::dismissal).bytes());
    link->close(std::move(reason));
  }

  void add_link_counts_to(GatewayStatistics& statistics) const {
    const protocol::LinkStatistics counts = link->statistics();
    statistics.packets_sent += counts.packets_sent;
    statistics.packets_lost += counts.packets_lost;
  }

  /// Brings into the CPU's cache all that lies before one of its members.
  void prefetch_up_to(const auto& member) const {
    prefetch_memory(this,
                    reinterpret_cast<const std::byte*>(&member) - reinterpret_cast<const std::byte*>(this));
  }

  transport::ClientIndex index;
  protocol::Link* link;
  UserId user;
  std::uint64_t connection;
  Instant arrived;
  /// Its token's, until it is ready.
  Bytes data;
  /// Whether it has accepted the schema. Only then does the world hear of it.
  bool is_ready = false;
  bool watches_cells = false;
  /// The last that it was told of, of both.
  float pace = 1;
  EntityId avatar;
  std::uint64_t bytes_counted = 0;
  /// Only while the inspector looks at it.
  std::unique_ptr<BandwidthMeter> meter;
  InputValidator validator;
  Viewer viewer;
  SubscriptionCounts::ClientKeys subscriptions;
  StateSender sender;
};

}  // namespace shardless::gateway
