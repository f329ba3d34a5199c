#include "gateway/encoding/state_sender.hpp"

#include "transport/ticket.hpp"

namespace shardless::gateway {

void StateSender::settle(protocol::Link& link, Instant now, bool has_frame) {
  const InPacket* section = in_packets_.begin();
  const std::uint32_t* log = log_.begin();
  link.update(now, [&](std::uint64_t packet, bool is_acknowledged) {
    if (section == in_packets_.end() || section->packet != packet) return;
    if (is_acknowledged) {
      view.on_acknowledged({log, section->log_size}, section->frame);
      if (section->frame >= space_frame_) unacknowledged_space_.reset();
    } else {
      view.on_lost({log, section->log_size}, section->frame, entities_->frame() + (has_frame ? 0 : 1));
    }
    log += section->log_size;
    ++section;
  });
  in_packets_.erase(in_packets_.begin(), section);
  log_.erase(log_.begin(), log);
  view.on_settled(in_packets_.empty() ? UINT32_MAX : in_packets_.front().frame);
}

void StateSender::enter_space(EntityId space, std::uint64_t tick) {
  unacknowledged_space_ = {space, tick};
  space_frame_ = entities_->frame();
  view.forget_baselines();
}

void StateSender::on_received(std::uint64_t serial) {
  const auto section = std::ranges::find(in_messages_, serial, &InMessage::serial);
  if (section == in_messages_.end()) throw InputError("it confirms a state that it was not sent");
  view.on_acknowledged(section->log, section->frame, true);
  in_messages_.erase(section);
}

bool StateSender::send_as_message(protocol::Link& link, const Update& update, SendScratch& scratch) {
  constexpr std::size_t max_unconfirmed = 64;
  if (credit_ <= 0 || debt_ > 0 || in_messages_.size() == max_unconfirmed ||
      link.statistics().send_queue > transport::max_engine_message)
    return false;
  InMessage& section = in_messages_.emplace_back(InMessage{++messages_sent_, entities_->frame()});
  ByteWriter message = protocol::begin_message(protocol::FromGateway::state);
  message.count(section.serial);
  const ByteView bytes = scratch.writer.write_alone(update, section.log);
  message.raw(bytes.data(), bytes.size());
  link.send(protocol::LinkChannel::reliable, message.bytes());
  if (const auto size = static_cast<double>(message.size()); size <= credit_) {
    credit_ -= size;
  } else {
    debt_ = size;
  }
  view.on_sent(update, true);
  ++sent_in_messages_;
  return true;
}

void StateSender::send_large_ones(protocol::Link& link, SendScratch& scratch) {
  const auto fits_packet = [&](const Update& update) {
    return scratch.writer.size_alone(update) <= SectionWriter::guaranteed_room;
  };
  if (std::ranges::all_of(scratch.updates, fits_packet)) return;
  std::ranges::sort(scratch.updates, std::greater{}, &Update::priority);
  std::erase_if(scratch.updates, [&, is_first = true](const Update& update) mutable {
    // While the budget is short, a large one goes only once it is of the highest priority after the avatar.
    const bool leads = std::exchange(is_first, is_first && update.priority >= Relevance::avatar_weight);
    if (fits_packet(update)) return false;
    const auto size = static_cast<double>(scratch.writer.size_alone(update));
    if (!(leads || credit_ >= size) || !send_as_message(link, update, scratch)) view.on_deferred(update.row);
    return true;
  });
}

double StateSender::budget(const protocol::Link& link) const {
  // The link lets its last packet overdraw.
  const std::size_t allowance = link.allowance();
  return std::min(credit_, static_cast<double>(allowance == 0 ? 0 : allowance + protocol::max_payload));
}

void StateSender::earn(std::uint32_t frames) {
  const double per_frame = schema_->options().bytes_per_second / schema_->plan.world.tick_hz;
  const double most = std::max<double>(per_frame, protocol::max_payload);
  const double earned = per_frame * frames;
  // Half is kept for the others, so that one large entity never stops them.
  const double repaid = std::min(debt_, std::max(earned / 2, credit_ + earned - most));
  debt_ -= repaid;
  credit_ = std::min(credit_ + earned - repaid, most);
}

void StateSender::note_congestion() {
  constexpr double seconds = 0.5;
  view.set_congested_until(entities_->frame() + 1 + static_cast<FrameNumber>(schema_->ticks_in(seconds)));
}

void StateSender::prepare(protocol::Link& link, std::uint64_t tick, const ViewPass& pass) {
  SendScratch& scratch = pass.scratch;
  earn(pass.round.frames);
  quiet_frames_left_ = unacknowledged_space_ ? 0 : quiet_frames_left_ - pass.round.frames;
  scratch.writer.begin(tick, view.handles().end(), unacknowledged_space_);
  view.write_packed_runs(scratch);

  send_large_ones(link, scratch);
  if (scratch.writer.take_all(scratch.updates, budget(link))) return;
  note_congestion();
  view.plan_ungrouped(pass);
  send_large_ones(link, scratch);
  scratch.writer.take_by_priority(scratch.updates, budget(link));
}

std::size_t StateSender::write(std::uint64_t packet, std::span<std::byte> room, SendScratch& scratch) {
  constexpr double longest_quiet_seconds = 0.25;
  if (scratch.writer.has_written_all() && (quiet_frames_left_ > 0 || !scratch.updates.empty())) return 0;
  scratch.log.clear();
  const std::size_t size = scratch.writer.write(room, scratch.log);
  if (size == 0) return 0;
  in_packets_.push_back({packet, entities_->frame(), static_cast<std::uint32_t>(scratch.log.size())});
  log_.insert(log_.end(), scratch.log.begin(), scratch.log.end());
  ++packets_in_round_;
  credit_ -= static_cast<double>(size + SectionWriter::packet_overhead);
  quiet_frames_left_ = static_cast<std::int64_t>(schema_->ticks_in(longest_quiet_seconds));
  return size;
}

void StateSender::count(BandwidthMeter& meter, const SendScratch& scratch) const {
  const std::vector<SlotIndex> slots = view.slots();
  BitWriter run_header;
  const auto add = [&](Handle handle, const Encoder::Record& record, std::size_t naming_bits) {
    run_header.clear();
    scratch.encoder.write_run_header(scratch.encoder.format(record.format), run_header);
    meter.add(slots[handle], run_header.bytes(), naming_bits + record.bits);
  };
  scratch.writer.each_bucket([&](const Encoder::Format& /*format*/, const SectionWriter::RunBucket& bucket) {
    for (const Update& update : std::span{bucket.updates}.first(bucket.written))
      add(update.handle, update.record, scratch.writer.handle_bits());
  });
  if (!scratch.writer.has_written_packed_runs()) return;
  scratch.packed_runs.each_written(
      view.groups(),
      [&](const GroupMember& member, const Encoder::Record& record) { add(member.handle, record, 1); });
}

void StateSender::trim() {
  view.trim();
  if (4 * in_packets_.size() < in_packets_.capacity()) in_packets_.shrink_to_fit();
  if (4 * log_.size() < log_.capacity()) log_.shrink_to_fit();
}

std::size_t StateSender::finish(const protocol::Link& link, SendScratch& scratch) {
  constexpr FrameNumber frames_between_trims = 16;
  constexpr double most_frames_lost = 1.0 / 3;
  const FrameNumber frame = entities_->frame();
  std::size_t sent = std::exchange(sent_in_messages_, 0) + scratch.writer.members_written_in_packed_runs();
  if (!scratch.writer.has_written_packed_runs()) view.on_lost({}, frame, frame + 1);
  scratch.writer.each_bucket([&](const Encoder::Format& format, const SectionWriter::RunBucket& bucket) {
    const std::size_t members = bucket.updates.size() - bucket.ungrouped_count;
    for (std::size_t index = members; index < bucket.updates.size(); ++index)
      index < bucket.written ? view.on_sent(bucket.updates[index])
                             : view.on_deferred(bucket.updates[index].row);
    if (bucket.written < members) view.on_lost({}, frame, frame + 1);
    sent += format.run >= Run::whole ? bucket.written : 0;
  });
  for (const Update& update : scratch.updates) view.on_deferred(update.row);

  // A group's turn is lost with any packet of its frame.
  const std::uint32_t packets = std::exchange(packets_in_round_, 0);
  if (!scratch.writer.has_written_all() ||
      (packets > 1 && packets * link.statistics().loss > most_frames_lost))
    note_congestion();
  scratch.writer.clear();
  if (frame % frames_between_trims == 0) {
    trim();
    const std::uint64_t dropped = link.statistics().messages_dropped;
    scratch.messages_dropped += dropped - std::exchange(messages_dropped_, dropped);
  }
  return sent;
}

}  // namespace shardless::gateway
