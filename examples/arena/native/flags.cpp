#include "flags.hpp"

#include <fmt/format.h>
#include <getopt.h>

#include <charconv>

namespace arena {
namespace {

constexpr std::string_view help = R"(Plays the arena in a window.
Usage: arena_client [OPTIONS]

Options:
  -h,--help           Print this text and exit
  --server URL        The server's HTTP address (default: http://127.0.0.1:8080)
  --user N            Play as this user (default: a random one)
  --websocket         Connect by WebSocket, not by UDP
  --patience NUMBER   Give up after so many seconds without a connection (default: 10)
  --delay NUMBER      Added in each direction, in ms (default: 0)
  --jitter NUMBER     Up to so many ms more or less (default: 0)
  --loss NUMBER       The chance that a packet is lost (default: 0)
  --check-rollback    Roll back in every tick, and fail at state that does not restore

Keys:
  WASD, arrows  Move         Left button   Rifle     Q  Summon a follower
  Pointer       Aim          Right button  Rocket    E  Swap with the follower nearest the pointer
  Space         Dash         F             Freeze    T  Change team
  Esc           Quit         H             Heal      G  Show or hide the server's position
  1 to 8        Order the squad, at the pointer: follow, move, stop, defend, attack, build, retreat, recruit
)";

template <class Number>
Number number_for(std::string_view flag, std::string_view text, Number least, Number most) {
  Number number{};
  const auto [end, error] = std::from_chars(text.data(), text.data() + text.size(), number);
  if (error == std::errc{} && end == text.data() + text.size() && number >= least && number <= most)
    return number;
  throw InputError(fmt::format("{} takes a {}number from {} to {}, not '{}'", flag,
                               std::is_integral_v<Number> ? "whole " : "", least, most, text));
}

std::string url_for(std::string_view flag, std::string_view text) {
  if (text.starts_with("http://") || text.starts_with("https://")) return std::string{text};
  throw InputError(fmt::format("{} takes an address like {}, not '{}'", flag, DevelopmentServer{}.url, text));
}

}  // namespace

std::optional<Flags> read_flags(int argc, char** argv) {
  constexpr double longest_delay_ms = 1000;
  constexpr std::array<option, 10> options{{{"help", no_argument, nullptr, 'h'},
                                            {"server", required_argument, nullptr, 's'},
                                            {"user", required_argument, nullptr, 'u'},
                                            {"websocket", no_argument, nullptr, 'w'},
                                            {"patience", required_argument, nullptr, 'p'},
                                            {"delay", required_argument, nullptr, 'd'},
                                            {"jitter", required_argument, nullptr, 'j'},
                                            {"loss", required_argument, nullptr, 'l'},
                                            {"check-rollback", no_argument, nullptr, 'c'},
                                            {}}};
  Flags flags;
  while (optind < argc) {
    const std::string_view word = argv[optind];
    // The plus keeps the words in order, and the colon leaves the errors to us.
    switch (getopt_long(argc, argv, "+:h", options.data(), nullptr)) {
      case 'h':
        fmt::print("{}", help);
        return std::nullopt;
      case 's':
        flags.server.url = url_for("--server", optarg);
        break;
      case 'u':
        flags.server.user = {number_for<std::uint64_t>("--user", optarg, 1, UINT64_MAX)};
        break;
      case 'w':
        flags.server.websocket = true;
        break;
      case 'p':
        flags.patience_seconds = number_for("--patience", optarg, 0.1, 1e6);
        break;
      case 'd':
        flags.conditions.delay_ms = number_for("--delay", optarg, 0.0, longest_delay_ms);
        break;
      case 'j':
        flags.conditions.jitter_ms = number_for("--jitter", optarg, 0.0, longest_delay_ms);
        break;
      case 'l':
        flags.conditions.loss = number_for("--loss", optarg, 0.0, 1.0);
        break;
      case 'c':
        flags.checks_rollback = true;
        break;
      case ':':
        throw InputError(fmt::format("{} needs a value; see --help", word));
      default:
        throw InputError(fmt::format("there is no flag '{}'; see --help", word));
    }
  }
  return flags;
}

}  // namespace arena
