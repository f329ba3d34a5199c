#pragma once

#include "core/prefetch.hpp"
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
  Record record(SlotIndex slot, PartMask parts, FrameNumber base, std::uint32_t pace) {
    // An older base does as well, and with fewer different ones more is shared.
    if (const std::uint32_t age = frame_ - base; base != 0 && age < 16)
      base = frame_ - std::min(age | (age >> 1U) | (age >> 2U) | (age >> 3U), frame_ - 1);
    const std::uint32_t tag = tag_of(slot, base);
    for (const Cached& cached : cache_[slot % max_cached].ways) {
      if (cached.tag == tag && formats_[cached.format].parts == parts && formats_[cached.format].pace == pace)
        return {cached.content, static_cast<std::uint32_t>(cached.bits), cached.format};
    }
    return encode_and_keep({slot, base, pace, parts});
  }

  void fetch(SlotIndex slot) const { fetch_ahead(&cache_[slot % max_cached]); }

  const Format& format(std::uint32_t index) const { return formats_[index]; }
  std::size_t formats() const { return formats_.size(); }

  void write(std::uint32_t handle, unsigned handle_bits, const Record& record, BitWriter& out) const {
    if (record.bits <= max_inline_bits && handle_bits + record.bits <= BitWriter::max_short)
      return out.put_short(handle | (record.content << handle_bits), handle_bits + record.bits);
    out.put_short(handle, handle_bits);
    record.bits <= max_inline_bits ? out.put_short(record.content, record.bits)
                                   : out.append(&long_records_[record.content], record.bits);
  }

 private:
  static constexpr std::uint32_t max_cached = 1U << 16U;
  static constexpr std::uint32_t no_tag = UINT32_MAX;

  struct Key {
    SlotIndex slot = 0;
    FrameNumber base = 0;
    std::uint32_t pace = 0;
    PartMask parts = 0;
  };
  struct Cached {
    std::uint64_t content : 40 = 0;
    std::uint64_t bits : 24 = 0;
    std::uint32_t tag = 0;
    std::uint32_t format = 0;
  };
  /// The records of one slot.
  struct alignas(64) Line {
    std::array<Cached, 8> ways;
  };

  /// The frame's lowest bits, the age and the rest of the slot; or `no_tag` if those do not fit.
  std::uint32_t tag_of(SlotIndex slot, FrameNumber base) const {
    const std::uint32_t age = base == 0 ? 254 : frame_ - base;
    const bool fits = (base == 0 || age < 254) && slot / max_cached < 256;
    return fits ? (frame_ << 16U) | (age << 8U) | (slot / max_cached) : no_tag;
  }

  Record encode_and_keep(const Key& key);
  Record encode_record(const Key& key);
  void encode_part(const Key& key, const replicate::PartLayout::Part& part);
  std::uint32_t intern_format(Run run, std::uint32_t pace, PartMask parts);

  const Catalogue* catalogue_;
  const Mirror* mirror_;
  FrameNumber frame_ = 0;
  std::vector<Line> cache_;
  Bytes long_records_;
  std::vector<Format> formats_;
  absl::flat_hash_map<std::string, std::uint32_t> format_indices_;
  BitWriter format_;
  BitWriter content_;
};

}  // namespace shardless::gateway
