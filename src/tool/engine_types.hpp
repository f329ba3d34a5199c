#pragma once

#include "persistence/snapshot/format.hpp"

#include <shardless/sim/envelope.hpp>

/// The engine's own types in the form in which people see them.
namespace shardless::tool {

/// Takes the name of a type with the role `engine`.
Shape stored_shape(std::string_view name);

/// Unlike a stored shape, it can have a number whose `parts` name its values, and a field with an `initial`
/// value, which then goes without saying. That of `partial_totals` is for what `show_partial_totals` gives.
const Shape& shown_shape(std::string_view name);

/// The stored digits of an exact sum depend on the order of adding. The shown terms do not.
Bytes show_partial_totals(std::span<const std::byte> stored);
Bytes store_partial_totals(std::span<const std::byte> shown);

/// Throws `InputError` for a message that no game could have left in that queue.
void check_message(const persistence::BlockLabel& label, const detail::Envelope& envelope,
                   std::span<const std::byte> area);

}  // namespace shardless::tool
