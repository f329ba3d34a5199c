#pragma once

#include "persistence/snapshot/format.hpp"
#include "world/query/capture.hpp"

#include <shardless/storage/save.hpp>

namespace shardless::persistence {

/// Hands over the blocks one by one, and returns their manifest. In a cluster, `part` is the worker.
Manifest write_snapshot(const Capture& capture, const std::string& build, BlockSink sink,
                        WorkerIndex part = 0);

/// Makes one manifest of those that all workers wrote, by worker.
Manifest join_parts(std::span<const Manifest> parts);

/// Which of a snapshot's parts to read: every `readers`th, from `reader` on.
struct ReadShare {
  WorkerIndex reader = 0;
  WorkerIndex readers = 1;
};

/// Throws `InputError` for a snapshot that is damaged or does not fit the game.
Capture read_snapshot(std::shared_ptr<const Plan> plan, const Manifest& manifest, BlockSource blocks,
                      const RestoreOptions& options, ReadShare portion = {});

/// Throws `UsageError` for a step that names nothing in the game, or converts to the wrong type.
void check_migrations(const Plan& plan);

/// The shape of the game's component, message or global of this name.
std::optional<Shape> find_shape(const Plan& plan, std::string_view name);

}  // namespace shardless::persistence
