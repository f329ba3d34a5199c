#pragma once

#include <compare>
#include <cstdint>
#include <functional>
#include <string>

namespace shardless {

/// Names one entity for ever, on every layout. The default value names none.
struct EntityId {
  std::uint64_t value = 0;

  explicit constexpr operator bool() const { return value != 0; }
  friend constexpr auto operator<=>(EntityId, EntityId) = default;
};

/// Sixteen hexadecimal digits.
std::string to_string(EntityId id);

}  // namespace shardless

template <>
struct std::hash<shardless::EntityId> {
  std::size_t operator()(shardless::EntityId id) const noexcept { return id.value; }
};
