// Plays the arena in a window, and predicts with the same systems that the server runs.

#include "flags.hpp"
#include "hud.hpp"
#include "play.hpp"
#include "rules.hpp"
#include "window.hpp"

#include <fmt/format.h>

namespace arena {
namespace {

void play_until_quit(const Flags& flags) {
  Window window;
  Input input;
  Client client{protocol(),
                {.tickets = development_tickets(flags.server),
                 .patience_seconds = flags.patience_seconds,
                 .conditions = flags.conditions,
                 .past_seconds = KillCam::seconds}};
  std::optional<Play> play;
  for (; !input.wants_to_quit(); input.poll()) {
    const Canvas canvas = window.begin_frame();
    if (play) {
      play->run_frame(input, canvas);
    } else {
      client.update();
      draw_notice(canvas, "connecting");
    }
    if (client.state() == Client::State::ended)
      throw Error(fmt::format("{} {}: {}",
                              client.statistics().connections == 0 ? "cannot join" : "disconnected from",
                              flags.server.url, client.problem()));
    // The next connection may be to a server with another map.
    if (client.state() != Client::State::connected) {
      play.reset();
    } else if (const auto map = play ? std::nullopt : map_of(client)) {
      play.emplace(client, *map, PredictionOptions{.checks_rollback = flags.checks_rollback});
    }
    window.end_frame();
  }
}

int fail(const std::exception& error, int exit_code) {
  // It may hold a server's text, which must not steer the terminal.
  std::string line = error.what();
  std::ranges::replace_if(line, [](unsigned char character) { return std::iscntrl(character) != 0; }, ' ');
  fmt::print(stderr, "arena_client: {}\n", line);
  return exit_code;
}

}  // namespace
}  // namespace arena

int main(int argc, char** argv) {
  try {
    if (const auto flags = arena::read_flags(argc, argv)) arena::play_until_quit(*flags);
    return 0;
  } catch (const shardless::InputError& error) {
    return arena::fail(error, 2);
  } catch (const std::exception& error) {
    return arena::fail(error, 1);
  }
}
