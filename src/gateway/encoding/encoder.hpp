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
  // `update_for` returns these formats for records that are not written.
  static constexpr std::uint32_t unchanged = UINT32_MAX - 3;
  static constexpr std::uint32_t in_flight = UINT32_MAX - 2;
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
    std::uint32_t interval = 0;
    PartMask parts = 0;
    /// Its bits are kept as a record's are.
    Record run_header{};
  };

  /// Which parts of an entity a client needs, and since when.
  struct Request {
    PartMask parts = 0;
    /// It has acknowledged the parts as of this frame, or with 0 has nothing.
    FrameNumber base = 0;
    /// And they are on their way as of this one.
    FrameNumber sent = 0;
    /// How many ticks it is told lie between updates.
    std::uint32_t interval = 0;

    friend bool operator==(const Request&, const Request&) = default;
  };

  /// A request, with where its records are kept in this frame.
  struct PreparedRequest {
    Request request;
    std::uint32_t id = 0;
    std::uint32_t offset = 0;
    BitWidthModel* width_model = nullptr;
    /// The format of the width model, for a run of updates and for a packed run.
    std::uint32_t common = no_format;
    std::uint32_t common_in_packed_run = no_format;
  };

  Encoder(const ReplicationSchema& schema, const EntityCache& entities)
      : schema_(&schema), entities_(&entities) {}

  /// Records and prepared requests last until the next call.
  void begin_frame();

  static Record departure(bool is_destroyed) { return {.format = is_destroyed ? 1U : 0U}; }
  /// All of these parts. The arguments are as in a `Request`.
  Record record(SlotIndex slot, PartMask parts, FrameNumber base, std::uint32_t interval);

  PreparedRequest prepare(Request request);
  /// The parts that have changed since the base, unless none has since they were sent.
  Record update_for(const PreparedRequest& prepared, SlotIndex slot) {
    Cached& cached = cache_[place_of(prepared, slot)];
    if (cached.key != key_of(prepared, slot))
      cached = {key_of(prepared, slot), encode_update(slot, prepared)};
    return cached.record;
  }
  /// The same if it has been asked for before, and else mostly `unknown`. It has no branch.
  Record cached_update(const PreparedRequest& prepared, SlotIndex slot) const {
    const Cached& cached = cache_[place_of(prepared, slot)];
    Record record = cached.record;
    record.format |= 0 - static_cast<std::uint32_t>(cached.key != key_of(prepared, slot));
    return record;
  }

  const Format& format(std::uint32_t index) const { return formats_[index]; }
  std::size_t formats() const { return formats_.size(); }
  [[gnu::always_inline]] void write(const Record& record, BitWriter::Burst& out) const {
    record.bits <= BitWriter::max_short ? out.put_short(record.content, record.bits)
                                        : out.append(&long_records_[record.content], record.bits);
  }
  void write_run_header(const Format& format, BitWriter& out) const;

 private:
  static constexpr std::uint32_t cache_size = 1U << 14U;

  struct Cached {
    std::uint64_t key = 0;
    Record record;
  };
  struct RequestHash {
    std::size_t operator()(const Request& request) const;
  };

  static std::uint32_t place_of(const PreparedRequest& prepared, SlotIndex slot) {
    return (slot + prepared.offset) % cache_size;
  }
  static std::uint64_t key_of(const PreparedRequest& prepared, SlotIndex slot) {
    return (std::uint64_t{prepared.id} << 32U) | slot;
  }
  PreparedRequest make_prepared(const Request& request);
  std::uint32_t intern_common(Run run, std::uint32_t interval, const BitWidthModel& width_model);
  Record encode_update(SlotIndex slot, const PreparedRequest& prepared);
  /// `unknown` if the width model does not suit it.
  Record encode_common(SlotIndex slot, const PreparedRequest& prepared);
  void begin_format(Run run, std::uint32_t interval, PartMask parts);
  Record encode_record(SlotIndex slot, const Request& request);
  void encode_part(SlotIndex slot, FrameNumber base, const protocol::PartLayout::Part& part);
  std::uint32_t intern_format(Run run, std::uint32_t interval, PartMask parts);

  const ReplicationSchema* schema_;
  const EntityCache* entities_;
  std::vector<Cached> cache_;
  absl::flat_hash_map<Request, PreparedRequest, RequestHash> prepared_;
  /// By parts and the age of the base.
  std::map<std::pair<PartMask, FrameNumber>, BitWidthModel> width_models_;
  std::uint32_t last_prepared_id_ = 0;
  Bytes long_records_;
  std::vector<Format> formats_;
  Bytes long_run_headers_;
  absl::flat_hash_map<std::string, std::uint32_t> format_indices_;
  BitWriter format_;
  protocol::WidthCode format_widths_;
  BitWriter content_;
};

}  // namespace shardless::gateway
