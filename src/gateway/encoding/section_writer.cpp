#include "gateway/encoding/section_writer.hpp"

namespace shardless::gateway {
namespace {

constexpr unsigned change_head_bits = 2 + protocol::seat_bits;

bool has_changes(const PackedTile& tile) {
  return (tile.named | tile.vacant) != 0 || tile.plain != tile.kept;
}
SeatMask listed_as_vacant(const PackedTile& tile) { return tile.kept != 0 ? tile.vacant : 0; }

/// Nearly all of a crowd's updates pass through here.
void write_short_records(SeatMask seats, const std::uint64_t* contents, unsigned bits,
                         BitWriter::Burst& out) {
  const auto next = [&] { return contents[std::countr_zero(std::exchange(seats, seats & (seats - 1)))]; };
  if (2 * bits <= BitWriter::max_short) {
    while ((seats & (seats - 1)) != 0) {
      const std::uint64_t first = next();
      out.put_short(first | (next() << bits), 2 * bits);
    }
  }
  while (seats != 0) out.put_short(next(), bits);
}

}  // namespace

void SectionWriter::begin(const Header& header) {
  header_ = header;
  header_bits_ = protocol::tick_bits + protocol::handle_width_bits + protocol::tile_width_bits;
  if (header.space)
    header_bits_ +=
        protocol::handle_width_bits + 64 + BitWriter::size_of_count(header.tick - header.space->tick + 1);
}

void SectionWriter::write_header(BitWriter& out) const {
  out.put(header_.tick, protocol::tick_bits);
  if (header_.space) {
    out.put(0, protocol::handle_width_bits);
    out.put(header_.space->space.value, 64);
    out.put_count(header_.tick - header_.space->tick + 1);
  }
  out.put_short(header_.handle_bits | (header_.tile_bits << protocol::handle_width_bits),
                protocol::handle_width_bits + protocol::tile_width_bits);
}

void SectionWriter::open(std::size_t room) {
  packed_.clear();
  listed_.clear();
  packed_format_ = listed_format_ = Encoder::no_format;
  write_header(packed_);
  bits_left_ = static_cast<std::int64_t>(8 * room) - static_cast<std::int64_t>(header_bits_);
}

bool SectionWriter::begin_item(std::uint32_t format, std::size_t bits, std::uint32_t& open_format,
                               BitWriter& out) {
  // One bit follows each item, and says whether its run goes on.
  const bool goes_on = format == open_format;
  const auto needed =
      static_cast<std::int64_t>(bits + 1 + (goes_on ? 0 : encoder_->format(format).run_header.bits));
  if (needed > bits_left_) return false;
  bits_left_ -= needed;
  if (std::exchange(open_format, format) != Encoder::no_format) out.put_short(goes_on ? 1 : 0, 1);
  if (!goes_on) encoder_->write_run_header(encoder_->format(format), out);
  return true;
}

void SectionWriter::write_entity(SlotIndex handle, const Encoder::Record& record, BitWriter& out) const {
  out.put_burst(header_.handle_bits + record.bits, [&](BitWriter::Burst& burst) {
    burst.put_short(handle, header_.handle_bits);
    encoder_->write(record, burst);
  });
}

bool SectionWriter::add(SlotIndex handle, const Encoder::Record& record) {
  if (!begin_item(record.format, header_.handle_bits + record.bits, listed_format_, listed_)) return false;
  write_entity(handle, record, listed_);
  return true;
}

std::size_t SectionWriter::size_of_changes(const PackedTile& tile) const {
  std::size_t bits = 3 + (tile.plain != tile.kept ? count_of(tile.kept) : 0) +
                     (change_head_bits * count_of(listed_as_vacant(tile)));
  each_seat(tile.named, [&](unsigned seat) {
    const Encoder::WidenedRecord& widened = tile.widened[seat];
    bits += change_head_bits + header_.handle_bits + BitWriter::size_of_count(widened.extra_bits + 1) +
            widened.bits;
  });
  return bits;
}

void SectionWriter::write_changes(const PackedTile& tile, BitWriter::Burst& out) const {
  out.put_short(tile.kept == 0 ? 1 : 0, 1);
  each_seat(listed_as_vacant(tile),
            [&](unsigned seat) { out.put_short(1U | (seat << 1U), change_head_bits); });
  each_seat(tile.named, [&](unsigned seat) {
    const std::uint64_t is_taken = 1U << (change_head_bits - 1);
    out.put_short(1U | (seat << 1U) | is_taken | (std::uint64_t{tile.tile->slot(seat)} << change_head_bits),
                  change_head_bits + header_.handle_bits);
    const auto [content, bits, extra_bits] = tile.widened[seat];
    out.put_count(extra_bits + 1);
    encoder_->write({content, bits}, out);
  });
  const bool has_all = tile.plain == tile.kept;
  out.put_short(has_all ? 2 : 0, 2);
  if (!has_all) each_seat(tile.kept, [&](unsigned seat) { out.put_short((tile.plain >> seat) & 1U, 1); });
}

bool SectionWriter::add(const PackedTile& tile) {
  const unsigned record_bits = tile.format->bits;
  const bool is_changed = has_changes(tile);
  std::pair<std::uint64_t, unsigned> name{tile.number, header_.tile_bits};
  if (tile.format->packed == packed_format_) {
    const bool is_near = ((tile.number ^ last_tile_) >> protocol::near_tile_bits) == 0;
    const unsigned width = is_near ? protocol::near_tile_bits : header_.tile_bits;
    name = {(protocol::low_bits(tile.number, width) << 1U) | std::uint64_t{is_near}, width + 1};
  }
  const std::size_t bits = name.second + 1 + (is_changed ? size_of_changes(tile) : 0) +
                           (std::size_t{record_bits} * count_of(tile.plain));
  if (!begin_item(tile.format->packed, bits, packed_format_, packed_)) return false;
  last_tile_ = tile.number;
  packed_.put_burst(bits, [&](BitWriter::Burst& burst) {
    burst.put_short(name.first | (std::uint64_t{is_changed} << name.second), name.second + 1);
    if (is_changed) write_changes(tile, burst);
    if (record_bits <= BitWriter::max_short)
      return write_short_records(tile.plain, tile.contents, record_bits, burst);
    each_seat(tile.plain, [&](unsigned seat) { encoder_->write({tile.contents[seat], record_bits}, burst); });
  });
  return true;
}

ByteView SectionWriter::close() {
  if (packed_format_ != Encoder::no_format) packed_.put_short(0, 1);
  if (listed_format_ != Encoder::no_format) {
    listed_.put_short(0, 1);
    packed_.append(listed_.bytes().data(), listed_.size());
  }
  return packed_.bytes();
}

std::size_t SectionWriter::size_alone(const Encoder::Record& record) const {
  return (header_bits_ + encoder_->format(record.format).run_header.bits + header_.handle_bits + record.bits +
          8) /
         8;
}

void SectionWriter::write_alone(SlotIndex handle, const Encoder::Record& record, ByteWriter& out) const {
  BitWriter section;
  write_header(section);
  encoder_->write_run_header(encoder_->format(record.format), section);
  write_entity(handle, record, section);
  section.put_short(0, 1);
  out.raw(section.bytes().data(), section.bytes().size());
}

}  // namespace shardless::gateway
