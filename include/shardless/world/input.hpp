#pragma once

#include <shardless/core/value_type.hpp>

namespace shardless {

inline constexpr std::size_t max_input_bytes = std::size_t{1} << 20U;
inline constexpr std::size_t max_queued_inputs = std::size_t{1} << 20U;

/// The only way into a running world. Within a tick, inputs apply by sender and then in the order given.
struct Input {
  /// 0: the next tick.
  std::uint64_t tick = 0;
  std::uint64_t sender = 0;
  Bytes bytes{};
};

/// The bytes of inputs that change entities. They apply at the end of their tick, after the systems'
/// own changes. One that names a dead entity does nothing.
namespace edit {
namespace detail {

enum class Kind : std::uint8_t { spawn, despawn, set, remove };

template <class... Components>
Bytes encode_edit(Kind kind, EntityId entity, const Components&... components) {
  ByteWriter out;
  encode(out, kind);
  encode(out, entity);
  out.count(sizeof...(Components));
  ((encode(out, std::string{shardless::detail::type_name<Components>()}), encode(out, components)), ...);
  return out.take();
}

}  // namespace detail

template <class... Components>
Bytes spawn(const Components&... components) {
  return detail::encode_edit(detail::Kind::spawn, {}, components...);
}

inline Bytes despawn(EntityId entity) { return detail::encode_edit(detail::Kind::despawn, entity); }

/// Adds the components, or replaces their values.
template <class... Components>
Bytes set(EntityId entity, const Components&... components) {
  return detail::encode_edit(detail::Kind::set, entity, components...);
}

template <class... Components>
Bytes remove(EntityId entity) {
  return detail::encode_edit(detail::Kind::remove, entity, Components{}...);
}

}  // namespace edit
}  // namespace shardless
