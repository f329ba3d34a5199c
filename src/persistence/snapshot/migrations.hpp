#pragma once

#include "cell/plan/plan.hpp"
#include "persistence/snapshot/format.hpp"

/// A game's migrations as a whole, beside the types that they name.
namespace shardless::persistence {

/// The game's components, messages or globals.
std::vector<const ValueType*> types_of(const Plan& plan, StoredType::Role role);

/// Whether the game has named this type or field in `dropped`.
bool is_dropped(const Plan& plan, std::string_view path);

/// For `Manifest::conversions`.
std::map<std::string, std::uint32_t> conversions_of(const Plan& plan);

}  // namespace shardless::persistence
