#pragma once

#include "storage/image.hpp"
#include "world/capture.hpp"

#include <shardless/storage/save.hpp>

namespace shardless::storage {

/// Hands over the blocks one by one, and returns their manifest.
Manifest write_snapshot(const Capture& capture, const std::string& build, BlockSink sink);

/// Throws `InputError` for a snapshot that is damaged or does not fit the game.
Capture read_snapshot(std::shared_ptr<const Plan> plan, const Manifest& manifest, BlockSource blocks,
                      const RestoreOptions& options);

/// Throws `UsageError` for a step that names nothing in the game, or converts to the wrong type.
void check_migrations(const Plan& plan);

/// The shape of the game's component, message or global of this name.
std::optional<Shape> find_shape(const Plan& plan, std::string_view name);

}  // namespace shardless::storage
