#pragma once

#include "cluster/wire/wire_inbox.hpp"
#include "cluster/wire/wire_peer.hpp"
#include "nats/broker.hpp"

namespace shardless::cluster {

/// What a wire has published, acknowledgements and headers included.
struct Traffic {
  std::uint64_t messages = 0;
  std::uint64_t bytes = 0;
  /// The messages that repeated a lost one.
  std::uint64_t resent = 0;
};

/// A wire over core NATS, which loses messages and caps their size. It never gives up on a peer, and goes on
/// acknowledging and resending until it is destroyed. The destructor waits, so hold no mutex then.
class BrokerWire final : public Wire {
 public:
  /// `prefix` is unique to one epoch of one world. The process listens on `prefix.<self>`.
  BrokerWire(nats::Broker& broker, Clock& clock, const std::string& prefix, WorkerIndex self,
             WorkerIndex workers);
  ~BrokerWire() override;

  WorkerIndex self() const override { return self_; }
  WorkerIndex workers() const override { return workers_; }

  void send(WorkerIndex to, Lane lane, Bytes message) override;
  std::optional<Message> poll(Lane lane) override { return inbox_.poll(lane); }
  Message receive(Lane lane) override { return inbox_.receive(lane); }
  void hang_up() override { inbox_.hang_up(); }

  Traffic traffic() const;

 private:
  struct Peer {
    WorkerIndex index;
    std::string subject;
    WirePeer state;
    /// Its entry in `timers_`, if any.
    Instant due = Instant::max();
  };

  Peer& peer_at(WorkerIndex index);
  void on_frame(std::span<const std::byte> bytes);
  void publish_frames(Peer& peer);
  void run_timers();

  nats::Broker* broker_;
  Clock* clock_;
  std::string prefix_;
  WorkerIndex self_;
  WorkerIndex workers_;
  WireLimits limits_;
  /// It has a mutex of its own, so that a stalled connection holds up neither readers nor `hang_up`.
  WireInbox inbox_;

  /// Is held while publishing, since frames must leave in the order of their serials.
  mutable std::mutex mutex_;
  std::map<WorkerIndex, Peer> peers_;
  ByteWriter frame_;
  Traffic traffic_;
  std::set<std::pair<Instant, WorkerIndex>> timers_;
  std::unique_ptr<Clock::Signal> timers_changed_;
  Instant wakes_at_ = Instant::min();
  bool stopping_ = false;

  std::unique_ptr<nats::Broker::Subscription> subscription_;
  std::unique_ptr<Clock::Thread> timer_thread_;
};

}  // namespace shardless::cluster
