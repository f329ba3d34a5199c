#pragma once

#include <shardless/client/client.hpp>
#include <shardless/core/random.hpp>

namespace shardless {

/// Plays one client, once for each of the server's ticks while it is connected.
using Bot = std::function<void()>;
/// Is called once for each client, before that connects. It may set the client's callbacks.
using BotMaker = std::function<Bot(Client& client, Random random)>;

struct BotOptions {
  /// The default of `--decoding`: so many bots keep their entities. Those that predict must all do so.
  std::size_t decoding = 100;
};

/// The `main` of a load test for any game. `--help` lists its flags: how many clients, for how long, to which
/// server, and behind what delay, jitter and loss. It prints a JSON report, and returns 1 if a client is not
/// connected at the end.
int run_bots(const Protocol& protocol, const BotMaker& make_bot, int argc, const char* const* argv,
             const BotOptions& options = {});

}  // namespace shardless
