#include "cluster/wire/broker_wire.hpp"

namespace shardless::cluster {

BrokerWire::BrokerWire(nats::Broker& broker, Clock& clock, const std::string& prefix, WorkerIndex self,
                       WorkerIndex workers)
    : broker_(&broker),
      clock_(&clock),
      prefix_(prefix + '.'),
      self_(self),
      workers_(workers),
      limits_(broker.max_payload(), workers),
      inbox_(clock),
      timers_changed_(clock.make_signal()),
      subscription_(broker.subscribe(prefix_ + std::to_string(self),
                                     [this](std::span<const std::byte> bytes) { on_frame(bytes); })),
      timer_thread_(clock.start([this] { run_timers(); })) {}

BrokerWire::~BrokerWire() {
  const std::lock_guard lock{mutex_};
  stopping_ = true;
  timers_changed_->notify_all();
}

void BrokerWire::send(WorkerIndex to, Lane lane, Bytes message) {
  check_recipient(*this, to);
  const std::lock_guard lock{mutex_};
  Peer& peer = peer_at(to);
  peer.state.send(lane, std::move(message));
  publish_frames(peer);
}

Traffic BrokerWire::traffic() const {
  const std::lock_guard lock{mutex_};
  return traffic_;
}

BrokerWire::Peer& BrokerWire::peer_at(WorkerIndex index) {
  if (const auto found = peers_.find(index); found != peers_.end()) return found->second;
  return peers_.emplace(index, Peer{index, prefix_ + std::to_string(index), {self_, limits_}}).first->second;
}

void BrokerWire::on_frame(std::span<const std::byte> bytes) {
  const std::optional<WireFrame> frame = read_frame(bytes);
  if (!frame || frame->from >= workers_ || frame->from == self_) return;
  std::vector<WirePeer::Arrival> arrivals;
  {
    const std::lock_guard lock{mutex_};
    Peer& peer = peer_at(frame->from);
    arrivals = peer.state.receive(*frame, clock_->now());
    publish_frames(peer);
  }
  for (auto& [lane, message] : arrivals) inbox_.add(lane, {frame->from, std::move(message)});
}

void BrokerWire::publish_frames(Peer& peer) {
  const std::uint64_t resent_before = peer.state.resent();
  const Instant now = clock_->now();
  while (const std::optional<WireFrame> frame = peer.state.next_frame(now)) {
    write_frame(*frame, frame_);
    broker_->publish(peer.subject, frame_.bytes());
    ++traffic_.messages;
    traffic_.bytes += frame_.size();
  }
  traffic_.resent += peer.state.resent() - resent_before;

  if (peer.due == peer.state.due()) return;
  timers_.erase({peer.due, peer.index});
  peer.due = peer.state.due();
  if (peer.due != Instant::max()) timers_.emplace(peer.due, peer.index);
  // Most timers are cancelled by the next message. Waking the thread for each would slow every hop.
  if (peer.due < wakes_at_) {
    wakes_at_ = peer.due;
    timers_changed_->notify_all();
  }
}

void BrokerWire::run_timers() {
  std::unique_lock lock{mutex_};
  while (!stopping_) {
    wakes_at_ = timers_.empty() ? Instant::max() : timers_.begin()->first;
    if (wakes_at_ <= clock_->now()) {
      publish_frames(peers_.at(timers_.begin()->second));
    } else {
      timers_changed_->wait_until(lock, wakes_at_);
    }
  }
}

}  // namespace shardless::cluster
