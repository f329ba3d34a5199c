#pragma once

#include "persistence/support.hpp"

namespace shardless::test {

using Serve = std::function<void(Call&, const Count&)>;

/// Each of `askers` entities sends its number to the service in tick 1: as a request, if there is a time-out.
/// Their `Log` holds the ticks of answers, and of time-outs as negative numbers. The global one holds the
/// ticks of unclaimed answers.
inline Game asking(const Serve& serve, int askers = 1, std::uint64_t timeout = 0) {
  Game game{square};
  game.service<Count>("bank", serve).global<Log>().on_start([=](Start start) {
    for (int asker = 0; asker < askers; ++asker)
      start.spawn(Position{100.0 * asker, 90.0 * asker}, Log{}, Count{asker});
  });
  game.system("ask", [=](Query<Log, const Count> all, Inbox<Gift> answers, Inbox<Returned<Count>> returned,
                         const Time& time) {
    const auto tick = static_cast<int>(time.tick);
    for (auto [entity, log, count] : all) {
      if (tick == 1 && timeout == 0) entity.send(to_service, count);
      if (tick == 1 && timeout != 0) entity.request(to_service, count, timeout);
      log.values.insert(log.values.end(), answers.of(entity).size(), tick);
      log.values.insert(log.values.end(), returned.of(entity).size(), -tick);
    }
  });
  game.background("unclaimed", [](Mail<Unclaimed<Gift>> answers, Log& log, const Time& time) {
    log.values.insert(log.values.end(), answers.size(), static_cast<int>(time.tick));
  });
  return game;
}

inline void answer(Call& call, const Count& count) { call.reply(Gift{count.value}); }

}  // namespace shardless::test
