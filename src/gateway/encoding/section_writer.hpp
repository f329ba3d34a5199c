#pragma once

#include "gateway/encoding/encoder.hpp"
#include "gateway/interest/tile.hpp"

namespace shardless::gateway {

/// What a packed run says of one tile.
struct PackedTile {
  std::uint32_t number = 0;
  /// The seats that the client knows, and those of them that are sent.
  SeatMask kept = 0;
  SeatMask plain = 0;
  /// Sent with their handles.
  SeatMask named = 0;
  /// Those that the client may have to give up. With none kept it gives up all.
  SeatMask vacant = 0;
  const Tile* tile = nullptr;
  const Encoder::CommonFormat* format = nullptr;
  /// Both are by seat: for those that are plain, and for those that are named.
  const std::uint64_t* contents = nullptr;
  const Encoder::WidenedRecord* widened = nullptr;
};

/// Puts one client's updates into state sections. Each thread has one.
class SectionWriter {
 public:
  /// What a packet costs beside its section, all the way down to UDP's payload.
  static constexpr std::size_t packet_overhead = 32;
  /// A section of up to this size finds room in a packet.
  static constexpr std::size_t guaranteed_room = 1000;

  /// What all sections of one client's round begin with.
  struct Header {
    std::uint64_t tick = 0;
    std::optional<protocol::SpaceEntry> space{};
    unsigned handle_bits = 1;
    unsigned tile_bits = 0;
  };

  explicit SectionWriter(const Encoder& encoder) : encoder_(&encoder) {}

  void begin(const Header& header);
  unsigned handle_bits() const { return header_.handle_bits; }

  /// Starts a section of at most so many bytes.
  void open(std::size_t room);
  bool empty() const { return packed_format_ == Encoder::no_format && listed_format_ == Encoder::no_format; }
  std::size_t size() const { return (packed_.size() + listed_.size() + 7) / 8; }
  /// These two return false if it does not fit.
  bool add(SlotIndex handle, const Encoder::Record& record);
  bool add(const PackedTile& tile);
  /// It may be larger than its room if it is empty.
  ByteView close();

  /// In bytes, for a section of its own.
  std::size_t size_alone(const Encoder::Record& record) const;
  void write_alone(SlotIndex handle, const Encoder::Record& record, ByteWriter& out) const;

 private:
  void write_header(BitWriter& out) const;
  /// Goes on with the run that is open, or starts another, if so many bits of an item then fit.
  bool begin_item(std::uint32_t format, std::size_t bits, std::uint32_t& open_format, BitWriter& out);
  void write_entity(SlotIndex handle, const Encoder::Record& record, BitWriter& out) const;
  void write_changes(const PackedTile& tile, BitWriter::Burst& out) const;
  std::size_t size_of_changes(const PackedTile& tile) const;

  const Encoder* encoder_;
  Header header_;
  std::size_t header_bits_ = 0;
  std::int64_t bits_left_ = 0;
  /// The header and the packed runs, and apart from them the other runs, so that neither cuts the other
  /// short.
  BitWriter packed_;
  BitWriter listed_;
  /// Of the last run of each.
  std::uint32_t packed_format_ = Encoder::no_format;
  std::uint32_t listed_format_ = Encoder::no_format;
  std::uint32_t last_tile_ = 0;
};

}  // namespace shardless::gateway
