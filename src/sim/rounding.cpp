#include "sim/rounding.hpp"

namespace shardless {
namespace {

class Rounder {
 public:
  Rounder(const detail::Rounding& rounding, const Domain* domain) : rounding_(&rounding), domain_(domain) {}

  /// A quaternion may need several goes to settle. A value that does not is left alone.
  void round(void* value) {
    constexpr int most_goes = 4;
    before_.clear();
    rounding_->type->encode(before_, value, 1);
    for (int go = 0; go < most_goes; ++go, std::swap(before_, after_)) {
      after_.clear();
      rounding_->apply(before_.bytes(), after_);
      if (!std::ranges::equal(before_.bytes(), after_.bytes())) continue;
      ByteReader settled{after_.bytes()};
      if (go != 0 && stays_inside()) rounding_->type->decode(settled, value, 1);
      return;
    }
  }

 private:
  bool stays_inside() const {
    if (domain_ == nullptr) return true;
    const auto rounded = decode<Position>(after_.bytes());
    Position confined = rounded;
    if (domain_->confines()) domain_->confine({&confined, 1});
    return domain_->valid(rounded) && confined == rounded;
  }

  const detail::Rounding* rounding_;
  /// Only for positions.
  const Domain* domain_;
  ByteWriter before_;
  ByteWriter after_;
};

}  // namespace

void Plan::add_roundings(const detail::GameDefinition& game) {
  for (const SystemPlan& system : systems) {
    if (!system.is_shared) continue;
    shared_components.add(position_component);
    for (const QueryPlan& query : system.queries) {
      for (const TypeIndex component : query.components) shared_components.add(component);
    }
  }
  if (shared_components.empty()) return;
  for (const detail::Rounding& rounding : game.roundings)
    roundings.emplace_back(components.index_of(*rounding.type), rounding);
}

ComponentSet Plan::rounded_of(const ComponentSet& entity_components) const {
  // A rider is placed anew after any rounding.
  if (roundings.empty() || entity_components.has(anchor_component)) return {};
  const auto tag = components.find(detail::value_type<Predicted>);
  ComponentSet rounded = tag && entity_components.has(*tag) ? shared_components : ComponentSet{};
  for (const SystemPlan& system : systems) {
    for (const std::size_t view : system.views) {
      const Filter& filter = views[view].filter;
      if (system.is_shared && filter.matches(entity_components))
        rounded = rounded | filter.reads | ComponentSet{position_component};
    }
  }
  return rounded & entity_components;
}

void round_predicted(CellData& cell, bool positions) {
  for (const auto& [component, rounding] : cell.plan().roundings) {
    if ((component == position_component) != positions) continue;
    Rounder rounder{rounding, positions ? &cell.plan().domain : nullptr};
    for (const auto& table : cell.store.tables()) {
      if (!cell.tables[table->index()].role.rounded.has(component)) continue;
      // Only chunks that are marked already are written.
      Column& values = Store::contents(*table).column(component);
      table->each_changed_chunk({component}, cell.committed, [&](Chunk chunk) {
        for (std::uint32_t row = chunk.first; row < chunk.last; ++row) rounder.round(values.at(row));
      });
    }
  }
}

}  // namespace shardless
