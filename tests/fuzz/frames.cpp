#include "cluster/wire/wire_peer.hpp"
#include "fuzz/target.hpp"

#include <shardless/core/hash.hpp>

namespace shardless::fuzz {
namespace {

using cluster::WireFrame;
using cluster::WirePeer;

constexpr std::size_t frame_limit = 96;

/// Its window holds eight chunks, and it has more than that to send.
WirePeer busy_peer(WorkerIndex self) {
  WirePeer peer{self, {frame_limit, 3800}};
  peer.send(0, Bytes(400));
  peer.send(1, Bytes(60));
  peer.send(1, {});
  return peer;
}

/// Passes each frame to `take` as it would be published.
void drain(WirePeer& peer, Instant now, const auto& take) {
  ByteWriter out;
  while (const auto frame = peer.next_frame(now)) {
    write_frame(*frame, out);
    if (out.size() > frame_limit || !cluster::read_frame(out.bytes()))
      throw std::logic_error{"a peer sends a frame that would be dropped"};
    take(out.bytes());
  }
  if (peer.due() <= now) throw std::logic_error{"a peer's timer would spin"};
}

/// What one peer hears of another that loses some of its frames, each without its checksum.
Bytes received_with_loss(int one_in) {
  WirePeer near = busy_peer(0);
  WirePeer far = busy_peer(1);
  ByteWriter received;
  int count = 0;
  for (Instant now{}; now < Instant{std::chrono::milliseconds{300}}; now += std::chrono::milliseconds{30}) {
    drain(near, now, [&](auto bytes) { far.receive(*cluster::read_frame(bytes), now); });
    drain(far, now, [&](auto bytes) {
      if (++count % one_in == 0) return;
      near.receive(*cluster::read_frame(bytes), now);
      received.number(static_cast<std::uint8_t>(bytes.size() - sizeof(std::uint64_t)));
      received.raw(bytes.data(), bytes.size() - sizeof(std::uint64_t));
    });
  }
  return received.take();
}

/// A wire's handler must not throw, so here not even `InputError` is a refusal.
void run_frames(std::span<const std::byte> bytes) noexcept {
  WirePeer peer = busy_peer(0);
  ByteReader in{bytes};
  for (Instant now{}; in.remaining() != 0; now += std::chrono::milliseconds{7}) {
    drain(peer, now, [](auto) {});
    const std::size_t size = in.number<std::uint8_t>();
    const auto body = in.raw(std::min(size, in.remaining()));
    ByteWriter sealed;
    sealed.raw(body.data(), body.size());
    sealed.number(content_hash(body));
    if (const std::optional<WireFrame> frame = cluster::read_frame(sealed.bytes())) peer.receive(*frame, now);
  }
}

}  // namespace

Target frame_target() {
  return {"frame",
          [] { return std::vector{received_with_loss(2), received_with_loss(3), received_with_loss(100)}; },
          run_frames};
}

}  // namespace shardless::fuzz
