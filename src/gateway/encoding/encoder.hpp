#pragma once

#include "gateway/encoding/bit_width_model.hpp"
#include "gateway/interest/tile.hpp"
#include "protocol/format/message_kinds.hpp"
#include "protocol/format/width_code.hpp"

namespace shardless::gateway {

using protocol::BitWriter;
using protocol::Run;

/// Encodes entities for one thread. What it makes depends on no client, so all that ask for the same in one
/// frame share the bits.
class Encoder {
 public:
  static constexpr std::uint32_t no_format = UINT32_MAX;

  /// One entity, without its handle.
  struct Record {
    /// The bits if they are at most `BitWriter::max_short`, and else where they are.
    std::uint64_t content = 0;
    std::uint32_t bits = 0;
    std::uint32_t format = 0;
  };

  /// What a run of entities begins with.
  struct Format {
    Run run = Run::end;
    /// Its bits are kept as a record's are.
    Record run_header{};
  };

  /// Which parts of an entity a client needs, and since when.
  struct Request {
    PartMask parts = 0;
    /// It has the parts as of this frame, or with 0 has nothing.
    FrameNumber base = 0;
    /// How many ticks it is told lie between updates.
    std::uint32_t interval = 0;

    friend bool operator==(const Request&, const Request&) = default;
    template <class State>
    friend State AbslHashValue(State state, const Request& of) {  // NOLINT(*-identifier-naming)
      return State::combine(std::move(state),
                            (of.parts * golden_gamma) + (std::uint64_t{of.interval} << 32U) + of.base);
    }
  };

  /// The widths that suit most updates for a request.
  struct CommonFormat {
    /// It may be a little older than the request's, so that more share the format.
    FrameNumber base = 0;
    /// It differs from all others of the frame.
    std::uint32_t id = 0;
    BitWidthModel* width_model = nullptr;
    /// For a run of updates and for a packed run. There are none until the widths have been learnt.
    std::uint32_t listed = no_format;
    std::uint32_t packed = no_format;
    /// Of a record.
    std::uint32_t bits = 0;
  };

  /// A record in a common format, with each delta wider by `extra_bits`.
  struct WidenedRecord {
    std::uint64_t content = 0;
    std::uint32_t bits = 0;
    std::uint32_t extra_bits = 0;
  };

  Encoder(const ReplicationSchema& schema, const EntityCache& entities)
      : schema_(&schema), entities_(&entities) {}

  /// Records and common formats last until the next call.
  void begin_frame();

  /// Those of the parts that have changed after the frame.
  PartMask changed_since(SlotIndex slot, PartMask parts, FrameNumber frame) const {
    const FrameNumber* changes = entities_->changes(slot);
    PartMask changed = 0;
    protocol::each_part(parts, [&](unsigned part) { changed |= PartMask{changes[part] > frame} << part; });
    return changed;
  }

  static Record departure(bool is_destroyed) { return {.format = is_destroyed ? 1U : 0U}; }
  /// All of these parts, in the format that suits this entity.
  Record record(SlotIndex slot, const Request& request);

  /// The request needs a base.
  CommonFormat common_format(Request request);
  /// The content of a record, unless the format does not suit it. The format learns from it.
  std::optional<std::uint64_t> common_record(SlotIndex slot, const CommonFormat& format);
  /// The base to widen for, if a client has entities as of this one. None if that is too old.
  std::optional<FrameNumber> base_to_widen_for(const CommonFormat& format, FrameNumber base) const;
  /// For a client that has this entity as of another base. None if no extra bits make the format suit it.
  std::optional<WidenedRecord> widened_record(SlotIndex slot, const CommonFormat& format, FrameNumber base);
  /// Brings into the CPU's cache what their records will need.
  void prefetch(const Tile& tile, SeatMask seats) const;

  const Format& format(std::uint32_t index) const { return formats_[index]; }
  [[gnu::always_inline]] void write(const Record& record, BitWriter::Burst& out) const {
    record.bits <= BitWriter::max_short ? out.put_short(record.content, record.bits)
                                        : out.append(&long_records_[record.content], record.bits);
  }
  void write_run_header(const Format& format, BitWriter& out) const;

 private:
  static constexpr std::uint32_t cache_size = 1U << 13U;

  struct Cached {
    Request request;
    SlotIndex slot = no_slot;
    FrameNumber frame = 0;
    Record record;
  };
  using Values = std::array<std::uint64_t, BitWidthModel::max_leaves>;

  /// Finds each leaf's value, and the width that it needs.
  void read_leaves(SlotIndex slot, std::span<const BitWidthModel::Leaf> leaves, FrameNumber base,
                   Values& values, BitWidthModel::Widths& widths) const;
  Record pack(std::span<const std::uint64_t> values, const BitWidthModel::Widths& widths, unsigned bits);
  std::uint32_t intern_common(Run run, std::uint32_t interval, const BitWidthModel& width_model);
  void begin_format(Run run, std::uint32_t interval, PartMask parts);
  Record encode_record(SlotIndex slot, const Request& request);
  void encode_part(SlotIndex slot, FrameNumber base, const protocol::PartLayout::Part& part);
  std::uint32_t intern_format(Run run);

  const ReplicationSchema* schema_;
  const EntityCache* entities_;
  std::vector<Cached> cache_;
  absl::flat_hash_map<Request, CommonFormat> common_formats_;
  /// By parts and the age of the base.
  std::map<std::pair<PartMask, FrameNumber>, BitWidthModel> width_models_;
  Bytes long_records_;
  std::vector<Format> formats_;
  Bytes long_run_headers_;
  absl::flat_hash_map<std::string, std::uint32_t> format_indices_;
  BitWriter format_;
  protocol::WidthCode format_widths_;
  BitWriter content_;
};

}  // namespace shardless::gateway
