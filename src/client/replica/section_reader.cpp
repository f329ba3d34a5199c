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

/// Calls `visit(handle)` before each entity's values, with none for an index that has been reassigned since.
void read_packed_run(protocol::BitReader& in, unsigned handle_bits, std::uint64_t tick,
                     GroupTables& group_tables, const auto& visit) {
  const std::uint64_t group = in.get_count() - 1;
  const std::uint64_t first = in.get_count() - 1;
  const std::uint64_t end = first + in.get_count();
  if (group >= protocol::max_groups || end > protocol::max_group_size)
    throw InputError("damaged data: there is no such roster or seat");
  for (std::uint64_t member_index = first; member_index < end; ++member_index) {
    if (in.get(1) != 0) {
      visit(group_tables.handle_at(group, member_index, tick));
    } else if (in.get(1) != 0) {
      const auto handle = static_cast<std::uint32_t>(in.get(handle_bits));
      group_tables.announce(group, member_index, handle, tick);
      visit(handle);
    }
  }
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

void SectionReader::read(protocol::BitReader& in, std::uint64_t tick, GroupTables& group_tables,
                         StateSection& section) const {
  using protocol::Run;
  const auto handle_bits = static_cast<unsigned>(in.get(protocol::handle_width_bits));
  if (handle_bits == 0 || handle_bits >= protocol::width_of(protocol::max_in_view))
    throw InputError("damaged data: the handles have no sound width");
  while (in.remaining() >= protocol::run_kind_bits) {
    StateSection::Entry entry{static_cast<Run>(in.get(protocol::run_kind_bits))};
    if (entry.run == Run::end) break;
    if (entry.run > Run::packed_run) throw InputError("damaged data: there is no such kind of run");
    LeafFormats formats;
    if (entry.run >= Run::whole) {
      entry.interval = in.get_count();
      entry.parts = in.get(static_cast<unsigned>(part_starts_.size() - 1));
      read_formats(entry, in, formats);
    }
    entry.value_count = formats.size();
    if (entry.run == Run::packed_run) {
      entry.run = Run::update;
      read_packed_run(in, handle_bits, tick, group_tables, [&](std::optional<std::uint32_t> handle) {
        entry.handle = handle.value_or(0);
        read_entity(entry, formats, in, section);
        if (handle) return;
        section.entries.pop_back();
        section.values.resize(section.values.size() - formats.size());
      });
      continue;
    }
    for (std::uint64_t left = in.get_count(); left > 0; --left) {
      entry.handle = static_cast<std::uint32_t>(in.get(handle_bits));
      if (entry.run == Run::whole) entry.id = {in.get(64)};
      read_entity(entry, formats, in, section);
    }
  }
}

}  // namespace shardless::client_side
