#pragma once

#include "connection/server.hpp"
#include "gateway/tally.hpp"
#include "gateway/view.hpp"

#include <deque>

namespace shardless::gateway {

/// Brings one client's view up to date over its link, within its budget.
class Stream {
 public:
  Stream(const Catalogue& catalogue, const Mirror& mirror, Holdings::Space& space)
      : view(mirror, space), catalogue_(&catalogue), mirror_(&mirror) {}

  /// Brings what `settle` and the plan begin with into the cache. Each stage, from 0, needs what the one
  /// before fetched.
  void fetch(int stage);
  static constexpr int fetch_stages = 3;

  /// Before the view's plan: tells it what has become of earlier sections.
  void settle(connection::Link& link, Instant now, bool has_frame);
  /// After the plan: chooses from `bench.updates`, and sends those that are too large for a packet as
  /// messages. Returns the size of one that is too large even for that, or 0.
  std::size_t prepare(connection::Link& link, std::uint64_t tick, std::uint32_t frames, Workbench& bench);
  /// The link's `StateWriter`.
  std::size_t write(std::uint64_t packet, std::span<std::byte> room, Workbench& bench);
  /// Adds what has been written.
  void count(Tally& tally, const Workbench& bench);
  /// Returns how many entities were sent.
  std::size_t finish(Workbench& bench);

  /// The client has the section that came in this message.
  void on_received(std::uint64_t serial);

  View view;

 private:
  struct Section {
    /// Of its packet or message.
    std::uint64_t number = 0;
    FrameNumber frame = 0;
    SectionLog log{};
  };

  bool send_as_message(connection::Link& link, const Update& update, Workbench& bench);

  const Catalogue* catalogue_;
  const Mirror* mirror_;
  std::deque<Section> in_packets_;
  std::vector<Section> in_messages_;
  std::vector<SectionLog> spare_logs_;
  std::uint64_t messages_sent_ = 0;
  std::size_t sent_in_messages_ = 0;
  /// In bytes. A message may overdraw it.
  double credit_ = 0;
  /// Frames until the client is told the time even if nothing has changed.
  std::int64_t quiet_frames_left_ = 0;
};

}  // namespace shardless::gateway
