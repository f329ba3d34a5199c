#pragma once

#include "gateway/encoding/encoder.hpp"
#include "gateway/encoding/ungrouped_table.hpp"

namespace shardless::gateway {

/// Something that a client is to be told.
struct Update {
  Encoder::Record record;
  Handle handle = 0;
  // The rest is only for an ungrouped entity.
  Row row = no_row;
  float priority = 0;
  /// Whether it has all that the client lacks of the entity.
  bool is_complete = false;
};

/// The ungrouped entities that a section had: for each run its count and flags, its parts in two halves, and
/// its rows.
using SectionLog = std::vector<std::uint32_t>;
using LogView = std::span<const std::uint32_t>;

struct RunLog {
  static constexpr unsigned complete_bit = protocol::run_kind_bits;
  static constexpr unsigned interval_shift = complete_bit + 1;
  static constexpr std::uint32_t max_interval = 255;
  static constexpr unsigned count_shift = interval_shift + protocol::width_of(max_interval);

  Run run;
  /// Whether all its updates were.
  bool is_complete;
  std::uint32_t interval;
  PartMask parts;
  std::span<const Row> rows;
};

inline void each_run(LogView log, const auto& visit) {
  for (std::size_t at = 0; at < log.size(); at += 3 + (log[at] >> RunLog::count_shift)) {
    visit(RunLog{static_cast<Run>(protocol::low_bits(log[at], protocol::run_kind_bits)),
                 ((log[at] >> RunLog::complete_bit) & 1U) != 0,
                 (log[at] >> RunLog::interval_shift) & RunLog::max_interval,
                 log[at + 1] | (PartMask{log[at + 2]} << 32U),
                 log.subspan(at + 3, log[at] >> RunLog::count_shift)});
  }
}

/// Puts one client's updates into state sections. Each thread has one.
class SectionWriter {
 public:
  /// What a packet costs beside its section, all the way down to UDP's payload.
  static constexpr std::size_t packet_overhead = 32;
  /// A section of up to this size finds room in a packet.
  static constexpr std::size_t guaranteed_room = 1000;

  /// The updates of one format: first those of members, and then those of ungrouped entities.
  struct RunBucket {
    std::vector<Update> updates;
    std::size_t ungrouped_count = 0;
    /// Without the handles.
    std::size_t bits = 0;
    std::size_t written = 0;
  };

  explicit SectionWriter(const Encoder& encoder) : encoder_(&encoder) {}

  /// After each client.
  void clear();
  [[gnu::always_inline]] void add_member(Handle handle, const Encoder::Record& record) {
    RunBucket& bucket = bucket_for(record.format);
    bucket.updates.push_back({record, handle});
    bucket.bits += record.bits;
  }

  /// After the plan.
  void begin(std::uint64_t tick, Handle handles, const std::optional<protocol::SpaceEntry>& space);
  unsigned handle_bits() const { return handle_bits_; }
  /// `write(out)` writes a whole run of so many members, which must be far smaller than a packet.
  void add_packed_run(std::size_t members, const auto& write) {
    const std::size_t start = packed_run_bits_.size();
    write(packed_run_bits_);
    packed_runs_.push_back({start / 8, packed_run_bits_.size() - start, members});
    packed_run_bits_.pad_to_byte();
  }
  /// In bytes, for a section of its own.
  std::size_t size_alone(const Update& update) const;
  ByteView write_alone(const Update& update, SectionLog& log);

  /// Takes the updates, if they and those of the members fit into so many bytes. If not, it is then clear.
  bool take_all(std::vector<Update>& updates, double budget);
  /// Takes those of the highest priority that fit, and leaves the rest in `updates`.
  void take_by_priority(std::vector<Update>& updates, double budget);
  /// Writes as many as fit. With none it writes only the header.
  std::size_t write(std::span<std::byte> room, SectionLog& log);
  bool has_written_all() const { return next_ == formats_used_.size() && has_written_packed_runs(); }
  bool has_written_packed_runs() const { return next_packed_run_ == packed_runs_.size(); }
  std::size_t members_written_in_packed_runs() const;

  /// Calls `visit(format, bucket)`.
  void each_bucket(const auto& visit) const {
    for (const std::uint32_t format : formats_used_) visit(encoder_->format(format), buckets_[format]);
  }

 private:
  struct WrittenRun {
    /// Into `packed_run_bits_`, in bytes.
    std::size_t start = 0;
    std::size_t bits = 0;
    std::size_t members = 0;
  };

  [[gnu::always_inline]] RunBucket& bucket_for(std::uint32_t format) {
    if (format >= buckets_.size() || buckets_[format].updates.empty()) [[unlikely]]
      open_bucket(format);
    return buckets_[format];
  }
  void open_bucket(std::uint32_t format);
  /// Adds the first that fit, and returns how many. None if the members' do not fit.
  std::optional<std::size_t> add_within(std::span<const Update> updates, double budget);
  /// How many of the bucket's unwritten ones fit into so many bits.
  std::size_t count_within(const RunBucket& bucket, std::int64_t bits) const;
  void write_header();
  void write_run(std::span<const Update> run);
  void log_run(std::span<const Update> run, SectionLog& log) const;

  const Encoder* encoder_;
  std::uint64_t tick_ = 0;
  unsigned handle_bits_ = 0;
  std::optional<protocol::SpaceEntry> space_;
  std::size_t header_bits_ = 0;
  /// By format. Only those in `formats_used_` are not empty.
  std::vector<RunBucket> buckets_;
  std::vector<std::uint32_t> formats_used_;
  /// Into `formats_used_`: the first that is not all written.
  std::size_t next_ = 0;
  std::vector<WrittenRun> packed_runs_;
  std::size_t next_packed_run_ = 0;
  BitWriter packed_run_bits_;
  BitWriter out_;
};

}  // namespace shardless::gateway
