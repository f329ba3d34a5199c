#pragma once

#include "gateway/encoding/bit_width_model.hpp"
#include "gateway/entity_cache.hpp"
#include "protocol/format/message_kinds.hpp"
#include "protocol/format/width_code.hpp"

namespace shardless::gateway {

using protocol::BitWriter;
using protocol::Run;

/// Encodes entities for one thread. What it makes depends on no client, so all that ask for the same in one
/// frame share the bits.
class Encoder {
 public:
  // These stand for the format of `news` that are not written.
  static constexpr std::uint32_t unchanged = UINT32_MAX - 3;
  static constexpr std::uint32_t on_its_way = UINT32_MAX - 2;
  /// It might not fit a packet.
  static constexpr std::uint32_t too_large = UINT32_MAX - 1;
  static constexpr std::uint32_t unknown = UINT32_MAX;
  /// No record has it.
  static constexpr std::uint32_t no_format = UINT32_MAX - 4;

  /// One entity, without its handle.
  struct Record {
    /// The bits if they are at most `BitWriter::max_short`, and else where they are.
    std::uint64_t content = 0;
    std::uint32_t bits = 0;
    std::uint32_t format = 0;

    bool is_written() const { return format < unchanged; }
  };

  /// What a run of entities begins with.
  struct Format {
    Run run = Run::end;
    std::uint32_t pace = 0;
    PartMask parts = 0;
    /// Its bits are kept as a record's are.
    Record heading{};
  };

  /// What a client needs of any entity.
  struct Need {
    PartMask parts = 0;
    /// It has acknowledged the parts as of this frame, or with 0 has nothing.
    FrameNumber base = 0;
    /// And they are on their way as of this one.
    FrameNumber sent = 0;
    /// How many ticks it is told lie between updates.
    std::uint32_t pace = 0;

    friend bool operator==(const Need&, const Need&) = default;
  };

  /// A need, with where its records are kept in this frame.
  struct Style {
    Need need;
    std::uint32_t id = 0;
    std::uint32_t offset = 0;
    BitWidthModel* width_model = nullptr;
    /// The format of the width model, for a run of updates and for a packed run.
    std::uint32_t usual = no_format;
    std::uint32_t usual_in_packed_run = no_format;
  };

  Encoder(const ReplicationSchema& replication_schema, const EntityCache& entity_cache)
      : replication_schema_(&replication_schema), entity_cache_(&entity_cache) {}

  /// Records and styles last until the next call.
  void begin_frame();

  static Record departure(bool is_destroyed) { return {.format = is_destroyed ? 1U : 0U}; }
  /// All of these parts. The arguments are as in a `Need`.
  Record record(SlotIndex slot, PartMask parts, FrameNumber base, std::uint32_t pace);

  Style style_for(Need need);
  /// The parts that have changed since the base, unless none has since they were sent.
  Record news(const Style& style, SlotIndex slot) {
    Cached& cached = cache_[place_of(style, slot)];
    if (cached.key != key_of(style, slot)) cached = {key_of(style, slot), find_news(slot, style)};
    return cached.record;
  }
  /// The same if they have been asked for before, and else mostly `unknown`. It has no branch.
  Record recall(const Style& style, SlotIndex slot) const {
    const Cached& cached = cache_[place_of(style, slot)];
    Record record = cached.record;
    record.format |= 0 - static_cast<std::uint32_t>(cached.key != key_of(style, slot));
    return record;
  }

  const Format& format(std::uint32_t index) const { return formats_[index]; }
  std::size_t formats() const { return formats_.size(); }
  [[gnu::always_inline]] void write(const Record& record, BitWriter::Burst& out) const {
    record.bits <= BitWriter::max_short ? out.put_short(record.content, record.bits)
                                        : out.append(&long_records_[record.content], record.bits);
  }
  void write_heading(const Format& format, BitWriter& out) const;

 private:
  static constexpr std::uint32_t cache_size = 1U << 14U;

  struct Cached {
    std::uint64_t key = 0;
    Record record;
  };
  struct NeedHash {
    std::size_t operator()(const Need& need) const;
  };

  static std::uint32_t place_of(const Style& style, SlotIndex slot) {
    return (slot + style.offset) % cache_size;
  }
  static std::uint64_t key_of(const Style& style, SlotIndex slot) {
    return (std::uint64_t{style.id} << 32U) | slot;
  }
  Style make_style(const Need& need);
  std::uint32_t intern_usual(Run run, std::uint32_t pace, const BitWidthModel& width_model);
  Record find_news(SlotIndex slot, const Style& style);
  /// `unknown` if the width model does not suit it.
  Record encode_usual(SlotIndex slot, const Style& style);
  void begin_format(Run run, std::uint32_t pace, PartMask parts);
  Record encode_record(SlotIndex slot, const Need& need);
  void encode_part(SlotIndex slot, FrameNumber base, const protocol::PartLayout::Part& part);
  std::uint32_t intern_format(Run run, std::uint32_t pace, PartMask parts);

  const ReplicationSchema* replication_schema_;
  const EntityCache* entity_cache_;
  std::vector<Cached> cache_;
  absl::flat_hash_map<Need, Style, NeedHash> styles_;
  /// By parts and the age of the base.
  std::map<std::pair<PartMask, FrameNumber>, BitWidthModel> width_models_;
  std::uint32_t last_style_id_ = 0;
  Bytes long_records_;
  std::vector<Format> formats_;
  Bytes long_headings_;
  absl::flat_hash_map<std::string, std::uint32_t> format_indices_;
  BitWriter format_;
  protocol::WidthCode format_widths_;
  BitWriter content_;
};

}  // namespace shardless::gateway
