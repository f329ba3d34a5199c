#pragma once

#include "cell/systems/task.hpp"

/// Keeps a player in the game after a fault of their avatar's.
namespace shardless {

/// None unless the entity is an avatar.
std::optional<UserId> user_of(const CellData& cell, Location entity);

bool has_lost_tick_tag(const CellData& cell, std::uint32_t table);

/// Whether the entity is an avatar that failed in the last tick that it ran.
bool has_lost_last_tick(const CellData& cell, Location entity);

/// Appends the changes that set an entity aside after the systems have run.
void set_aside_late(const CellData& cell, Location entity, std::vector<Change>& changes);

/// For a message that the entity does not claim. If that is only because it is an avatar that is set aside,
/// and the message is one that brings it back, this keeps the message for the next tick, or the layer's next
/// run, and returns true. The tag goes at the end of the tick, since until then other cells have no ghost of
/// the avatar.
bool wake_avatar(CellData& cell, Location entity, ChannelIndex channel, const MessageRef& message);

/// Appends the changes that take the tag off those.
void bring_back_woken(CellData& cell, std::vector<Change>& changes);

/// Appends the changes that this tick's failed and woken avatars need.
void update_avatars(CellData& cell, std::vector<Change>& changes);

}  // namespace shardless
