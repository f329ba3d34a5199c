#include "gateway/encoding/bandwidth_meter.hpp"

namespace shardless::gateway {

BandwidthMeter::BandwidthMeter(const ReplicationSchema& schema, const EntityCache& entities,
                               const protocol::Link& link, Instant now)
    : schema_(&schema),
      entities_(&entities),
      link_(&link),
      at_start_(link.statistics()),
      began_(now),
      asked_(now),
      component_bits_(schema.components.size()) {}

std::size_t BandwidthMeter::bits_of_leaf(SlotIndex slot, std::size_t component, unsigned leaf,
                                         LeafFormats* formats) {
  if (formats != nullptr && formats->bits.get(1) == 0) return 0;
  const protocol::Quantiser* quantiser = schema_->layout.components[component].leaves[leaf].quantiser();
  if (quantiser == nullptr) return entities_->blob(slot, component, leaf).bits;
  if (formats != nullptr && quantiser->has_deltas()) {
    if (const std::size_t width = formats->widths.read(quantiser->bits(), formats->bits); width != 0)
      return width;
  }
  scratch_.clear();
  quantiser->write(entities_->leaf_values(slot, component)[leaf].value(), scratch_);
  return scratch_.size();
}

void BandwidthMeter::add(SlotIndex slot, const Encoder& encoder, std::uint32_t format, std::size_t bits) {
  entity_bits_ += bits;
  run_header_.clear();
  encoder.write_run_header(encoder.format(format), run_header_);
  LeafFormats formats{protocol::BitReader{run_header_.bytes()}};
  const auto run = static_cast<Run>(formats.bits.get(protocol::run_kind_bits));
  if (run < Run::whole) return;
  formats.bits.get_count();
  protocol::each_part(
      formats.bits.get(static_cast<unsigned>(schema_->layout.parts.size())), [&](unsigned index) {
        const protocol::PartLayout::Part& part = schema_->layout.parts[index];
        for (const unsigned leaf : part.leaves) {
          component_bits_[part.component] +=
              bits_of_leaf(slot, part.component, leaf, run != Run::whole ? &formats : nullptr);
        }
      });
}

std::vector<ComponentBytes> BandwidthMeter::bytes() const {
  std::vector<ComponentBytes> list;
  std::uint64_t values = 0;
  for (std::size_t wire = 0; wire < component_bits_.size(); ++wire) {
    list.push_back({schema_->wire_schema.components[wire].name, component_bits_[wire] / 8});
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
