#include "gateway/encoding/state_sender.hpp"

namespace shardless::gateway {

void StateSender::settle(protocol::Link& link, Instant now) {
  link.update(now, [&](std::uint64_t packet, bool is_acknowledged) {
    view.views.log.settle(packet, [&](FrameNumber frame, std::span<const SentSeats> entries) {
      for (const SentSeats& entry : entries) view.on_settled(entry, is_acknowledged);
      if (is_acknowledged && frame >= space_frame_) unacknowledged_space_.reset();
    });
  });
}

void StateSender::enter_space(EntityId space, std::uint64_t tick) {
  unacknowledged_space_ = {space, tick};
  space_frame_ = entities_->frame();
  view.views.forget_baselines();
}

void StateSender::on_received(std::uint64_t serial) {
  const std::optional<SentSeats> entry = view.views.log.take_message(serial);
  if (!entry) throw InputError("it confirms a state that it was not sent");
  if (entry->view == SentSeats::nothing) return;
  view.views.on_acknowledged(*entry);
  TileView& confirmed = view.views[entry->view];
  confirmed.is_in_message = false;
  if (confirmed.owed != 0 || confirmed.wants_pass) view.views.hurry(entry->view);
}

void StateSender::prepare(const protocol::Link& link, std::uint64_t tick, const SendRound& round,
                          BandwidthMeter* meter, ViewWriter& writer) {
  budget_.earn(schema_->options().bytes_per_second / schema_->plan.world.tick_hz, round.frames,
               avatar_bytes_);
  is_spent_ = false;
  quiet_frames_left_ = unacknowledged_space_ ? 0 : quiet_frames_left_ - round.frames;
  writer.begin({&view, &budget_, meter, &link}, tick, unacknowledged_space_);
}

std::size_t StateSender::write(std::uint64_t packet, std::span<std::byte> room, ViewWriter& writer) {
  constexpr double longest_quiet_seconds = 0.25;
  // A header alone may overdraw the budget.
  constexpr std::size_t largest_header = 32;
  if (is_spent_ || room.size() < largest_header || (writer.has_written_all() && quiet_frames_left_ > 0))
    return 0;
  const double allowed = std::max(budget_.credit() - SectionWriter::packet_overhead, 0.0);
  is_spent_ = allowed < static_cast<double>(room.size());
  const ByteView section =
      writer.write(is_spent_ ? static_cast<std::size_t>(allowed) : room.size(), is_spent_);
  if (writer.has_written_nothing() && (!writer.has_written_all() || quiet_frames_left_ > 0)) return 0;
  std::memcpy(room.data(), section.data(), section.size());
  view.views.log.end_packet(packet, entities_->frame());
  budget_.spend(section.size() + SectionWriter::packet_overhead);
  quiet_frames_left_ = static_cast<std::int64_t>(schema_->ticks_in(longest_quiet_seconds));
  return section.size();
}

bool StateSender::send_large_ones(protocol::Link& link, ViewWriter& writer) {
  if (writer.messages.empty()) return false;
  for (const Bytes& message : std::exchange(writer.messages, {}))
    link.send(protocol::LinkChannel::reliable, message);
  return true;
}

std::size_t StateSender::finish(const protocol::Link& link, SendScratch& scratch) {
  constexpr FrameNumber frames_between_counts = 16;
  if (entities_->frame() % frames_between_counts == 0) {
    const std::uint64_t dropped = link.statistics().messages_dropped;
    scratch.messages_dropped += dropped - std::exchange(messages_dropped_, dropped);
  }
  if (const std::size_t bytes = scratch.writer.avatar_bytes(); bytes != 0)
    avatar_bytes_ = static_cast<std::uint32_t>(bytes + SectionWriter::packet_overhead);
  return scratch.writer.finish();
}

}  // namespace shardless::gateway
