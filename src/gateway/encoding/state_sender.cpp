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
    } else {
      view.on_lost({log, section->log_size}, section->frame, entity_cache_->frame() + (has_frame ? 0 : 1));
    }
    log += section->log_size;
    ++section;
  });
  in_packets_.erase(in_packets_.begin(), section);
  log_.erase(log_.begin(), log);
  view.on_settled(in_packets_.empty() ? UINT32_MAX : in_packets_.front().frame);
}

void StateSender::on_received(std::uint64_t serial) {
  const auto section = std::ranges::find(in_messages_, serial, &InMessage::serial);
  if (section == in_messages_.end()) throw InputError("it confirms a state that it was not sent");
  view.on_acknowledged(section->log, section->frame, true);
  in_messages_.erase(section);
}

bool StateSender::send_as_message(protocol::Link& link, const Update& update, SendScratch& bench) {
  constexpr std::size_t max_unconfirmed = 64;
  if (credit_ <= 0 || debt_ > 0 || in_messages_.size() == max_unconfirmed ||
      link.statistics().send_queue > transport::max_engine_message)
    return false;
  InMessage& section = in_messages_.emplace_back(InMessage{++messages_sent_, entity_cache_->frame()});
  ByteWriter message = protocol::begin_message(protocol::FromGateway::state);
  message.count(section.serial);
  const ByteView bytes = bench.writer.write_alone(update, section.log);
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

void StateSender::send_large_ones(protocol::Link& link, SendScratch& bench) {
  const auto fits_packet = [&](const Update& update) {
    return bench.writer.size_alone(update) <= SectionWriter::sure_room;
  };
  if (std::ranges::all_of(bench.updates, fits_packet)) return;
  std::ranges::sort(bench.updates, std::greater{}, &Update::priority);
  std::erase_if(bench.updates, [&, is_first = true](const Update& update) mutable {
    // While the budget is short, a large one goes only once it is the most pressing after the avatar.
    const bool leads = std::exchange(is_first, is_first && update.priority >= Relevance::avatar_weight);
    if (fits_packet(update)) return false;
    const auto size = static_cast<double>(bench.writer.size_alone(update));
    if (!(leads || credit_ >= size) || !send_as_message(link, update, bench)) view.on_kept_back(update.row);
    return true;
  });
}

double StateSender::budget(const protocol::Link& link) const {
  // The link lets its last packet overdraw.
  const std::size_t allowance = link.allowance();
  return std::min(credit_, static_cast<double>(allowance == 0 ? 0 : allowance + protocol::max_payload));
}

void StateSender::earn(std::uint32_t frames) {
  const double per_frame =
      replication_schema_->options().bytes_per_second / replication_schema_->plan.world.tick_hz;
  const double most = std::max<double>(per_frame, protocol::max_payload);
  const double earned = per_frame * frames;
  // Half is kept for the others, so that one large entity never stops them.
  const double repaid = std::min(debt_, std::max(earned / 2, credit_ + earned - most));
  debt_ -= repaid;
  credit_ = std::min(credit_ + earned - repaid, most);
}

void StateSender::strain() {
  constexpr double seconds = 0.5;
  view.strain_until(entity_cache_->frame() + 1 +
                    static_cast<FrameNumber>(replication_schema_->ticks_in(seconds)));
}

void StateSender::prepare(protocol::Link& link, std::uint64_t tick, const ViewPass& look) {
  SendScratch& bench = look.bench;
  earn(look.beat.frames);
  quiet_frames_left_ -= look.beat.frames;
  bench.writer.begin(tick, view.handles().end());
  view.write_packed_runs(bench);

  send_large_ones(link, bench);
  if (bench.writer.take_all(bench.updates, budget(link))) return;
  strain();
  view.plan_singly(look);
  send_large_ones(link, bench);
  bench.writer.take_foremost(bench.updates, budget(link));
}

std::size_t StateSender::write(std::uint64_t packet, std::span<std::byte> room, SendScratch& bench) {
  constexpr double longest_quiet_seconds = 0.25;
  if (bench.writer.has_written_all() && (quiet_frames_left_ > 0 || !bench.updates.empty())) return 0;
  bench.log.clear();
  const std::size_t size = bench.writer.write(room, bench.log);
  if (size == 0) return 0;
  in_packets_.push_back({packet, entity_cache_->frame(), static_cast<std::uint32_t>(bench.log.size())});
  log_.insert(log_.end(), bench.log.begin(), bench.log.end());
  ++packets_in_beat_;
  credit_ -= static_cast<double>(size + SectionWriter::packet_overhead);
  quiet_frames_left_ = static_cast<std::int64_t>(replication_schema_->ticks_in(longest_quiet_seconds));
  return size;
}

void StateSender::count(BandwidthMeter& tally, const SendScratch& bench) const {
  const std::vector<SlotIndex> slots = view.slots();
  BitWriter heading;
  const auto add = [&](Handle handle, const Encoder::Record& record, std::size_t naming_bits) {
    heading.clear();
    bench.encoder.write_heading(bench.encoder.format(record.format), heading);
    tally.add(slots[handle], heading.bytes(), naming_bits + record.bits);
  };
  bench.writer.each_pile([&](const Encoder::Format& /*format*/, const SectionWriter::RunBucket& pile) {
    for (const Update& update : std::span{pile.updates}.first(pile.written))
      add(update.handle, update.record, bench.writer.handle_bits());
  });
  if (!bench.writer.has_written_packed_runs()) return;
  bench.packed_runs.each_written(
      view.groups(),
      [&](const GroupMember& member, const Encoder::Record& record) { add(member.handle, record, 1); });
}

void StateSender::trim() {
  view.trim();
  if (4 * in_packets_.size() < in_packets_.capacity()) in_packets_.shrink_to_fit();
  if (4 * log_.size() < log_.capacity()) log_.shrink_to_fit();
}

std::size_t StateSender::finish(const protocol::Link& link, SendScratch& bench) {
  constexpr FrameNumber frames_between_trims = 16;
  constexpr double most_frames_lost = 1.0 / 3;
  const FrameNumber frame = entity_cache_->frame();
  std::size_t sent = std::exchange(sent_in_messages_, 0) + bench.writer.members_written_in_packed_runs();
  if (!bench.writer.has_written_packed_runs()) view.on_lost({}, frame, frame + 1);
  bench.writer.each_pile([&](const Encoder::Format& format, const SectionWriter::RunBucket& pile) {
    const std::size_t members = pile.updates.size() - pile.holdings;
    for (std::size_t index = members; index < pile.updates.size(); ++index)
      index < pile.written ? view.on_sent(pile.updates[index]) : view.on_kept_back(pile.updates[index].row);
    if (pile.written < members) view.on_lost({}, frame, frame + 1);
    sent += format.run >= Run::whole ? pile.written : 0;
  });
  for (const Update& update : bench.updates) view.on_kept_back(update.row);

  // A group's turn is lost with any packet of its frame.
  const std::uint32_t packets = std::exchange(packets_in_beat_, 0);
  if (!bench.writer.has_written_all() || (packets > 1 && packets * link.statistics().loss > most_frames_lost))
    strain();
  bench.writer.clear();
  if (frame % frames_between_trims == 0) {
    trim();
    const std::uint64_t dropped = link.statistics().messages_dropped;
    bench.messages_dropped += dropped - std::exchange(messages_dropped_, dropped);
  }
  return sent;
}

}  // namespace shardless::gateway
