#pragma once

#include <shardless/detail/base/value_type.hpp>

#include <functional>

namespace shardless {

/// Where a system runs, in a game whose clients predict.
enum class Runs : std::uint8_t {
  on_server,
  /// On the server, and for the `Predicted` entities of each client, which runs it again after a rollback.
  shared,
  /// In a predicting client, after the shared systems and once for each tick.
  on_client,
};

/// The tag of an entity that is predicted by the user of its `Avatar` or `Owner`.
struct Predicted {};

namespace detail {

/// Makes of an encoded component what a client gets of it.
struct Rounding {
  const ValueType* type;
  std::function<void(std::span<const std::byte> exact, ByteWriter& rounded)> apply;
};

}  // namespace detail
}  // namespace shardless
