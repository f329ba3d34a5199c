#pragma once

#include "persistence/snapshot/format.hpp"
#include "world/query/capture.hpp"

/// Checks of what a snapshot holds against the game. Each throws `InputError`.
namespace shardless::persistence {

/// A layer's spawns may be outside the world's bounds until they are applied.
void check_positions(const Plan& plan, const Rows& rows, bool is_applied);

void check_message(const Plan& plan, const ChannelPlan& channel, MessageStage queue, const Envelope& envelope,
                   const std::optional<Area>& area, const void* value);

void check_assets(const Plan& plan, const Manifest& manifest);

}  // namespace shardless::persistence
