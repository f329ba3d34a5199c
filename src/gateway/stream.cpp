#include "gateway/stream.hpp"

#include "replicate/ticket.hpp"

namespace shardless::gateway {

void Stream::settle(connection::Link& link, Instant now, bool has_frame) {
  constexpr std::size_t max_spare_logs = 2;
  link.update(now, [&](std::uint64_t packet, bool is_acknowledged) {
    if (in_packets_.empty() || in_packets_.front().number != packet) return;
    Section& section = in_packets_.front();
    if (is_acknowledged) {
      view.on_acknowledged(section.log, section.frame);
    } else {
      view.on_lost(section.log, section.frame, mirror_->frame() + (has_frame ? 0 : 1));
    }
    if (spare_logs_.size() < max_spare_logs) spare_logs_.push_back(std::move(section.log));
    in_packets_.pop_front();
  });
  view.on_settled(in_packets_.empty() ? UINT32_MAX : in_packets_.front().frame);
}

void Stream::fetch(int stage) {
  if (stage == 0) view.fetch_turns();
  if (in_packets_.empty()) return;
  const Section& oldest = in_packets_.front();
  if (stage == 0) fetch_ahead(&oldest);
  if (stage == 1) fetch_ahead(oldest.log.data(), oldest.log.size() * sizeof(Handle));
  if (stage == 2) view.fetch(oldest.log, oldest.frame);
}

void Stream::on_received(std::uint64_t serial) {
  const auto section = std::ranges::find(in_messages_, serial, &Section::number);
  if (section == in_messages_.end()) throw InputError("it confirms a state that it was not sent");
  view.on_acknowledged(section->log, section->frame, true);
  in_messages_.erase(section);
}

bool Stream::send_as_message(connection::Link& link, const Update& update, Workbench& bench) {
  constexpr std::size_t max_unconfirmed = 64;
  if (credit_ <= 0 || in_messages_.size() == max_unconfirmed ||
      link.statistics().send_queue > replicate::max_engine_message)
    return false;
  Section& section = in_messages_.emplace_back(Section{++messages_sent_, mirror_->frame()});
  ByteWriter message = replicate::begin_message(replicate::FromGateway::state);
  message.count(section.number);
  const ByteView bytes = bench.writer.write_alone(update, section.log);
  message.raw(bytes.data(), bytes.size());
  link.send(connection::Channel::reliable, message.bytes());
  credit_ -= static_cast<double>(message.size());
  view.on_sent(update, true);
  ++sent_in_messages_;
  return true;
}

std::size_t Stream::prepare(connection::Link& link, std::uint64_t tick, std::uint32_t frames,
                            Workbench& bench) {
  constexpr std::size_t message_heading = 16;
  const double per_frame = catalogue_->options().bytes_per_second / catalogue_->plan.world.tick_hz;
  credit_ = std::min(credit_ + (per_frame * frames), std::max<double>(per_frame, connection::max_payload));
  quiet_frames_left_ -= frames;
  bench.writer.begin(tick, view.handles());

  std::size_t too_large = 0;
  const auto fits_packet = [&](const Update& update) {
    return bench.writer.size_alone(update) <= SectionWriter::sure_room;
  };
  if (!std::ranges::all_of(bench.updates, fits_packet)) {
    std::ranges::sort(bench.updates, std::greater{}, &Update::priority);
    std::erase_if(bench.updates, [&, is_first = true](const Update& update) mutable {
      // While the budget is short, a large one goes only once it is the most pressing after the avatar.
      const bool leads = std::exchange(is_first, is_first && update.priority >= Verdict::avatar_weight);
      if (fits_packet(update)) return false;
      const std::size_t size = bench.writer.size_alone(update);
      if (size + message_heading > replicate::max_engine_message) {
        too_large = size;
      } else if (!(leads || credit_ >= static_cast<double>(size)) || !send_as_message(link, update, bench)) {
        view.on_kept_back(update.handle);
      }
      return true;
    });
  }
  // The link lets its last packet overdraw.
  const std::size_t allowance = link.allowance();
  bench.writer.choose(
      bench.updates,
      std::min(credit_, static_cast<double>(allowance == 0 ? 0 : allowance + connection::max_payload)));
  return too_large;
}

std::size_t Stream::write(std::uint64_t packet, std::span<std::byte> room, Workbench& bench) {
  constexpr double longest_quiet_seconds = 0.25;
  if (bench.writer.unwritten().empty() && (quiet_frames_left_ > 0 || !bench.updates.empty())) return 0;
  Section section{packet, mirror_->frame()};
  if (!spare_logs_.empty()) {
    section.log = std::move(spare_logs_.back());
    section.log.clear();
    spare_logs_.pop_back();
  }
  const std::size_t size = bench.writer.write(room, section.log);
  if (size == 0) return 0;
  in_packets_.push_back(std::move(section));
  credit_ -= static_cast<double>(size + SectionWriter::packet_overhead);
  quiet_frames_left_ = static_cast<std::int64_t>(catalogue_->ticks_in(longest_quiet_seconds));
  return size;
}

void Stream::count(Tally& tally, const Workbench& bench) {
  for (const Update& update : bench.writer.written()) {
    tally.add(view.slot_of(update.handle), bench.encoder.format(update.record.format),
              bench.writer.handle_bits() + update.record.bits);
  }
}

std::size_t Stream::finish(Workbench& bench) {
  std::size_t sent = std::exchange(sent_in_messages_, 0);
  for (const Update& update : bench.writer.written()) {
    view.on_sent(update);
    sent += bench.encoder.format(update.record.format).run >= Run::whole ? 1 : 0;
  }
  for (const Update& update : bench.writer.unwritten()) view.on_kept_back(update.handle);
  for (const Update& update : bench.updates) view.on_kept_back(update.handle);
  return sent;
}

}  // namespace shardless::gateway
