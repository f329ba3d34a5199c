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
    if (rows_.size() == rows_.capacity()) rows_.reserve((end() + (end() / 8) + 16) * stride_);
    rows_.resize(rows_.size() + stride_);
    turns_.push_back(0);
  }
  const Handle handle = vacant_.back();
  vacant_.pop_back();
  new (&rows_[handle * stride_]) Holding{.slot = slot};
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
  Handle handle = 0;
  if (frames == 1) {
    constexpr std::uint64_t ones = UINT64_MAX / 0xff;
    for (; handle + 8 <= end(); handle += 8) {
      std::uint64_t eight = 0;
      std::memcpy(&eight, &turns_[handle], sizeof eight);
      eight ^= ones * static_cast<std::uint8_t>(frame);
      // The top bit of each byte that is zero.
      for (std::uint64_t hits = ~(((eight & (ones * 0x7f)) + (ones * 0x7f)) | eight) & (ones * 0x80);
           hits != 0; hits &= hits - 1)
        due.push_back(handle + (std::countr_zero(hits) / 8));
    }
  }
  for (; handle < end(); ++handle) {
    if (frames > max_wait || static_cast<std::uint8_t>(frame - turns_[handle]) < frames)
      due.push_back(handle);
  }
}

}  // namespace shardless::gateway
