#include "persistence/journal/pending_inputs.hpp"

#include "base/fields/shape_encoding.hpp"
#include "cell/phases/edits.hpp"
#include "persistence/snapshot/migrations.hpp"

namespace shardless::persistence {

PendingInputs read_pending_inputs(Storage& storage, std::uint64_t after_tick) {
  PendingInputs pending;
  const auto attempt = [&](FunctionRef<void()> read) {
    try {
      read();
    } catch (const InputError& error) {
      pending.damage = error.what();
    }
  };
  std::vector<Bytes> records;
  attempt([&] { records = storage.pending_inputs(); });
  for (Bytes& sealed : records) {
    attempt([&] {
      Segment record = open_pending_inputs(std::move(sealed));
      pending.resumed_before.merge(record.resumed_before);
      for (WorldInput& input : record.inputs) {
        if (input.tick > after_tick) pending.waiting.push_back(std::move(input));
      }
    });
  }
  if (!records.empty() || pending.damage)
    pending.needed_until = pending.waiting.empty() ? after_tick : pending.waiting.back().tick;
  return pending;
}

bool keeps_its_meaning(const WorldInput& edit, const Manifest& saved, const Plan& plan) {
  TickInputs decoded;
  try {
    decode_input(plan, edit.bytes, {}, decoded);
  } catch (const InputError&) {
    return false;
  }
  if (decoded.edits.empty() || !decoded.edits.front().field) return false;
  const Schema::Entry& component = plan.components[decoded.edits.front().field->component];
  const auto is_same = [&](const StoredType& type) {
    return type.role == StoredType::Role::component && type.name == component.type->name &&
           (component.transient || decode_shape(type.shape).same_as(component.shape));
  };
  const auto of_component = [&](std::map<std::string, std::uint32_t> conversions) {
    std::erase_if(conversions,
                  [&](const auto& entry) { return !entry.first.starts_with(component.type->name); });
    return conversions;
  };
  return std::ranges::any_of(saved.types, is_same) &&
         (!saved.conversions || of_component(*saved.conversions) == of_component(conversions_of(plan)));
}

}  // namespace shardless::persistence
