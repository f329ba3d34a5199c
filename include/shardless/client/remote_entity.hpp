#pragma once

#include <shardless/core/position.hpp>
#include <shardless/detail/base/value_type.hpp>

namespace shardless {
namespace client_side {
class Replica;
}  // namespace client_side

enum class Departure : std::uint8_t {
  left_view,
  destroyed,
  /// There is a new connection. If the entity is still in view, it enters again.
  reconnected,
};

/// A client's copy of an entity. It is valid until the next `Client::update`; keep the id instead.
class RemoteEntity {
 public:
  RemoteEntity(const client_side::Replica& replica, std::uint32_t row) : replica_(&replica), row_(row) {}

  EntityId id() const;
  /// The server's tick of its latest update.
  std::uint64_t tick() const;

  // The components must be in the client's protocol.

  template <class Component>
  bool has() const {
    return has(detail::value_type<Component>, false);
  }
  /// Whether the latest update has added, removed or changed it.
  template <class Component>
  bool changed() const {
    return has(detail::value_type<Component>, true);
  }

  /// The latest value.
  template <class Component>
  std::optional<Component> get() const {
    return decoded<Component>(bytes_of(detail::value_type<Component>, false));
  }
  /// The value to draw now. It lies just far enough in the past to be between two updates, at whatever rate
  /// they come. Floats glide, other fields step, and a teleport is never glided.
  template <class Component>
  std::optional<Component> smooth() const {
    if constexpr (std::is_same_v<Component, Position>) {
      return smooth_position();
    } else {
      return decoded<Component>(bytes_of(detail::value_type<Component>, true));
    }
  }
  /// The server's tick that `smooth` shows.
  double smooth_tick() const;

 private:
  template <class Component>
  static std::optional<Component> decoded(const ByteWriter* value) {
    return value != nullptr ? std::optional{decode<Component>(value->bytes())} : std::nullopt;
  }

  std::optional<Position> smooth_position() const;
  bool has(const detail::ValueType& type, bool changed) const;
  /// Null if it has none. The next call overwrites it.
  const ByteWriter* bytes_of(const detail::ValueType& type, bool is_smooth) const;

  const client_side::Replica* replica_;
  std::uint32_t row_;
};

}  // namespace shardless
