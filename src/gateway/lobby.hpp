#pragma once

#include "gateway/backlog.hpp"
#include "gateway/patron.hpp"

#include <shardless/gateway/statistics.hpp>

namespace shardless::gateway {

using Logger = std::function<void(std::string_view text)>;

/// The way in: it greets a gateway's clients, keeps the list of them, and puts what they do into the backlog.
class Lobby final : public connection::Server::Handler {
 public:
  struct Ties {
    const Catalogue& catalogue;
    const Mirror& mirror;
    connection::Server& server;
    Backlog& backlog;
    Demand& demand;
    GatewayStatistics& statistics;
    const Logger& log;
  };

  /// Connections are numbered on from `first_connection`.
  Lobby(const Ties& ties, std::uint64_t first_connection);

  void receive(Instant now, connection::UnixTime date, std::uint64_t tick, bool is_world_still);
  /// Ends all connections without a word to the world, which gives their users time to come back.
  void shut_down(const std::string& reason, Instant now);
  void evict(const Eviction& eviction) const;

  /// Null unless the user is connected and ready.
  Patron* find(UserId user) const;
  /// In no order, but that of `sort_by_place`.
  std::span<Patron* const> patrons() const { return patrons_; }
  /// Neighbours are sent the same records, which are then still in the cache.
  void sort_by_place();
  /// The users that have become ready or gone since the last call, each with which.
  std::vector<std::pair<UserId, bool>> take_comings() { return std::exchange(comings_, {}); }

  void on_connect(connection::ClientIndex client, const connection::Identity& identity) override;
  void expect(connection::ClientIndex client, connection::Fetch what) const override;
  void on_message(connection::ClientIndex client, connection::Channel channel, ByteView message) override;
  bool on_state(connection::ClientIndex client, std::uint64_t packet, ByteView section) override;
  void on_disconnect(connection::ClientIndex client, const connection::Ending& ending) override;
  void on_refusal(std::uint64_t user, const connection::Ending& ending) override;

 private:
  void admit(Patron& patron);
  void watch_cells(Patron& patron, bool watches);
  double seconds_to_come_back(const Patron& patron, const connection::Ending& ending) const;

  Ties ties_;
  Bytes schema_;
  ByteWriter input_;
  std::uint64_t next_connection_;
  Instant now_;
  std::uint64_t tick_ = 0;
  bool is_world_still_ = false;
  bool is_shutting_down_ = false;
  /// By client index.
  std::vector<connection::HugePool::Owned<Patron>> seats_;
  std::vector<Patron*> patrons_;
  absl::flat_hash_map<std::uint64_t, Patron*> by_user_;
  std::vector<std::pair<UserId, bool>> comings_;
};

}  // namespace shardless::gateway
