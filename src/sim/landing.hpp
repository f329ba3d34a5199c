#pragma once

#include "sim/cell_data.hpp"

/// The letters in which a layer's changes reach the base layer's entities.
namespace shardless {

/// Kept in the `request` of such a letter's envelope, and so in saved worlds. The last two stand for a
/// `Replacement`, and a `field_edit` has its `before`.
enum class Landing : std::uint8_t { add, remove, despawn, write, replacement, field_edit };

Envelope landing_envelope(EntityId entity, Landing kind);
/// `value` is null for a change that has none.
void post_landing(const Plan& plan, TypeIndex component, const Envelope& envelope, const void* value,
                  Mailbag& changes);

/// Of several for one value, the earliest must have the lowest `ordinal`.
void post_replacement(const Plan& plan, const Replacement& replacement, std::uint32_t ordinal,
                      Mailbag& changes);
/// None if the letter is a change of the layer's own.
std::optional<Replacement> replacement_in(const Plan& plan, ChannelIndex channel, const Letter& letter);

/// Whether the letter's value is to become the entity's.
bool brings_value(const Envelope& change);

/// Applies the changes that the exchange left in a base cell's mailboxes.
void land_changes(CellData& cell);

}  // namespace shardless
