#include "client/replica/section_reader.hpp"

#include "protocol/format/width_code.hpp"

namespace shardless::client_side {
namespace {

StateSection::Value read_value(const protocol::PartLayout& layout, StateSection::Value form,
                               protocol::BitReader& in, std::vector<Bytes>& blobs) {
  if (form.width != 0) {
    form.bits = in.get(form.width);
    return form;
  }
  const protocol::Leaf& leaf = layout.leaf(layout.parts[form.part], form.place);
  form.bits = leaf.word() != nullptr ? leaf.word()->read(in) : blobs.size();
  if (leaf.word() == nullptr) {
    ByteWriter value;
    leaf.packer.unpack(in, value);
    blobs.push_back(value.take());
  }
  return form;
}

/// Calls `visit(handle)` before each entity's values, with none for a member index that has changed hands
/// since.
void read_packed_run(protocol::BitReader& in, unsigned handle_bits, std::uint64_t tick,
                     GroupTables& group_tables, const auto& visit) {
  const std::uint64_t group_table = in.get_count() - 1;
  const std::uint64_t first = in.get_count() - 1;
  const std::uint64_t end = first + in.get_count();
  if (group_table >= protocol::max_group_tables || end > protocol::max_group_size)
    throw InputError("damaged data: there is no such roster or seat");
  for (std::uint64_t member_index = first; member_index < end; ++member_index) {
    if (in.get(1) != 0) {
      visit(group_tables.handle_at(group_table, member_index, tick));
    } else if (in.get(1) != 0) {
      const auto handle = static_cast<std::uint32_t>(in.get(handle_bits));
      group_tables.announce(group_table, member_index, handle, tick);
      visit(handle);
    }
  }
}

}  // namespace

SectionReader::SectionReader(const protocol::PartLayout& layout) : layout_(&layout) {
  for (const protocol::PartLayout::Part& part : layout.parts) {
    for (std::size_t place = 0; place < part.leaves.size(); ++place) {
      const protocol::Quantiser* word = layout.leaf(part, place).word();
      has_deltas_.push_back(word != nullptr && word->has_deltas());
      word_bits_.push_back(word != nullptr ? static_cast<std::uint8_t>(word->bits()) : 0);
    }
    part_starts_.push_back(static_cast<std::uint32_t>(word_bits_.size()));
  }
}

void SectionReader::read_forms(const StateSection::Entry& heading, protocol::BitReader& in,
                               Forms& forms) const {
  const bool is_whole = heading.run == protocol::Run::whole;
  protocol::WidthCode widths;
  protocol::each_part(heading.parts, [&](unsigned part) {
    for (std::size_t place = 0; place < leaves_of(part); ++place) {
      if (!is_whole && in.get(1) == 0) continue;
      const std::size_t leaf = part_starts_[part] + place;
      forms.push_back({.place = static_cast<std::uint16_t>(place),
                       .part = static_cast<std::uint8_t>(part),
                       .width = static_cast<std::uint8_t>(
                           is_whole || !has_deltas_[leaf] ? 0 : widths.read(word_bits_[leaf], in)),
                       .word_bits = word_bits_[leaf]});
    }
  });
}

void SectionReader::read_entity(const StateSection::Entry& entry, const Forms& forms, protocol::BitReader& in,
                                StateSection& section) const {
  section.entries.push_back(entry);
  for (const StateSection::Value& form : forms)
    section.values.push_back(read_value(*layout_, form, in, section.blobs));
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
    Forms forms;
    if (entry.run >= Run::whole) {
      entry.pace = in.get_count();
      entry.parts = in.get(static_cast<unsigned>(part_starts_.size() - 1));
      read_forms(entry, in, forms);
    }
    entry.value_count = forms.size();
    if (entry.run == Run::packed_run) {
      entry.run = Run::update;
      read_packed_run(in, handle_bits, tick, group_tables, [&](std::optional<std::uint32_t> handle) {
        entry.handle = handle.value_or(0);
        read_entity(entry, forms, in, section);
        if (handle) return;
        section.entries.pop_back();
        section.values.resize(section.values.size() - forms.size());
      });
      continue;
    }
    for (std::uint64_t left = in.get_count(); left > 0; --left) {
      entry.handle = static_cast<std::uint32_t>(in.get(handle_bits));
      if (entry.run == Run::whole) entry.id = {in.get(64)};
      read_entity(entry, forms, in, section);
    }
  }
}

}  // namespace shardless::client_side
