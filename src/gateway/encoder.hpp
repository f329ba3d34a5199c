#pragma once

#include "gateway/mirror.hpp"
#include "replicate/dialogue.hpp"

namespace shardless::gateway {

using replicate::BitWriter;
using replicate::Run;

/// Encodes entities for one thread. What it makes depends on no client, so all that ask for the same in one
/// frame share the bits.
class Encoder {
 public:
  /// What a run of entities begins with.
  struct Format {
    Run run = Run::end;
    std::uint32_t pace = 0;
    PartMask parts = 0;
    Bytes bytes{};
    std::uint32_t bits = 0;
  };

  /// One entity, without its handle.
  struct Record {
    /// The bits if they are few, and else where they are.
    std::uint64_t content = 0;
    std::uint32_t bits = 0;
    std::uint32_t format = 0;
  };

  static constexpr std::uint32_t max_inline_bits = 40;

  Encoder(const Catalogue& catalogue, const Mirror& mirror) : catalogue_(&catalogue), mirror_(&mirror) {}

  /// Records last until the next call.
  void begin_frame();

  static Record departure(bool is_destroyed) { return {.format = is_destroyed ? 1U : 0U}; }
  /// For a client that has acknowledged these parts as of frame `base`, or with 0 for one that has nothing.
  /// `pace` tells it how many ticks lie between updates.
  [[gnu::always_inline]] Record record(SlotIndex slot, PartMask parts, FrameNumber base, std::uint32_t pace) {
    // An older base does as well, and with fewer different ones more is shared.
    static constexpr std::array<std::uint8_t, 17> added{0, 0, 1, 0, 3, 2, 1, 0, 7, 6, 5, 4, 3, 2, 1, 0, 0};
    base -= std::min<std::uint32_t>(added[std::min(frame_ - base, 16U)], std::max(base, 1U) - 1);
    const std::uint32_t age = base == 0 ? 0 : frame_ - base;
    const auto style = static_cast<std::uint32_t>(
        ((parts + (std::uint64_t{pace} << 40U) + (std::uint64_t{age} << 24U)) * golden_gamma) >> 48U);
    Cached& cached = cache_[(slot + style) % cache_size];
    const std::uint32_t tag = (frame_ << 16U) | (age << 8U) | (slot / cache_size);
    const bool fits_tag = (age | (slot / cache_size)) < 256;
    if (cached.tag == tag && fits_tag && formats_[cached.format].parts == parts &&
        formats_[cached.format].pace == pace) [[likely]]
      return {cached.content, static_cast<std::uint32_t>(cached.bits), cached.format};
    const Record record = encode_record({slot, base, pace, parts});
    if (fits_tag && record.bits < (1U << 24U)) cached = {record.content, record.bits, tag, record.format};
    return record;
  }

  const Format& format(std::uint32_t index) const { return formats_[index]; }
  std::size_t formats() const { return formats_.size(); }

  void write(std::uint32_t handle, unsigned handle_bits, const Record& record, BitWriter& out) const {
    out.put_short(handle, handle_bits);
    record.bits <= max_inline_bits ? out.put_short(record.content, record.bits)
                                   : out.append(&long_records_[record.content], record.bits);
  }

 private:
  static constexpr std::uint32_t cache_size = 1U << 16U;

  struct Key {
    SlotIndex slot = 0;
    FrameNumber base = 0;
    std::uint32_t pace = 0;
    PartMask parts = 0;
  };
  struct Cached {
    std::uint64_t content : 40 = 0;
    std::uint64_t bits : 24 = 0;
    /// The frame's lowest bits, the age, and what the place does not tell of the slot.
    std::uint32_t tag = 0;
    std::uint32_t format = 0;
  };

  Record encode_record(const Key& key);
  void encode_part(const Key& key, const replicate::PartLayout::Part& part);
  std::uint32_t intern_format(Run run, std::uint32_t pace, PartMask parts);

  const Catalogue* catalogue_;
  const Mirror* mirror_;
  FrameNumber frame_ = 0;
  std::vector<Cached> cache_;
  Bytes long_records_;
  std::vector<Format> formats_;
  absl::flat_hash_map<std::string, std::uint32_t> format_indices_;
  BitWriter format_;
  BitWriter content_;
};

}  // namespace shardless::gateway
