#pragma once

#include "gateway/encoder.hpp"
#include "gateway/holdings.hpp"

namespace shardless::gateway {

/// Something that a client is to be told.
struct Update {
  Encoder::Record record;
  Handle handle;
  /// Whether it has all that the client lacks of the entity.
  bool is_complete;
  float priority;
};

/// What a section had: for each run its count and flags, its parts in two halves, and its handles.
using SectionLog = std::vector<std::uint32_t>;

struct RunLog {
  static constexpr unsigned complete_bit = replicate::run_kind_bits;
  static constexpr unsigned pace_shift = complete_bit + 1;
  static constexpr std::uint32_t max_pace = 255;
  static constexpr unsigned count_shift = pace_shift + replicate::width_of(max_pace);

  Run run;
  /// Whether all its updates were.
  bool is_complete;
  std::uint32_t pace;
  PartMask parts;
  std::span<const Handle> handles;
};

inline void each_run(const SectionLog& log, const auto& visit) {
  for (std::size_t at = 0; at < log.size(); at += 3 + (log[at] >> RunLog::count_shift)) {
    visit(RunLog{static_cast<Run>(replicate::low_bits(log[at], replicate::run_kind_bits)),
                 ((log[at] >> RunLog::complete_bit) & 1U) != 0,
                 (log[at] >> RunLog::pace_shift) & RunLog::max_pace,
                 log[at + 1] | (PartMask{log[at + 2]} << 32U),
                 std::span{log}.subspan(at + 3, log[at] >> RunLog::count_shift)});
  }
}

/// Puts one client's updates into state sections. Each thread has one.
class SectionWriter {
 public:
  /// What a packet costs beside its section, all the way down to UDP's payload.
  static constexpr std::size_t packet_overhead = 32;
  /// A section of up to this size finds room in a packet.
  static constexpr std::size_t sure_room = 1000;

  explicit SectionWriter(const Encoder& encoder) : encoder_(&encoder) {}

  void begin(std::uint64_t tick, Handle handles);
  unsigned handle_bits() const { return handle_bits_; }
  /// In bytes, for a section of its own.
  std::size_t size_alone(const Update& update) const;
  ByteView write_alone(const Update& update, SectionLog& log);

  /// Takes those of the highest priority that fit into so many bytes, and leaves the rest in `updates`.
  void choose(std::vector<Update>& updates, double budget);
  /// Writes as many of them as fit. With none it writes only the header.
  std::size_t write(std::span<std::byte> room, SectionLog& log);
  std::span<const Update> written() const { return std::span{chosen_}.first(next_); }
  std::span<const Update> unwritten() const { return std::span{chosen_}.subspan(next_); }

 private:
  static constexpr std::size_t header_bits = replicate::tick_bits + replicate::handle_width_bits;

  /// Returns how many of the first fit.
  std::size_t count_formats(std::span<const Update> updates, double budget);
  void write_header();
  void write_run(std::span<const Update> run, SectionLog& log);

  const Encoder* encoder_;
  std::uint64_t tick_ = 0;
  unsigned handle_bits_ = 0;
  /// Grouped by format.
  std::vector<Update> chosen_;
  std::size_t next_ = 0;
  /// By format. Only those in `formats_used_` are not zero.
  std::vector<std::uint32_t> counts_;
  std::vector<std::uint32_t> formats_used_;
  BitWriter out_;
};

}  // namespace shardless::gateway
