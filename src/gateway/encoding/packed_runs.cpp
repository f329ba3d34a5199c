#include "gateway/encoding/packed_runs.hpp"

namespace shardless::gateway {
namespace {

// Each member's mark is 1 if the client knows its handle, 0 and 1 if the handle follows, and two zeros if it
// is skipped.
constexpr unsigned long_mark_bits = 2;

}  // namespace

PackedRun& PackedRuns::open(AckGroupIndex index, const AckGroup& group) {
  if (used_ == packed_runs_.size()) packed_runs_.emplace_back();
  places_[index] = static_cast<std::uint16_t>(used_);
  PackedRun& packed_run = packed_runs_[used_++];
  packed_run.group = index;
  packed_run.prepared = encoder_->prepare(
      {group.parts, group.acknowledged, std::max(group.acknowledged, group.covered), group.period});
  packed_run.present = {};
  if (packed_run.contents.size() < group.members.size()) packed_run.contents.resize(group.members.size());
  return packed_run;
}

void PackedRuns::write_run(const PackedRun& packed_run, AckGroup& group, MemberRange range,
                           unsigned handle_bits, BitWriter& out) const {
  const unsigned length = protocol::width_of(range.present);
  encoder_->write_run_header(encoder_->format(packed_run.prepared.common_in_packed_run), out);
  out.put_count(packed_run.group + 1U);
  out.put_count(range.first + 1);
  out.put_count(length);

  const unsigned bits = packed_run.prepared.width_model->bits();
  const unsigned announcement_bits = long_mark_bits + handle_bits;
  const FrameNumber acknowledged = group.acknowledged;
  GroupMember* const members = &group.members[range.first];
  const std::uint64_t* const contents = &packed_run.contents[range.first];
  out.put_burst(std::size_t{length} * (announcement_bits + bits), [&](BitWriter::Burst& burst) {
    constexpr unsigned longest_gap = 16;
    unsigned next = 0;
    for (std::uint64_t left = range.present; left != 0; left &= left - 1) {
      const auto member_index = static_cast<unsigned>(std::countr_zero(left));
      unsigned gap = member_index - std::exchange(next, member_index + 1);
      for (; gap > longest_gap; gap -= longest_gap) burst.put_short(0, long_mark_bits * longest_gap);
      const unsigned zeros = long_mark_bits * gap;
      if (GroupMember& member = members[member_index]; member.announced <= acknowledged) [[likely]] {
        burst.put_short(std::uint64_t{1} << zeros, zeros + 1);
      } else {
        member.announced = std::min(member.announced, group.latest);
        burst.put_short(((std::uint64_t{member.handle} << 1U) | 1U) << (zeros + 1),
                        zeros + announcement_bits);
      }
      encoder_->write({contents[member_index], bits}, burst);
    }
  });
}

void PackedRuns::write(PackedRun& packed_run, AckGroup& group, MemberRange range,
                       SectionWriter& writer) const {
  constexpr unsigned bits_for_place = 16;
  const auto count = static_cast<unsigned>(std::popcount(range.present));
  const unsigned gaps = protocol::width_of(range.present) - count;
  if (bits_for_place + count + (long_mark_bits * gaps) < count * writer.handle_bits()) {
    return writer.add_packed_run(
        count, [&](BitWriter& out) { write_run(packed_run, group, range, writer.handle_bits(), out); });
  }
  for (std::uint64_t left = range.present; left != 0; left &= left - 1) {
    const std::size_t member_index = range.first + std::countr_zero(left);
    writer.add_member(group.members[member_index].handle, record_of(packed_run, member_index));
  }
  packed_run.present[range.first / PackedRun::block] &= ~(range.present << (range.first % PackedRun::block));
}

void PackedRuns::write(AckGroups& groups, SectionWriter& writer) {
  // Several fill a packet well.
  constexpr unsigned most_bits = 3000;
  for (PackedRun& packed_run : std::span{packed_runs_}.first(used_)) {
    if (packed_run.prepared.common == Encoder::no_format) continue;
    AckGroup& group = groups[packed_run.group];
    const unsigned step = std::min<unsigned>(
        PackedRun::block, std::bit_floor(most_bits / (long_mark_bits + writer.handle_bits() +
                                                      packed_run.prepared.width_model->bits())));
    for (std::size_t first = 0; first < group.members.size(); first += step) {
      const std::uint64_t present = protocol::low_bits(
          packed_run.present[first / PackedRun::block] >> (first % PackedRun::block), step);
      if (present == 0) continue;
      const auto skipped = static_cast<unsigned>(std::countr_zero(present));
      write(packed_run, group, {first + skipped, present >> skipped}, writer);
    }
  }
}

}  // namespace shardless::gateway
