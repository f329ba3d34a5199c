#pragma once

#include "cluster/membership/control_messages.hpp"

/// Tells a tick that kills whoever runs it from unrelated deaths, so that a cluster does not crash in a loop.
/// `expired` is the member whose lease ended the last epoch, or 0. An outcome ends the run.
namespace shardless::cluster {

/// Before the next epoch is claimed. `last_tick` is the last that this process began in the epoch that has
/// ended, or 0. It is none if this process did not work in that epoch.
std::optional<Outcome> note_epoch_end(SuspectTick& suspect, MemberId expired,
                                      std::optional<std::uint64_t> last_tick);

/// Once the next epoch has its workers. A member that is among them was only paused or cut off.
std::optional<Outcome> note_survivors(SuspectTick& suspect, MemberId expired, const Assignment& assignment);

}  // namespace shardless::cluster
