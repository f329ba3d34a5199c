#include "gateway/rolls.hpp"

namespace shardless::gateway {
namespace {

// A seat's mark is 1 if the client knows whose it is, 0 and 1 if the handle follows, and two zeros if it is
// passed over.
constexpr unsigned long_mark_bits = 2;

}  // namespace

Roll& Rolls::open(CohortIndex index, const Cohort& cohort) {
  if (used_ == rolls_.size()) rolls_.emplace_back();
  places_[index] = static_cast<std::uint16_t>(used_);
  Roll& roll = rolls_[used_++];
  roll.cohort = index;
  roll.style = encoder_->style_for(
      {cohort.parts, cohort.acknowledged, std::max(cohort.acknowledged, cohort.covered), cohort.period});
  roll.present = {};
  if (roll.contents.size() < cohort.seats.size()) roll.contents.resize(cohort.seats.size());
  return roll;
}

void Rolls::write_run(const Roll& roll, Cohort& cohort, Stretch stretch, unsigned handle_bits,
                      BitWriter& out) const {
  const unsigned seats = replicate::width_of(stretch.present);
  encoder_->write_heading(encoder_->format(roll.style.usual_in_roll), out);
  out.put_count(roll.cohort + 1U);
  out.put_count(stretch.first + 1);
  out.put_count(seats);

  const unsigned bits = roll.style.habit->bits();
  const unsigned announcement_bits = long_mark_bits + handle_bits;
  const FrameNumber acknowledged = cohort.acknowledged;
  Member* const members = &cohort.seats[stretch.first];
  const std::uint64_t* const contents = &roll.contents[stretch.first];
  out.put_burst(std::size_t{seats} * (announcement_bits + bits), [&](BitWriter::Burst& burst) {
    constexpr unsigned longest_gap = 16;
    unsigned next = 0;
    for (std::uint64_t left = stretch.present; left != 0; left &= left - 1) {
      const auto seat = static_cast<unsigned>(std::countr_zero(left));
      unsigned gap = seat - std::exchange(next, seat + 1);
      for (; gap > longest_gap; gap -= longest_gap) burst.put_short(0, long_mark_bits * longest_gap);
      const unsigned zeros = long_mark_bits * gap;
      if (Member& member = members[seat]; member.announced <= acknowledged) [[likely]] {
        burst.put_short(std::uint64_t{1} << zeros, zeros + 1);
      } else {
        member.announced = std::min(member.announced, cohort.latest);
        burst.put_short(((std::uint64_t{member.handle} << 1U) | 1U) << (zeros + 1),
                        zeros + announcement_bits);
      }
      encoder_->write({contents[seat], bits}, burst);
    }
  });
}

void Rolls::write(Roll& roll, Cohort& cohort, Stretch stretch, SectionWriter& writer) const {
  constexpr unsigned bits_for_place = 16;
  const auto count = static_cast<unsigned>(std::popcount(stretch.present));
  const unsigned gaps = replicate::width_of(stretch.present) - count;
  if (bits_for_place + count + (long_mark_bits * gaps) < count * writer.handle_bits()) {
    return writer.add_roll(
        count, [&](BitWriter& out) { write_run(roll, cohort, stretch, writer.handle_bits(), out); });
  }
  for (std::uint64_t left = stretch.present; left != 0; left &= left - 1) {
    const std::size_t seat = stretch.first + std::countr_zero(left);
    writer.add_member(cohort.seats[seat].handle, record_of(roll, seat));
  }
  roll.present[stretch.first / Roll::block] &= ~(stretch.present << (stretch.first % Roll::block));
}

void Rolls::write(Cohorts& cohorts, SectionWriter& writer) {
  // Several fill a packet well.
  constexpr unsigned most_bits = 3000;
  for (Roll& roll : std::span{rolls_}.first(used_)) {
    if (roll.style.usual == Encoder::no_format) continue;
    Cohort& cohort = cohorts[roll.cohort];
    const unsigned step = std::min<unsigned>(
        Roll::block,
        std::bit_floor(most_bits / (long_mark_bits + writer.handle_bits() + roll.style.habit->bits())));
    for (std::size_t first = 0; first < cohort.seats.size(); first += step) {
      const std::uint64_t present =
          replicate::low_bits(roll.present[first / Roll::block] >> (first % Roll::block), step);
      if (present == 0) continue;
      const auto skipped = static_cast<unsigned>(std::countr_zero(present));
      write(roll, cohort, {first + skipped, present >> skipped}, writer);
    }
  }
}

}  // namespace shardless::gateway
