#include "gateway/section_writer.hpp"

namespace shardless::gateway {

void SectionWriter::begin(std::uint64_t tick, Handle handles) {
  tick_ = tick;
  handle_bits_ = std::max(replicate::width_of(std::max(handles, 1U) - 1), 1U);
  chosen_.clear();
  next_ = 0;
}

std::size_t SectionWriter::size_alone(const Update& update) const {
  return (header_bits + encoder_->format(update.record.format).bits + 1 + handle_bits_ + update.record.bits +
          7) /
         8;
}

ByteView SectionWriter::write_alone(const Update& update, SectionLog& log) {
  write_header();
  write_run({&update, 1}, log);
  return out_.bytes();
}

std::size_t SectionWriter::count_formats(std::span<const Update> updates, double budget) {
  // It errs on the safe side: each packet may repeat a format, and a count may be long.
  constexpr std::size_t per_packet = packet_overhead + 16;
  constexpr std::size_t count_bits = 21;
  const auto most_bits =
      static_cast<std::int64_t>(8 * (budget - per_packet) * sure_room / (sure_room + per_packet));
  for (const std::uint32_t format : formats_used_) counts_[format] = 0;
  formats_used_.clear();
  std::int64_t bits = 0;
  for (std::size_t index = 0; index < updates.size(); ++index) {
    const Encoder::Record& record = updates[index].record;
    const bool is_first = counts_[record.format] == 0;
    bits += handle_bits_ + record.bits + (is_first ? encoder_->format(record.format).bits + count_bits : 0);
    if (bits > most_bits) return index;
    if (is_first) formats_used_.push_back(record.format);
    ++counts_[record.format];
  }
  return updates.size();
}

void SectionWriter::choose(std::vector<Update>& updates, double budget) {
  counts_.resize(std::max(counts_.size(), encoder_->formats()));
  std::size_t count = count_formats(updates, budget);
  if (count < updates.size()) {
    const auto most = static_cast<std::ptrdiff_t>(
        std::clamp<double>(8 * budget / handle_bits_, 0, static_cast<double>(updates.size())));
    std::ranges::partial_sort(updates, updates.begin() + most, std::greater{}, &Update::priority);
    count = count_formats(updates, budget);
  }
  std::uint32_t start = 0;
  for (const std::uint32_t format : formats_used_) start += std::exchange(counts_[format], start);
  chosen_.resize(count);
  for (const Update& update : std::span{updates}.first(count))
    chosen_[counts_[update.record.format]++] = update;
  updates.erase(updates.begin(), updates.begin() + static_cast<std::ptrdiff_t>(count));
}

void SectionWriter::write_header() {
  out_.clear();
  out_.put(tick_, replicate::tick_bits);
  out_.put(handle_bits_, replicate::handle_width_bits);
}

void SectionWriter::write_run(std::span<const Update> run, SectionLog& log) {
  const Encoder::Format& format = encoder_->format(run.front().record.format);
  out_.append(format.bytes.data(), format.bits);
  out_.put_count(run.size());
  log.resize(log.size() + 3 + run.size());
  std::uint32_t* entry = &log[log.size() - 3 - run.size()];
  std::uint32_t& heading = *entry++;
  *entry++ = static_cast<std::uint32_t>(format.parts);
  *entry++ = static_cast<std::uint32_t>(format.parts >> 32U);
  const std::size_t short_ones = out_.put_each(run, [handle_bits = handle_bits_](const Update& update) {
    const bool is_inline = update.record.bits <= Encoder::max_inline_bits;
    return std::pair{update.handle | (update.record.content << handle_bits),
                     is_inline ? handle_bits + update.record.bits : UINT32_MAX};
  });
  for (const Update& update : run.subspan(short_ones))
    encoder_->write(update.handle, handle_bits_, update.record, out_);
  std::uint32_t is_complete = 1;
  for (const Update& update : run) {
    *entry++ = update.handle;
    is_complete &= update.is_complete ? 1U : 0U;
  }
  heading = static_cast<std::uint32_t>(run.size() << RunLog::count_shift) |
            (is_complete << RunLog::complete_bit) |
            (std::min(format.pace, RunLog::max_pace) << RunLog::pace_shift) |
            static_cast<std::uint32_t>(format.run);
}

std::size_t SectionWriter::write(std::span<std::byte> room, SectionLog& log) {
  const std::size_t first = next_;
  write_header();
  while (next_ < chosen_.size()) {
    const std::uint32_t format = chosen_[next_].record.format;
    std::size_t bits =
        out_.size() + encoder_->format(format).bits + BitWriter::size_of_count(chosen_.size() - next_);
    std::size_t end = next_;
    for (; end < chosen_.size() && chosen_[end].record.format == format; ++end) {
      bits += handle_bits_ + chosen_[end].record.bits;
      if (bits > 8 * room.size()) break;
    }
    if (end == next_) break;
    write_run(std::span{chosen_}.subspan(next_, end - next_), log);
    next_ = end;
  }
  if (out_.bytes().size() > room.size() || (next_ == first && first < chosen_.size())) return 0;
  std::ranges::copy(out_.bytes(), room.begin());
  return out_.bytes().size();
}

}  // namespace shardless::gateway
