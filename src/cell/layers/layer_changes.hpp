#pragma once

#include "cell/cell_data.hpp"

/// The messages in which a layer's changes reach the base layer's entities.
namespace shardless {

/// Kept in the `request` of such a message's envelope, and so in saved worlds. The last two stand for a
/// `Replacement`, and a `field_edit` has its `before`.
enum class LayerChange : std::uint8_t { add, remove, despawn, write, replacement, field_edit };

Envelope layer_change_envelope(EntityId entity, LayerChange kind);
/// `value` is null for a change that has none.
void queue_layer_change(const GameTypes& types, TypeIndex component, const Envelope& envelope,
                        const void* value, MessageBuffers& changes);

/// Of several for one value, the earliest must have the lowest `ordinal`.
void queue_replacement(const GameTypes& types, const Replacement& replacement, std::uint32_t ordinal,
                       MessageBuffers& changes);
/// None if the message is a change of the layer's own.
std::optional<Replacement> replacement_in(const GameTypes& types, ChannelIndex channel,
                                          const MessageRef& message);

/// Whether the message's value is to become the entity's.
bool brings_value(const Envelope& change);

/// Applies the changes that the exchange left in a base cell's mailboxes.
void apply_layer_changes(CellData& cell);

}  // namespace shardless
