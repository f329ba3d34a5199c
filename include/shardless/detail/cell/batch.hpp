#pragma once

#include <shardless/core/position.hpp>
#include <shardless/core/space.hpp>
#include <shardless/detail/base/value_type.hpp>
#include <shardless/sim/envelope.hpp>

#include <cstdint>
#include <span>

/// The rows that a `Source` points at, and the compiled functions that act for them.
namespace shardless::detail {

class Ordinals;

/// Rows that lie side by side in memory, as one system sees them.
struct Batch {
  const EntityId* ids = nullptr;
  /// Null for rows without a position.
  const Position* start_positions = nullptr;
  /// Null for rows without `InSpace`.
  const InSpace* start_spaces = nullptr;
  /// One array for each term of the query; null where an optional component is absent.
  void* const* columns = nullptr;
  Ordinals* ordinals = nullptr;
  std::uint32_t size = 0;
  std::uint32_t table = 0;
  /// What the ids stand for.
  Sender::Kind kind = Sender::Kind::entity;
  /// Whether the rows are left out of this tick after a fault, so that what is done for them has no effect.
  bool inert = false;
  /// Whether the rows have the tag `Space` and no position, and so act within themselves.
  bool are_spaces = false;
  /// Loops visit the rows from here to `size`.
  std::uint32_t first = 0;
  /// If the rows stand for messages: one for each.
  const MessageRef* messages = nullptr;
};

/// Which of the game's channels or tallies a parameter stands for.
using Slot = std::size_t;

struct Row {
  const Batch* batch = nullptr;
  std::uint32_t index = 0;
  /// With padding here, GCC passes a row through the stack, where loading it stalls.
  std::uint32_t unused = 0;
};

inline EntityId space_of(Row source) {
  const Batch& batch = *source.batch;
  if (batch.are_spaces) return batch.ids[source.index];
  if (batch.start_spaces != nullptr) return batch.start_spaces[source.index].space;
  const Envelope* const message = batch.messages != nullptr ? batch.messages[source.index].envelope : nullptr;
  return {message != nullptr && message->has_area() ? message->target : 0};
}

std::uint64_t next_key(const Batch& batch, std::uint32_t row);
EntityId spawn(const Batch& batch, std::uint32_t row, std::span<const TypedValue> components);
void send(Row source, const Destination& to, TypedValue message, std::uint64_t delay);
RequestId request(Row source, const Destination& to, TypedValue message, std::uint64_t timeout);
bool reply(Row source, const ReplyTo& to, TypedValue message);
void end_run();

}  // namespace shardless::detail
