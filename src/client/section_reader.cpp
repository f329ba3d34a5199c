#include "client/section_reader.hpp"

namespace shardless::client {
namespace {

Section::Value read_value(const replicate::PartLayout& layout, Section::Value form, replicate::BitReader& in,
                          std::vector<Bytes>& blobs) {
  if (form.width != 0) {
    form.bits = in.get(form.width);
    return form;
  }
  const replicate::Leaf& leaf = layout.leaf(layout.parts[form.part], form.place);
  form.bits = leaf.word() != nullptr ? leaf.word()->read(in) : blobs.size();
  if (leaf.word() == nullptr) {
    ByteWriter value;
    leaf.packer.unpack(in, value);
    blobs.push_back(value.take());
  }
  return form;
}

}  // namespace

SectionReader::SectionReader(const replicate::PartLayout& layout) : layout_(&layout) {
  for (const replicate::PartLayout::Part& part : layout.parts) {
    for (std::size_t place = 0; place < part.leaves.size(); ++place) {
      const replicate::Word* word = layout.leaf(part, place).word();
      const bool has_deltas = word != nullptr && word->has_deltas();
      width_bits_.push_back(has_deltas ? static_cast<std::uint8_t>(replicate::width_of(word->bits() - 1))
                                       : 0);
      word_bits_.push_back(word != nullptr ? static_cast<std::uint8_t>(word->bits()) : 0);
    }
    part_starts_.push_back(static_cast<std::uint32_t>(width_bits_.size()));
  }
}

void SectionReader::read_forms(const Section::Entry& heading, replicate::BitReader& in, Forms& forms) const {
  const bool is_whole = heading.run == replicate::Run::whole;
  replicate::each_part(heading.parts, [&](unsigned part) {
    for (std::size_t place = 0; place < leaves_of(part); ++place) {
      if (!is_whole && in.get(1) == 0) continue;
      const std::size_t leaf = part_starts_[part] + place;
      forms.push_back({.place = static_cast<std::uint16_t>(place),
                       .part = static_cast<std::uint8_t>(part),
                       .width = static_cast<std::uint8_t>(is_whole ? 0 : in.get(width_bits_[leaf])),
                       .word_bits = word_bits_[leaf]});
    }
  });
}

void SectionReader::read(replicate::BitReader& in, Section& section) const {
  using replicate::Run;
  const auto handle_bits = static_cast<unsigned>(in.get(replicate::handle_width_bits));
  if (handle_bits == 0 || handle_bits >= replicate::width_of(replicate::max_in_view))
    throw InputError("damaged data: the handles have no sound width");
  while (in.remaining() >= replicate::run_kind_bits) {
    Section::Entry entry{static_cast<Run>(in.get(replicate::run_kind_bits))};
    if (entry.run == Run::end) break;
    if (entry.run > Run::update) throw InputError("damaged data: there is no such kind of run");
    Forms forms;
    if (entry.run >= Run::whole) {
      entry.pace = in.get_count();
      entry.parts = in.get(static_cast<unsigned>(part_starts_.size() - 1));
      read_forms(entry, in, forms);
    }
    entry.value_count = forms.size();
    for (std::uint64_t left = in.get_count(); left > 0; --left) {
      entry.handle = static_cast<std::uint32_t>(in.get(handle_bits));
      if (entry.run == Run::whole) entry.id = {in.get(64)};
      section.entries.push_back(entry);
      for (const Section::Value& form : forms)
        section.values.push_back(read_value(*layout_, form, in, section.blobs));
    }
  }
}

}  // namespace shardless::client
