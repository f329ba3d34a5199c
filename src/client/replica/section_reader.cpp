#include "client/replica/section_reader.hpp"

#include "protocol/format/width_code.hpp"

namespace shardless::client_side {
namespace {

StateSection::Value read_value(const protocol::PartLayout& layout, StateSection::Value format,
                               protocol::BitReader& in, std::vector<Bytes>& blobs) {
  if (format.width != 0) {
    format.bits = in.get(format.width);
    return format;
  }
  const protocol::Leaf& leaf = layout.leaf(layout.parts[format.part], format.place);
  format.bits = leaf.quantiser() != nullptr ? leaf.quantiser()->read(in) : blobs.size();
  if (leaf.quantiser() == nullptr) {
    ByteWriter value;
    leaf.packer.unpack(in, value);
    blobs.push_back(value.take());
  }
  return format;
}

}  // namespace

std::optional<protocol::SpaceEntry> read_space(protocol::BitReader& in, std::uint64_t tick) {
  if (protocol::BitReader{in}.get(protocol::handle_width_bits) != 0) return std::nullopt;
  in.get(protocol::handle_width_bits);
  const EntityId space{in.get(64)};
  const std::uint64_t age = in.get_count() - 1;
  if (age >= tick) throw InputError("damaged data: a space was entered before the first tick");
  return protocol::SpaceEntry{space, tick - age};
}

SectionReader::SectionReader(const protocol::PartLayout& layout) : layout_(&layout) {
  for (const protocol::PartLayout::Part& part : layout.parts) {
    for (std::size_t place = 0; place < part.leaves.size(); ++place) {
      const protocol::Quantiser* quantiser = layout.leaf(part, place).quantiser();
      has_deltas_.push_back(quantiser != nullptr && quantiser->has_deltas());
      word_bits_.push_back(quantiser != nullptr ? static_cast<std::uint8_t>(quantiser->bits()) : 0);
    }
    part_starts_.push_back(static_cast<std::uint32_t>(word_bits_.size()));
  }
}

void SectionReader::read_formats(const StateSection::Entry& header, protocol::BitReader& in,
                                 LeafFormats& formats) const {
  const bool is_whole = header.run == protocol::Run::whole;
  protocol::WidthCode widths;
  protocol::each_part(header.parts, [&](unsigned part) {
    for (std::size_t place = 0; place < leaves_of(part); ++place) {
      if (!is_whole && in.get(1) == 0) continue;
      const std::size_t leaf = part_starts_[part] + place;
      formats.push_back({.place = static_cast<std::uint16_t>(place),
                         .part = static_cast<std::uint8_t>(part),
                         .width = static_cast<std::uint8_t>(
                             is_whole || !has_deltas_[leaf] ? 0 : widths.read(word_bits_[leaf], in)),
                         .word_bits = word_bits_[leaf]});
    }
  });
}

void SectionReader::read_entity(const StateSection::Entry& entry, const LeafFormats& formats,
                                protocol::BitReader& in, StateSection& section) const {
  section.entries.push_back(entry);
  for (const StateSection::Value& format : formats)
    section.values.push_back(read_value(*layout_, format, in, section.blobs));
}

std::uint64_t SectionReader::read_changes(const RunHeader& run, protocol::BitReader& in,
                                          TileTables& tile_tables, const TileTables::Seats& seats,
                                          StateSection& section) const {
  if (in.get(1) != 0) {
    for (std::uint64_t left = seats.taken(); left != 0; left &= left - 1)
      tile_tables.set(std::countr_zero(left), TileTables::nobody);
  }
  std::uint64_t named = 0;
  StateSection::Entry entry = run.entry;
  while (in.get(1) != 0) {
    const auto seat = static_cast<unsigned>(in.get(protocol::seat_bits));
    named |= std::uint64_t{1} << seat;
    entry.handle = in.get(1) != 0 ? static_cast<std::uint32_t>(in.get(run.handle_bits)) : TileTables::nobody;
    tile_tables.set(seat, entry.handle);
    if (entry.handle == TileTables::nobody) continue;
    const std::uint64_t extra_bits = in.get_count() - 1;
    LeafFormats widened = run.formats;
    for (StateSection::Value& format : widened) {
      if (format.width != 0)
        format.width =
            static_cast<std::uint8_t>(std::min<std::uint64_t>(format.width + extra_bits, format.word_bits));
    }
    read_entity(entry, widened, in, section);
  }
  std::uint64_t sent = seats.taken() & ~named;
  if (in.get(1) != 0) return sent;
  for (std::uint64_t left = sent; left != 0; left &= left - 1) {
    if (in.get(1) == 0) sent &= ~(left & (0 - left));
  }
  return sent;
}

void SectionReader::read_tile(RunHeader& run, protocol::BitReader& in, TileTables& tile_tables,
                              StateSection& section) const {
  const bool is_near = run.tile && in.get(1) != 0;
  const auto bits = static_cast<std::uint32_t>(in.get(is_near ? protocol::near_tile_bits : run.tile_bits));
  run.tile = is_near ? (*run.tile >> protocol::near_tile_bits << protocol::near_tile_bits) | bits : bits;
  const TileTables::Seats& seats = tile_tables.open(*run.tile);
  std::uint64_t sent = in.get(1) != 0 ? read_changes(run, in, tile_tables, seats, section) : seats.taken();
  for (StateSection::Entry entry = run.entry; sent != 0; sent &= sent - 1) {
    entry.handle = seats[std::countr_zero(sent)];
    read_entity(entry, run.formats, in, section);
  }
}

void SectionReader::read(protocol::BitReader& in, std::uint64_t tick, TileTables& tile_tables,
                         StateSection& section) const {
  using protocol::Run;
  RunHeader run{static_cast<unsigned>(in.get(protocol::handle_width_bits)),
                static_cast<unsigned>(in.get(protocol::tile_width_bits))};
  if (run.handle_bits == 0) throw InputError("damaged data: the handles have no width");
  if (run.tile_bits > protocol::max_tile_bits) throw InputError("damaged data: there are too many tiles");
  tile_tables.begin_section(tick);
  while (in.remaining() >= protocol::run_kind_bits) {
    const auto kind = static_cast<Run>(in.get(protocol::run_kind_bits));
    if (kind == Run::end) break;
    if (kind > Run::packed_run) throw InputError("damaged data: there is no such kind of run");
    StateSection::Entry& entry = run.entry = {std::min(kind, Run::update)};
    run.formats.clear();
    run.tile.reset();
    if (kind >= Run::whole) {
      entry.interval = in.get_count();
      entry.parts = in.get(static_cast<unsigned>(part_starts_.size() - 1));
      read_formats(entry, in, run.formats);
    }
    entry.value_count = run.formats.size();
    if (kind == Run::packed_run && run.formats.empty())
      throw InputError("damaged data: a packed run sends no leaf");
    for (bool goes_on = true; goes_on; goes_on = in.get(1) != 0) {
      if (kind == Run::packed_run) {
        read_tile(run, in, tile_tables, section);
        continue;
      }
      entry.handle = static_cast<std::uint32_t>(in.get(run.handle_bits));
      if (kind == Run::whole) entry.id = {in.get(64)};
      read_entity(entry, run.formats, in, section);
    }
  }
}

}  // namespace shardless::client_side
