#include "cluster/coordinator/suspect_tick.hpp"

#include <fmt/format.h>

namespace shardless::cluster {

std::optional<Outcome> note_epoch_end(SuspectTick& suspect, MemberId expired,
                                      std::optional<std::uint64_t> last_tick) {
  const bool has_died = expired != 0;
  const bool died_unseen = has_died && !last_tick;
  suspect.retrying = suspect.retrying && has_died;
  suspect.failed_epochs += has_died ? 1 : 0;
  const bool is_next_tick = died_unseen && suspect.flushes_each_tick && suspect.tick == 0;
  if (!suspect.retrying && (is_next_tick || (has_died && last_tick.value_or(0) != 0))) {
    suspect.tick = last_tick.value_or(SuspectTick::first_new_tick);
    suspect.victim = expired;
  }
  suspect.flushes_each_tick = suspect.flushes_each_tick || died_unseen;
  if (suspect.failed_epochs < SuspectTick::max_failed_epochs) return std::nullopt;
  return Outcome{Outcome::Kind::failure,
                 fmt::format("the world lost a worker {} times in a row before it had run a new tick, "
                             "so the world stops; it is kept as it was",
                             suspect.failed_epochs)};
}

std::optional<Outcome> note_survivors(SuspectTick& suspect, MemberId expired, const Assignment& assignment) {
  const auto is_back = [&](MemberId member) { return std::ranges::count(assignment.members, member) != 0; };
  const bool was_retrying = std::exchange(suspect.retrying, false);
  if (was_retrying && !is_back(suspect.victim) && !is_back(expired)) {
    return Outcome{Outcome::Kind::failure,
                   fmt::format("a worker died in tick {0}, and again when that tick was replayed, "
                               "so the world stops; it is kept up to a tick before {0}",
                               suspect.tick)};
  }
  if (was_retrying && is_back(suspect.victim)) suspect.victim = expired;
  if (is_back(suspect.victim)) suspect.tick = 0;
  return std::nullopt;
}

}  // namespace shardless::cluster
