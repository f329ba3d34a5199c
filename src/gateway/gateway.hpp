#pragma once

#include "core/queue_gauge.hpp"
#include "ecs/executor.hpp"
#include "gateway/courier.hpp"
#include "gateway/omissions.hpp"
#include "gateway/pace.hpp"

namespace shardless::gateway {

/// Where a gateway meets its clients. It outlasts any one `Gateway`.
struct Frontage {
  std::vector<connection::Socket*> sockets{};
  connection::Key key{};
  /// What tokens call it.
  std::vector<connection::Address> public_addresses{};
  std::uint32_t max_clients = connection::AdmissionOptions{}.max_clients;
  int threads = 1;
  /// It is called on the thread that drives the gateway, at most a few times in a second.
  Logger log = [](std::string_view) {};
  /// See `connection::SpentTokenFile`.
  std::string spent_tokens_file{};
};

/// Holds client connections, and decides what each is sent. It does no input or output but on its sockets,
/// and never waits. The driver calls `receive`, passes `take_upload` on, and calls `apply` for each tick and
/// then `send`.
class Gateway {
 public:
  /// Throws `UsageError` for a mistake in the game's default interest.
  Gateway(const Catalogue& catalogue, const Frontage& frontage, GatewayId id, connection::UnixTime started);

  GatewayId id() const { return id_; }
  void receive(Instant now, connection::UnixTime date);
  Upload take_upload();
  /// The first upload of an epoch.
  Upload begin_epoch();
  /// All pieces of the next tick, the one with the ledger first.
  void apply(std::span<Piece> pieces, Instant now);
  /// Call it at about the tick rate even while no tick comes.
  void send(Instant now);
  /// Tells the clients to connect again, here or elsewhere.
  void shut_down(const std::string& reason, Instant now) { lobby_.shut_down(reason, now); }

  /// It takes no client before.
  bool has_had_a_tick() const { return mirror_.frame() != 0; }
  /// Whether it cannot go on, and must make way for one with another id.
  bool is_spent() const { return is_spent_; }
  GatewayStatistics statistics() const;

  /// The ready clients with the lowest user ids above `after`, in that order.
  std::vector<ClientCensus> clients(UserId after, std::size_t limit) const;
  /// None unless the user is ready. It starts counting the client's bytes, which ends 10 s after the last
  /// call.
  std::optional<ClientDetails> details(UserId user);
  std::vector<QueueGauge> queues() const;

 private:
  /// What one thread has while it sends.
  struct Hand {
    Hand(const Catalogue& catalogue, const Mirror& mirror) : bench(catalogue, mirror) {}

    Workbench bench;
    connection::Outbox outbox;
    std::uint64_t updates = 0;
    std::uint64_t bytes = 0;
  };

  void prepare(Patron& patron, bool has_frame, float pace, Instant now);
  /// Serves the first. The others are those that follow.
  void serve(std::span<Patron* const> patrons, const Beat& beat, Instant now, Hand& hand);
  void log_sparingly(std::string_view text);

  const Catalogue* catalogue_;
  const Frontage* frontage_;
  GatewayId id_;
  Logger log_ = [this](std::string_view text) { log_sparingly(text); };
  Instant now_;
  Instant log_window_ = Instant::min();
  int lines_logged_ = 0;
  std::shared_ptr<const Lens> usual_lens_;
  GatewayStatistics statistics_;
  connection::Server server_;
  Mirror mirror_{*catalogue_, server_.memory()};
  Omissions omissions_{mirror_, log_};
  Lists lists_{*catalogue_, mirror_};
  Demand demand_{*catalogue_};
  Backlog backlog_{id_};
  Lobby lobby_;
  Courier courier_{*catalogue_, mirror_, lobby_, log_};
  Executor executor_;
  std::deque<Hand> hands_;

  /// Of the mirror's frame.
  std::uint64_t tick_ = 0;
  Instant tick_came_;
  Pace pace_{catalogue_->plan.world.tick_hz};
  FrameNumber sent_frame_ = 0;
  bool has_other_past_ = false;
  bool is_spent_ = false;
};

}  // namespace shardless::gateway
