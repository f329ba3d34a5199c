#pragma once

#include <shardless/world/world.hpp>

#include <functional>

namespace shardless {

struct RestoreOptions {
  /// Whether an asset may have other content than when the world was saved.
  bool allow_changed_assets = false;
  /// Is told of each saved field that the game now lacks, by a path such as "Bag.items.weight".
  std::function<void(std::string_view path)> on_lost_field{};
  /// Whether the world may have another `tick_hz` or other `edges`, or wrap at other `bounds`.
  bool allow_changed_options = false;
};

/// A snapshot of all that `state_hash` covers, compressed and checksummed. Inputs that wait for a later tick
/// are not in it.
Bytes save(const World& world);

/// The seed and the tick come from the snapshot, and the layout from `options`. No `on_start` function runs.
/// Throws `InputError` if the bytes are damaged or do not fit the game; see `Migration`.
World restore(const Game& game, std::span<const std::byte> snapshot, const RunOptions& options = {},
              const RestoreOptions& restoring = {});

}  // namespace shardless
