#include "gateway/encoding/bandwidth_meter.hpp"

namespace shardless::gateway {

BandwidthMeter::BandwidthMeter(const ReplicationSchema& replication_schema, const EntityCache& entity_cache,
                               const protocol::Link& link, Instant now)
    : replication_schema_(&replication_schema),
      entity_cache_(&entity_cache),
      link_(&link),
      at_start_(link.statistics()),
      began_(now),
      asked_(now),
      component_bits_(replication_schema.components.size()) {}

std::size_t BandwidthMeter::bits_of_leaf(SlotIndex slot, std::size_t component, unsigned leaf, Forms* forms) {
  if (forms != nullptr && forms->bits.get(1) == 0) return 0;
  const protocol::Quantiser* word = replication_schema_->layout.components[component].leaves[leaf].word();
  if (word == nullptr) return entity_cache_->blob(slot, component, leaf).bits;
  if (forms != nullptr && word->has_deltas()) {
    if (const std::size_t width = forms->widths.read(word->bits(), forms->bits); width != 0) return width;
  }
  scratch_.clear();
  word->write(entity_cache_->tracks(slot, component)[leaf].value(), scratch_);
  return scratch_.size();
}

void BandwidthMeter::add(SlotIndex slot, ByteView heading, std::size_t bits) {
  entity_bits_ += bits;
  Forms forms{protocol::BitReader{heading}};
  const auto run = static_cast<Run>(forms.bits.get(protocol::run_kind_bits));
  if (run < Run::whole) return;
  forms.bits.get_count();
  protocol::each_part(forms.bits.get(static_cast<unsigned>(replication_schema_->layout.parts.size())),
                      [&](unsigned index) {
                        const protocol::PartLayout::Part& part = replication_schema_->layout.parts[index];
                        for (const unsigned leaf : part.leaves) {
                          component_bits_[part.component] +=
                              bits_of_leaf(slot, part.component, leaf, run == Run::update ? &forms : nullptr);
                        }
                      });
}

std::vector<ComponentBytes> BandwidthMeter::bytes() const {
  std::vector<ComponentBytes> list;
  std::uint64_t values = 0;
  for (std::size_t wire = 0; wire < component_bits_.size(); ++wire) {
    list.push_back({replication_schema_->schema().components[wire].name, component_bits_[wire] / 8});
    values += list.back().bytes;
  }
  const protocol::LinkStatistics sent = link_->statistics();
  const std::uint64_t messages = sent.message_bytes_sent - at_start_.message_bytes_sent;
  list.push_back({"(handles and ids)", (entity_bits_ / 8) - values});
  list.push_back({"(messages)", messages});
  list.push_back({"(headers)", sent.bytes_sent - at_start_.bytes_sent - messages - (entity_bits_ / 8)});
  return list;
}

}  // namespace shardless::gateway
