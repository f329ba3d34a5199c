#include "cell/globals.hpp"

#include <shardless/core/error.hpp>

#include <algorithm>

namespace shardless {

Globals::Globals(const GameTypes& types, const SchedulePlan& schedule)
    : schedule_(&schedule), slots_(types.resources.size()) {
  for (std::size_t resource = 0; resource < slots_.size(); ++resource) {
    const ValueType* type = types.resources[resource].plain_data;
    if (type == nullptr) continue;
    slots_[resource] = std::make_unique<Slot>(Slot{Column{*type}, Column{*type}, {}});
    slots_[resource]->published.append_copies(types.resources[resource].value.get(), 1);
    slots_[resource]->current.append_copies(types.resources[resource].value.get(), 1);
  }
  for (const SystemPlan& system : schedule.background_systems) {
    for (const SystemPlan::Argument& argument : system.arguments) {
      if (argument.kind == detail::Parameter::Kind::resource && argument.writes)
        slots_[argument.index]->has_writer = true;
    }
  }
}

void Globals::encode_changes(ByteWriter& out) {
  for (std::size_t resource = 0; resource < slots_.size(); ++resource) {
    if (!slots_[resource] || !schedule_->read_by_cells[resource]) continue;
    Slot& slot = *slots_[resource];
    if (!slot.has_writer && !slot.announced.empty()) continue;
    ByteWriter value;
    slot.current.encode(value);
    if (std::ranges::equal(value.bytes(), slot.announced)) continue;
    slot.announced = value.take();
    out.count(resource);
    out.raw(slot.announced.data(), slot.announced.size());
  }
}

void Globals::publish_like(const Globals& other) {
  for (std::size_t resource = 0; resource < slots_.size(); ++resource) {
    if (slots_[resource]) slots_[resource]->published.assign(0, other.published(resource));
  }
}

void Globals::publish(ByteReader& in) {
  const std::uint64_t resource = in.count();
  if (resource >= slots_.size() || !slots_[resource])
    throw InputError("damaged data: there is no such global");
  slots_[resource]->published.resize(0);
  slots_[resource]->published.append_decoded(in, 1);
}

}  // namespace shardless
