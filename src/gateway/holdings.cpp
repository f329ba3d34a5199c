#include "gateway/holdings.hpp"

#include "replicate/dialogue.hpp"

namespace shardless::gateway {
namespace {

constexpr unsigned tag_shift = replicate::width_of(replicate::max_in_view);

Handle handle_in(std::uint32_t entry) {
  return static_cast<Handle>(replicate::low_bits(entry, tag_shift)) - 1;
}
std::uint32_t entry_for(SlotIndex slot, Handle handle) { return (slot << tag_shift) | (handle + 1); }

}  // namespace

Holdings::~Holdings() {
  for (std::byte* page : pages_) pool_->give_back(page);
}

std::size_t Holdings::place_of(SlotIndex slot) {
  for (std::size_t place = home_of(slot);; place = after(place)) {
    const Handle handle = handle_in(index_[place]);
    if (handle == no_handle || (index_[place] == entry_for(slot, handle) && (*this)[handle].slot == slot))
      return place;
  }
}

Handle Holdings::find(SlotIndex slot) { return handle_in(index_[place_of(slot)]); }

Handle Holdings::add(SlotIndex slot) {
  if (4 * size() >= 3 * index_.size()) {
    const auto former = std::exchange(index_, std::vector<std::uint32_t>(2 * index_.size()));
    --index_shift_;
    for (const std::uint32_t entry : former) {
      if (entry != 0) index_[place_of((*this)[handle_in(entry)].slot)] = entry;
    }
  }
  if (vacant_.empty()) {
    vacant_.push_back(end());
    if (end() % page_rows == 0) pages_.push_back(pool_->take());
    turns_.push_back(0);
  }
  const Handle handle = vacant_.back();
  vacant_.pop_back();
  Holding* const holding = new (row(handle)) Holding{.slot = slot};
  std::fill_n(holding->acknowledged(), (stride_ - sizeof(Holding)) / sizeof(FrameNumber), 0);
  index_[place_of(slot)] = entry_for(slot, handle);
  return handle;
}

void Holdings::remove(Handle handle) {
  std::size_t hole = place_of((*this)[handle].slot);
  for (std::size_t place = after(hole); index_[place] != 0; place = after(place)) {
    const std::size_t mask = index_.size() - 1;
    const std::size_t home = home_of((*this)[handle_in(index_[place])].slot);
    if (((place - home) & mask) >= ((place - hole) & mask))
      index_[std::exchange(hole, place)] = index_[place];
  }
  index_[hole] = 0;
  (*this)[handle] = {};
  vacant_.push_back(handle);
}

void Holdings::list_due(FrameNumber frame, std::uint32_t frames, std::vector<Handle>& due) const {
  constexpr std::uint64_t ones = UINT64_MAX / 0xff;
  Handle handle = 0;
  for (; frames == 1 && handle + 64 <= end(); handle += 64) {
    std::uint64_t hits = 0;
    for (unsigned first = 0; first < 64; first += 8) {
      std::uint64_t eight = 0;
      std::memcpy(&eight, &turns_[handle + first], sizeof eight);
      eight ^= ones * static_cast<std::uint8_t>(frame);
      // The top bit of each byte that is zero, and then those eight bits side by side.
      const std::uint64_t tops = ~(((eight & (ones * 0x7f)) + (ones * 0x7f)) | eight) & (ones * 0x80);
      hits |= (((tops >> 7U) * 0x0102040810204080U) >> 56U) << first;
    }
    for (; hits != 0; hits &= hits - 1) due.push_back(handle + std::countr_zero(hits));
  }
  for (; handle < end(); ++handle) {
    if (frames > max_wait || static_cast<std::uint8_t>(frame - turns_[handle]) < frames)
      due.push_back(handle);
  }
}

}  // namespace shardless::gateway
