#include "gateway/encoding/section_writer.hpp"

namespace shardless::gateway {

void SectionWriter::clear() {
  for (const std::uint32_t format : formats_used_) {
    RunBucket& bucket = buckets_[format];
    bucket.updates.clear();
    bucket.ungrouped_count = bucket.bits = bucket.written = 0;
  }
  formats_used_.clear();
  packed_runs_.clear();
  packed_run_bits_.clear();
  next_ = next_packed_run_ = 0;
}

std::size_t SectionWriter::members_written_in_packed_runs() const {
  std::size_t members = 0;
  for (const WrittenRun& packed_run : std::span{packed_runs_}.first(next_packed_run_))
    members += packed_run.members;
  return members;
}

void SectionWriter::open_bucket(std::uint32_t format) {
  if (format >= buckets_.size()) buckets_.resize(encoder_->formats());
  formats_used_.push_back(format);
}

void SectionWriter::begin(std::uint64_t tick, Handle handles,
                          const std::optional<protocol::SpaceEntry>& space) {
  tick_ = tick;
  space_ = space;
  header_bits_ = protocol::tick_bits + protocol::handle_width_bits;
  if (space)
    header_bits_ += protocol::handle_width_bits + 64 + BitWriter::size_of_count(tick - space->tick + 1);
  handle_bits_ = std::max(protocol::width_of(std::max(handles, 1U) - 1), 1U);
}

std::size_t SectionWriter::size_alone(const Update& update) const {
  return (header_bits_ + encoder_->format(update.record.format).run_header.bits + 1 + handle_bits_ +
          update.record.bits + 7) /
         8;
}

ByteView SectionWriter::write_alone(const Update& update, SectionLog& log) {
  write_header();
  write_run({&update, 1});
  log_run({&update, 1}, log);
  return out_.bytes();
}

std::optional<std::size_t> SectionWriter::add_within(std::span<const Update> updates, double budget) {
  // It errs on the safe side: each packet may repeat a format, and a count may be long.
  constexpr std::size_t per_packet = packet_overhead + 16;
  constexpr std::size_t count_bits = 21;
  const auto most_bits = static_cast<std::size_t>(
      std::max(8 * (budget - per_packet) * guaranteed_room / (guaranteed_room + per_packet), 0.0));
  std::size_t bits = packed_run_bits_.size();
  each_bucket([&](const Encoder::Format& format, const RunBucket& bucket) {
    bits += format.run_header.bits + count_bits + bucket.bits + (bucket.updates.size() * handle_bits_);
  });
  if (bits > most_bits) return std::nullopt;
  for (std::size_t index = 0; index < updates.size(); ++index) {
    const Encoder::Record& record = updates[index].record;
    const bool is_first = record.format >= buckets_.size() || buckets_[record.format].updates.empty();
    bits += handle_bits_ + record.bits +
            (is_first ? encoder_->format(record.format).run_header.bits + count_bits : 0);
    if (bits > most_bits) return index;
    RunBucket& bucket = bucket_for(record.format);
    bucket.updates.push_back(updates[index]);
    bucket.bits += record.bits;
    ++bucket.ungrouped_count;
  }
  return updates.size();
}

bool SectionWriter::take_all(std::vector<Update>& updates, double budget) {
  const bool fits = add_within(updates, budget) == updates.size();
  fits ? updates.clear() : clear();
  return fits;
}

void SectionWriter::take_by_priority(std::vector<Update>& updates, double budget) {
  const auto most = static_cast<std::ptrdiff_t>(
      std::clamp<double>(8 * budget / handle_bits_, 0, static_cast<double>(updates.size())));
  std::ranges::partial_sort(updates, updates.begin() + most, std::greater{}, &Update::priority);
  updates.erase(updates.begin(),
                updates.begin() + static_cast<std::ptrdiff_t>(add_within(updates, budget).value_or(0)));
}

void SectionWriter::write_header() {
  out_.clear();
  out_.put(tick_, protocol::tick_bits);
  if (space_) {
    out_.put(0, protocol::handle_width_bits);
    out_.put(space_->space.value, 64);
    out_.put_count(tick_ - space_->tick + 1);
  }
  out_.put(handle_bits_, protocol::handle_width_bits);
}

void SectionWriter::write_run(std::span<const Update> run) {
  const Encoder::Format& format = encoder_->format(run.front().record.format);
  encoder_->write_run_header(format, out_);
  out_.put_count(run.size());
  std::size_t bits = 0;
  for (const Update& update : run) bits += handle_bits_ + update.record.bits;
  out_.put_burst(bits, [&, handle_bits = handle_bits_](BitWriter::Burst& burst) {
    for (const Update& update : run) {
      burst.put_short(update.handle, handle_bits);
      encoder_->write(update.record, burst);
    }
  });
}

void SectionWriter::log_run(std::span<const Update> run, SectionLog& log) const {
  const Encoder::Format& format = encoder_->format(run.front().record.format);
  const std::uint32_t is_complete = std::ranges::all_of(run, &Update::is_complete) ? 1 : 0;
  log.push_back(static_cast<std::uint32_t>(run.size() << RunLog::count_shift) |
                (is_complete << RunLog::complete_bit) |
                (std::min(format.interval, RunLog::max_interval) << RunLog::interval_shift) |
                static_cast<std::uint32_t>(format.run));
  log.push_back(static_cast<std::uint32_t>(format.parts));
  log.push_back(static_cast<std::uint32_t>(format.parts >> 32U));
  for (const Update& update : run) log.push_back(update.row);
}

std::size_t SectionWriter::count_within(const RunBucket& bucket, std::int64_t bits) const {
  const std::span<const Update> rest = std::span{bucket.updates}.subspan(bucket.written);
  if (std::cmp_less_equal(bucket.bits + (rest.size() * handle_bits_), bits)) return rest.size();
  std::size_t count = 0;
  for (; count < rest.size(); ++count) {
    bits -= handle_bits_ + rest[count].record.bits;
    if (bits < 0) break;
  }
  return count;
}

std::size_t SectionWriter::write(std::span<std::byte> room, SectionLog& log) {
  write_header();
  for (; !has_written_packed_runs() && out_.size() + packed_runs_[next_packed_run_].bits <= 8 * room.size();
       ++next_packed_run_)
    out_.append(&packed_run_bits_.bytes()[packed_runs_[next_packed_run_].start],
                packed_runs_[next_packed_run_].bits);
  for (; next_ < formats_used_.size(); ++next_) {
    RunBucket& bucket = buckets_[formats_used_[next_]];
    const std::size_t used = out_.size() + encoder_->format(formats_used_[next_]).run_header.bits +
                             BitWriter::size_of_count(bucket.updates.size() - bucket.written);
    const std::size_t count = count_within(bucket, (8 * std::ssize(room)) - static_cast<std::int64_t>(used));
    if (count == 0) break;
    const std::span<const Update> run = std::span{bucket.updates}.subspan(bucket.written, count);
    write_run(run);
    bucket.written += count;
    if (const std::size_t members = bucket.updates.size() - bucket.ungrouped_count; bucket.written > members)
      log_run(run.last(std::min(count, bucket.written - members)), log);
    if (bucket.written < bucket.updates.size()) break;
  }
  if (out_.bytes().size() > room.size() || (out_.size() == header_bits_ && !has_written_all())) return 0;
  std::ranges::copy(out_.bytes(), room.begin());
  return out_.bytes().size();
}

}  // namespace shardless::gateway
