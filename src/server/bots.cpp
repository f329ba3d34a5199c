#include <shardless/app/bots.hpp>

#include <fmt/format.h>
#include <nlohmann/json.hpp>

#include <list>
#include <thread>

#include "base/process/descriptor.hpp"
#include "server/driver/pacer.hpp"
#include "server/exit_code.hpp"
#include "server/flags/command_line.hpp"
#include "server/stop_signals.hpp"

namespace shardless {
namespace server {
namespace {

struct BotFlags {
  std::size_t clients = 10;
  double seconds = 10;
  double joins_per_second = 500;
  std::size_t decoding = 0;
  std::uint64_t first_user = 1;
  std::uint64_t seed = 1;
  std::string server = DevelopmentServer{}.url;
  bool websocket = false;
  std::string key_file;
  std::string gateway = "127.0.0.1:7777";
  std::string authorities_file;
  NetworkConditions conditions;
};

std::vector<Setting> bot_settings(BotFlags& flags) {
  using detail::number_setting;
  using detail::text_setting;
  return {
      number_setting("--clients", flags.clients, "How many", {1, 1'000'000}),
      number_setting("--seconds", flags.seconds, "For how long they play, once all have begun to connect",
                     {0.0, 1e7}),
      number_setting("--joins-per-second", flags.joins_per_second, "How quickly they come", {0.1, 1e6}),
      number_setting("--decoding", flags.decoding,
                     "So many keep their entities; the rest only acknowledge them", {}),
      number_setting("--first-user", flags.first_user, "Their user ids count up from this",
                     {1, UINT64_MAX / 2}),
      number_setting("--seed", flags.seed, "Decides what they do", {}),
      text_setting("--server", flags.server, "The server's HTTP address", Setting::Kind::text),
      detail::boolean_setting("--websocket", flags.websocket, "Connect by WebSocket, not by UDP"),
      text_setting("--key-file", flags.key_file, "Mint tokens with this key, in place of development tokens",
                   Setting::Kind::input_file),
      text_setting("--gateway", flags.gateway, "The UDP address that those tokens name", Setting::Kind::text),
      text_setting("--tls-ca", flags.authorities_file, "Trust this authority for WebSocket over TLS",
                   Setting::Kind::input_file),
      number_setting("--delay", flags.conditions.delay_ms, "Added in each direction, in ms", {0.0, 60'000.0}),
      number_setting("--jitter", flags.conditions.jitter_ms, "Up to so many ms more or less",
                     {0.0, 60'000.0}),
      number_setting("--loss", flags.conditions.loss, "The chance that a packet is lost", {0.0, 1.0}),
      number_setting("--duplication", flags.conditions.duplication, "The chance that it comes twice",
                     {0.0, 1.0})};
}

class BotGroup {
 public:
  BotGroup(const Protocol& protocol, const BotMaker& make_bot, const BotFlags& flags)
      : protocol_(protocol),
        make_bot_(make_bot),
        flags_(flags),
        key_(flags.key_file.empty() ? "" : read_key_file(flags.key_file)) {
    if (!key_.empty()) mint_token({{1}, flags.gateway}, key_);
  }

  void run() {
    const StopSignals stop{false};
    const SteadyClock::time_point began = SteadyClock::now();
    const double joining = static_cast<double>(flags_.clients - 1) / flags_.joins_per_second;
    double tick_hz = 30;
    for (Pacer pacer{tick_hz, began}; !stop.received(); pacer.finish_tick(SteadyClock::now())) {
      std::this_thread::sleep_until(pacer.due());
      seconds_ = std::chrono::duration<double>{SteadyClock::now() - began}.count();
      while (players_.size() < flags_.clients &&
             static_cast<double>(players_.size()) <= seconds_ * flags_.joins_per_second)
        add();
      if (seconds_ >= joining + flags_.seconds) return;
      for (Player& player : players_) {
        if (player.bot && player.client.state() == Client::State::connected)
          count_errors_of(player.user, player.bot);
        count_errors_of(player.user, [&] { player.client.update(); });
      }
      if (const double heard = players_.front().client.tick_hz(); heard != 0 && heard != tick_hz)
        pacer = Pacer{tick_hz = heard, SteadyClock::now()};
    }
  }

  /// Returns the first exception of a bot, or else what has kept a client from being connected, if any is
  /// not.
  std::optional<std::string> report() const {
    std::optional<std::string> problem;
    std::size_t connected = 0;
    ClientStatistics total;
    for (const auto& [user, client, bot] : players_) {
      const ClientStatistics own = client.statistics();
      total.connections += own.connections;
      total.updates += own.updates;
      if (client.state() != Client::State::connected) {
        problem = "a client is not connected: " +
                  (client.problem().empty() ? "it is still connecting" : client.problem());
        continue;
      }
      ++connected;
      total.round_trip_ms += own.round_trip_ms;
      total.loss += own.loss;
      total.bytes_received += own.bytes_received;
      total.bytes_sent += own.bytes_sent;
    }
    const auto each = static_cast<double>(std::max<std::size_t>(connected, 1));
    const nlohmann::ordered_json json{{"clients", players_.size()},
                                      {"connected", connected},
                                      {"connections", total.connections},
                                      {"seconds", seconds_},
                                      {"round_trip_ms", total.round_trip_ms / each},
                                      {"loss", total.loss / each},
                                      {"bytes_received", total.bytes_received},
                                      {"bytes_sent", total.bytes_sent},
                                      {"updates_decoded", total.updates},
                                      {"errors", errors_}};
    fmt::print("{}\n", json.dump(2));
    return first_error_ ? first_error_ : problem;
  }

 private:
  struct Player {
    UserId user;
    Client client;
    Bot bot{};
  };

  /// One bot's exception must not end the others' run.
  void count_errors_of(UserId user, const auto& work) {
    std::string what;
    try {
      return work();
    } catch (const std::exception& error) {
      what = error.what();
    } catch (...) {
      what = "something that is no std::exception";
    }
    if (errors_++ == 0) first_error_ = fmt::format("user {} has thrown: {}", user.value, what);
  }

  TicketSource tickets_for(UserId user) const {
    if (key_.empty()) return development_tickets({flags_.server, user, flags_.websocket});
    const std::string url = flags_.server.substr(0, flags_.server.find_last_not_of('/') + 1) + "/play";
    return [this, user, url] {
      return Ticket{mint_token({user, flags_.gateway}, key_), flags_.websocket ? url : ""};
    };
  }

  void add() {
    const UserId user{flags_.first_user + players_.size()};
    ClientOptions options{.authorities_file = flags_.authorities_file,
                          .conditions = flags_.conditions,
                          .keeps_entities = players_.size() < flags_.decoding};
    options.tickets = tickets_for(user);
    Player& player = players_.emplace_back(Player{user, Client{protocol_, std::move(options)}});
    player.bot = make_bot_(player.client, Random{combine(flags_.seed, user.value)});
  }

  const Protocol& protocol_;
  const BotMaker& make_bot_;
  const BotFlags& flags_;
  std::string key_;
  std::list<Player> players_;
  double seconds_ = 0;
  std::uint64_t errors_ = 0;
  std::optional<std::string> first_error_;
};

void run_bot_group(const std::string& name, const Protocol& protocol, const BotMaker& make_bot,
                   const BotOptions& options, int argc, const char* const* argv) {
  BotFlags flags;
  flags.decoding = options.decoding;
  const detail::ProgramDefinition program{name, "Connects many clients to a server, for a load test.",
                                          bot_settings(flags)};
  const CommandLine line = read_command_line(program, program.settings, argc, argv);
  if (line.help) return fmt::print("{}", *line.help);
  assign_all(program.settings, line.given);
  allow_many_descriptors();
  BotGroup bots{protocol, make_bot, flags};
  bots.run();
  if (const auto problem = bots.report()) throw Error{*problem};
}

}  // namespace
}  // namespace server

int run_bots(const Protocol& protocol, const BotMaker& make_bot, int argc, const char* const* argv,
             const BotOptions& options) {
  const std::string path = argc > 0 ? argv[0] : "bots";
  const std::string name = path.substr(path.rfind('/') + 1);
  return server::exit_code_of(name, server::LogFormat::text,
                              [&] { server::run_bot_group(name, protocol, make_bot, options, argc, argv); });
}

}  // namespace shardless
