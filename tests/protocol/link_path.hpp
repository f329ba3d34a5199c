#pragma once

#include "transport/rig.hpp"

namespace shardless::transport {

/// One end of a path, with what it sends and what came of that.
struct Side {
  Link link;
  Received received{};
  /// What it offers in each tick.
  std::size_t state_bytes = 0;
  std::size_t state_bytes_refused = 0;
  std::map<std::uint64_t, std::string> states_sent{};
  std::vector<std::pair<std::uint64_t, bool>> outcomes{};
  DelayLine inbox{};
};

/// Two links with no netcode between them.
struct Path {
  explicit Path(const PathConditions& wanted = {}, std::uint64_t seed = 1, const LinkOptions& options = {})
      : conditions(wanted), random(seed), near{Link{options, now}}, far{Link{options, now}} {}

  Instant now{};
  PathConditions conditions;
  Random random;
  Side near;
  Side far;
  /// A router on the way to `far`: its bytes a second, and how long a queue it holds.
  double capacity = 0;
  Duration longest_queue{};
  Instant router_free{};
  std::size_t bytes_routed = 0;

  void step() {
    now += tick;
    serve(near, far);
    serve(far, near);
  }

  void run_for(Duration duration) {
    for (const Instant end = now + duration; now < end;) step();
  }

  /// How long it took, or the longest if it never held.
  Duration run_until(FunctionRef<bool()> holds, Duration longest = 60s) {
    const Instant start = now;
    while (now - start < longest && !holds()) step();
    return now - start;
  }

 private:
  void serve(Side& side, Side& other) {
    due_.clear();
    side.inbox.take_due(now, due_);
    for (std::size_t index = 0; index < due_.size(); ++index)
      side.link.receive(due_.bytes(index), now, side.received);
    side.link.update(
        now, [&](std::uint64_t packet, bool arrived) { side.outcomes.emplace_back(packet, arrived); });
    std::size_t left = side.state_bytes;
    const auto state = [&](std::uint64_t packet, std::span<std::byte> room) {
      const std::size_t size = std::min(left, room.size());
      if (size == 0) return size;
      std::ranges::fill(room.first(size), static_cast<std::byte>(packet));
      side.states_sent[packet] = text_of(room.first(size));
      left -= size;
      return size;
    };
    std::array<std::byte, max_payload> packet{};
    while (const std::size_t size = side.link.write(packet, now, state)) carry({packet.data(), size}, other);
    side.state_bytes_refused += left;
  }

  void carry(ByteView packet, Side& to) {
    Instant leaves = now;
    if (capacity != 0 && &to == &far) {
      if (router_free - now > longest_queue) return;
      leaves = router_free =
          std::max(router_free, now) + from_seconds(static_cast<double>(packet.size()) / capacity);
      bytes_routed += packet.size();
    }
    to.inbox.push({}, packet, leaves, conditions, random);
  }

  Datagrams due_;
};

}  // namespace shardless::transport
