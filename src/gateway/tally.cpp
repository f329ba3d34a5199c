#include "gateway/tally.hpp"

namespace shardless::gateway {

Tally::Tally(const Catalogue& catalogue, const Mirror& mirror, const connection::Link& link, Instant now)
    : catalogue_(&catalogue),
      mirror_(&mirror),
      link_(&link),
      at_start_(link.statistics()),
      began_(now),
      asked_(now),
      component_bits_(catalogue.components.size()) {}

std::size_t Tally::bits_of_leaf(SlotIndex slot, std::size_t component, unsigned leaf, Forms* forms) {
  if (forms != nullptr && forms->bits.get(1) == 0) return 0;
  const replicate::Word* word = catalogue_->layout.components[component].leaves[leaf].word();
  if (word == nullptr) return mirror_->blob(slot, component, leaf).bits;
  if (forms != nullptr && word->has_deltas()) {
    if (const std::size_t width = forms->widths.read(word->bits(), forms->bits); width != 0) return width;
  }
  scratch_.clear();
  word->write(mirror_->tracks(slot, component)[leaf].value(), scratch_);
  return scratch_.size();
}

void Tally::add(SlotIndex slot, ByteView heading, std::size_t bits) {
  entity_bits_ += bits;
  Forms forms{replicate::BitReader{heading}};
  const auto run = static_cast<Run>(forms.bits.get(replicate::run_kind_bits));
  if (run < Run::whole) return;
  forms.bits.get_count();
  replicate::each_part(
      forms.bits.get(static_cast<unsigned>(catalogue_->layout.parts.size())), [&](unsigned index) {
        const replicate::PartLayout::Part& part = catalogue_->layout.parts[index];
        for (const unsigned leaf : part.leaves) {
          component_bits_[part.component] +=
              bits_of_leaf(slot, part.component, leaf, run == Run::update ? &forms : nullptr);
        }
      });
}

std::vector<ComponentBytes> Tally::bytes() const {
  std::vector<ComponentBytes> list;
  std::uint64_t values = 0;
  for (std::size_t wire = 0; wire < component_bits_.size(); ++wire) {
    list.push_back({catalogue_->schema().components[wire].name, component_bits_[wire] / 8});
    values += list.back().bytes;
  }
  const connection::LinkStatistics sent = link_->statistics();
  const std::uint64_t messages = sent.message_bytes_sent - at_start_.message_bytes_sent;
  list.push_back({"(handles and ids)", (entity_bits_ / 8) - values});
  list.push_back({"(messages)", messages});
  list.push_back({"(headers)", sent.bytes_sent - at_start_.bytes_sent - messages - (entity_bits_ / 8)});
  return list;
}

}  // namespace shardless::gateway
