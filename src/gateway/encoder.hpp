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

  static constexpr std::uint32_t max_inline_bits = 56;

  Encoder(const Catalogue& catalogue, const Mirror& mirror) : catalogue_(&catalogue), mirror_(&mirror) {}

  /// Records last until the next call.
  void begin_frame();

  static Record departure(bool is_destroyed) { return {.format = is_destroyed ? 1U : 0U}; }
  /// For a client that has acknowledged these parts as of frame `base`, or with 0 for one that has nothing.
  /// `pace` tells it how many ticks lie between updates.
  Record record(SlotIndex slot, PartMask parts, FrameNumber base, std::uint32_t pace) {
    const Key key{slot, base, pace, frame_, parts};
    Cached& cached = cache_[((slot * ways) + ((base + pace) % ways)) & (cache_.size() - 1)];
    if (cached.key != key) cached = {key, encode_record(key)};
    return cached.record;
  }

  const Format& format(std::uint32_t index) const { return formats_[index]; }
  std::size_t formats() const { return formats_.size(); }

  void write(std::uint32_t handle, unsigned handle_bits, const Record& record, BitWriter& out) const {
    if (handle_bits + record.bits <= max_inline_bits)
      return out.put_short(handle | (record.content << handle_bits), handle_bits + record.bits);
    out.put_short(handle, handle_bits);
    record.bits <= max_inline_bits ? out.put_short(record.content, record.bits)
                                   : out.append(&long_records_[record.content], record.bits);
  }

 private:
  static constexpr std::uint32_t ways = 4;

  struct Key {
    SlotIndex slot = 0;
    FrameNumber base = 0;
    std::uint32_t pace = 0;
    FrameNumber frame = 0;
    PartMask parts = 0;

    bool operator==(const Key&) const = default;
  };
  struct Cached {
    Key key;
    Record record;
  };

  Record encode_record(const Key& key);
  void encode_part(const Key& key, const replicate::PartLayout::Part& part);
  std::uint32_t intern_format(Run run, PartMask parts);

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
