#include "cell/layers/layer_changes.hpp"

#include "base/fields/value_merge.hpp"
#include "cell/messages/replies.hpp"
#include "cell/phases/commit.hpp"

#include <absl/container/flat_hash_map.h>

namespace shardless {
namespace {

static_assert(static_cast<Change::Kind>(LayerChange::despawn) == Change::Kind::despawn);

LayerChange kind_of(const Envelope& change) { return static_cast<LayerChange>(change.request); }

bool is_replacement(const Envelope& change) {
  return kind_of(change) == LayerChange::replacement || kind_of(change) == LayerChange::field_edit;
}

Bytes encoded(const ValueType& type, const void* value) {
  ByteWriter out;
  type.encode(out, value, 1);
  return out.take();
}

/// By entity, the one that counts: any of the whole value, or else the first of a field.
absl::flat_hash_map<std::uint64_t, MessageRef> replacements_among(std::span<const MessageRef> messages) {
  const auto rank = [](const MessageRef& message) {
    return std::pair{message.envelope->request, message.envelope->ordinal};
  };
  absl::flat_hash_map<std::uint64_t, MessageRef> found;
  for (const MessageRef& message : messages) {
    if (!is_replacement(*message.envelope)) continue;
    MessageRef& kept = found.try_emplace(message.envelope->target, message).first->second;
    if (rank(message) < rank(kept)) kept = message;
  }
  return found;
}

/// What the layer has written, with the fields that were edited meanwhile. None if that is no valid value.
std::optional<Column> with_edits(const Plan& plan, TypeIndex component, const void* before,
                                 const void* edited, const void* written) {
  const ValueType& type = *plan.components[component].type;
  const Bytes merged = merge_values(plan.components[component].shape, encoded(type, before),
                                    encoded(type, edited), encoded(type, written));
  Column value{type};
  try {
    ByteReader in{merged};
    value.append_decoded(in, 1);
  } catch (const InputError&) {
    // Such as a set whose keys are now out of order.
    return std::nullopt;
  }
  if (plan.problem_with(component, value.at(0))) return std::nullopt;
  return value;
}

/// `replacement` may be null.
void apply_write(CellData& cell, Location entity, TypeIndex component, const void* written,
                 const MessageRef* replacement) {
  Table& table = cell.store.table(entity.table);
  if (!table.components().has(component)) return;
  const auto assign = [&](const void* value) {
    table.write(component, entity.row, entity.row + 1).assign(entity.row, value);
  };
  if (replacement == nullptr) return assign(written);
  if (kind_of(*replacement->envelope) != LayerChange::field_edit) return;
  const void* edited = table.rows().column(component).at(entity.row);
  if (const auto value = with_edits(cell.plan(), component, replacement->value, edited, written))
    assign(value->at(0));
}

}  // namespace

Envelope layer_change_envelope(EntityId entity, LayerChange kind) {
  return {.sender = entity.value,
          .target = entity.value,
          .request = static_cast<std::uint64_t>(kind),
          .sender_kind = Sender::Kind::entity};
}

void queue_layer_change(const GameTypes& types, TypeIndex component, const Envelope& envelope,
                        const void* value, MessageBuffers& changes) {
  Column blank{*types.components[component].type};
  if (value == nullptr) blank.resize(1);
  changes.buffer(types.channels, types.channels.for_layer_changes(component))
      .add_copy({&envelope, value != nullptr ? value : blank.at(0), nullptr});
}

void queue_replacement(const GameTypes& types, const Replacement& replacement, std::uint32_t ordinal,
                       MessageBuffers& changes) {
  const auto& [entity, component, before] = replacement;
  Envelope envelope =
      layer_change_envelope(entity, before ? LayerChange::field_edit : LayerChange::replacement);
  envelope.ordinal = ordinal;
  if (!before) return queue_layer_change(types, component, envelope, nullptr, changes);
  Column value{*types.components[component].type};
  ByteReader in{*before};
  value.append_decoded(in, 1);
  queue_layer_change(types, component, envelope, value.at(0), changes);
}

std::optional<Replacement> replacement_in(const GameTypes& types, ChannelIndex channel,
                                          const MessageRef& message) {
  if (!is_replacement(*message.envelope)) return std::nullopt;
  Replacement replacement{{message.envelope->target}, types.channels[channel].type};
  if (kind_of(*message.envelope) == LayerChange::field_edit)
    replacement.before = encoded(*types.channels[channel].channel.type, message.value);
  return replacement;
}

bool brings_value(const Envelope& change) {
  return kind_of(change) != LayerChange::remove && kind_of(change) != LayerChange::despawn &&
         !is_replacement(change);
}

void apply_layer_changes(CellData& cell) {
  const Plan& plan = cell.plan();
  std::vector<Change> changes;
  std::vector<ReplyRecord> records;
  std::vector<Column> added;
  added.reserve(plan.components.size());
  for (std::size_t index = 0; index < plan.components.size(); ++index) {
    const auto component = static_cast<TypeIndex>(index);
    Column& values = added.emplace_back(*plan.components[component].type);
    Mailbox& box = cell.mail[plan.channels.for_layer_changes(component)];
    const auto replacements = replacements_among(box.messages);
    for (std::size_t at = 0; at < box.messages.size(); ++at) {
      // The lookups miss the cache, so several are kept under way.
      cell.store.prefetch({box.messages[std::min(at + 8, box.messages.size() - 1)].envelope->target});
      const auto& [envelope, value, area] = box.messages[at];
      const auto entity = cell.store.find({envelope->target});
      if (!entity || is_replacement(*envelope)) continue;
      const LayerChange kind = kind_of(*envelope);
      if (component == plan.messaging.answered_component) {
        for (const auto& entry : static_cast<const AnsweredRequests*>(value)->entries)
          records.push_back({entity, entry, 0});
      } else if (kind < LayerChange::write) {
        const bool adds = kind == LayerChange::add;
        changes.push_back({*entity, (std::uint64_t{envelope->system} << 32U) | envelope->ordinal,
                           static_cast<Change::Kind>(kind), component, adds ? &values : nullptr,
                           static_cast<std::uint32_t>(values.size())});
        if (adds) values.append_copies(value, 1);
      } else {
        const auto replaced = replacements.find(envelope->target);
        apply_write(cell, *entity, component, value,
                    replaced != replacements.end() ? &replaced->second : nullptr);
      }
    }
    box.clear();
  }
  note_replacements(cell, changes);
  std::ranges::sort(records, {}, &ReplyRecord::entity);
  if (!records.empty())
    store_reply_records(cell, records, added[plan.messaging.answered_component.value()], changes);
  apply_changes(cell, changes);
}

}  // namespace shardless
