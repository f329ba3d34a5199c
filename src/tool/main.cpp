#include "base/text/number_text.hpp"
#include "nats/nats.hpp"
#include "persistence/storage/write_signals.hpp"
#include "tool/commands.hpp"
#include "tool/text.hpp"

#include <shardless/core/error.hpp>

#include <CLI/App.hpp>
#include <CLI/Config.hpp>
#include <CLI/Formatter.hpp>

#include <span>

namespace shardless::tool {
namespace {

constexpr int exit_failure = 1;
constexpr int exit_bad_input = 2;

/// Only one command runs, so they all share these.
struct Arguments {
  std::string first;
  std::string second;
  std::string limit = "50";
  std::string wait;
  bool as_json = false;
  bool forces = false;
  NatsOptions nats;
  TokenRequest token{.gateway = "127.0.0.1:7777"};
  std::string token_data;
  bool succeeded = true;
};

void declare_reading_commands(CLI::App& parser, Arguments& call) {
  CLI::App* list = parser.add_subcommand("list", "Show the snapshots, journal, builds and types of a world");
  list->add_option("WORLD", call.first, "A file, or nats://HOST:PORT/WORLD")->required();
  list->add_flag("--json", call.as_json, "Print JSON");
  list->callback([&] { list_world(call.first, call.as_json, call.nats); });

  CLI::App* verify = parser.add_subcommand("verify", "Check all of a world for damage");
  verify->add_option("WORLD", call.first, "A file, or nats://HOST:PORT/WORLD")->required();
  verify->callback([&] { call.succeeded = verify_world(call.first, call.nats); });

  CLI::App* diff = parser.add_subcommand("diff", "Show how two snapshots differ");
  diff->add_option("A", call.first, "WORLD for its newest snapshot, or WORLD@TICK")->required();
  diff->add_option("B", call.second, "The same")->required();
  diff->add_option("--limit", call.limit, "Print at most so many differences; 0 for all (default: 50)")
      ->type_name("N");
  diff->callback([&] {
    const auto limit = parse_number<std::uint64_t>(call.limit);
    if (!limit) throw InputError("--limit takes a whole number from 0 up, not '" + call.limit + "'");
    call.succeeded = diff_worlds(call.first, call.second, *limit, call.nats);
  });

  CLI::App* to_json = parser.add_subcommand("export", "Print a snapshot as JSON");
  to_json->add_option("WORLD", call.first, "WORLD for its newest snapshot, or WORLD@TICK")->required();
  to_json->callback([&] { export_world(call.first, call.nats); });
}

void declare_writing_commands(CLI::App& parser, Arguments& call) {
  CLI::App* from_json = parser.add_subcommand("import", "Make a new world from exported JSON");
  from_json->add_option("JSON", call.first, "What export printed")->required();
  from_json->add_option("WORLD", call.second, "The world to make, which must not exist")->required();
  from_json->callback([&] { import_world(call.first, call.second, call.nats); });

  CLI::App* copy =
      parser.add_subcommand("copy", "Copy a world to a file or into JetStream, even while it runs");
  copy->add_option("FROM", call.first, "A file, or nats://HOST:PORT/WORLD")->required();
  copy->add_option("TO", call.second, "The world to make, which must not exist")->required();
  copy->callback([&] { copy_world(call.first, call.second, call.nats); });

  for (CLI::App* command : {from_json, copy}) {
    command
        ->add_option("--nats-replicas", call.nats.replicas,
                     "Copies in JetStream (default: 3, or 1 on a single server)")
        ->type_name("N");
  }
}

double seconds_to_wait(const std::string& text, double usual) {
  constexpr double longest = 86'400;
  const std::optional<double> seconds = text.empty() ? usual : parse_number<double>(text);
  if (seconds && *seconds > 0 && *seconds <= longest) return *seconds;
  throw InputError("--wait takes seconds, above 0 and up to 86400, not '" + text + "'");
}

void declare_cluster_commands(CLI::App& parser, Arguments& call) {
  CLI::App* status = parser.add_subcommand("status", "Show a cluster's workers, tick and demand");
  status->add_option("ADDRESS", call.first, "nats://HOST:PORT/WORLD")->required();
  status->add_flag("--json", call.as_json, "Print JSON");
  status->add_option("--wait", call.wait, "Listen for at most so long (default: 2)")->type_name("SECONDS");
  status->callback([&] { show_status(call.first, seconds_to_wait(call.wait, 2), call.as_json, call.nats); });

  CLI::App* stop = parser.add_subcommand("stop", "Have a cluster save its world and end");
  stop->add_option("ADDRESS", call.first, "nats://HOST:PORT/WORLD")->required();
  stop->add_option("--wait", call.wait, "Give up on a cluster that is silent for so long (default: 10)")
      ->type_name("SECONDS");
  stop->add_flag("--force", call.forces, "Then end its run without it");
  stop->callback([&] { stop_cluster(call.first, seconds_to_wait(call.wait, 10), call.forces, call.nats); });
}

void declare_token_commands(CLI::App& parser, Arguments& call) {
  CLI::App* key = parser.add_subcommand("key", "Make a key for gateways and their tokens");
  key->add_option("FILE", call.first, "The file to make, which must not exist")->required();
  key->callback([&] { make_key(call.first); });

  CLI::App* token = parser.add_subcommand("token", "Print a token for one connection, in Base64");
  token->add_option("--key-file", call.first, "The gateway's key")->type_name("FILE")->required();
  token->add_option("--user", call.second, "The user's id, from 1 up")->type_name("N")->required();
  token->add_option("--gateway", call.token.gateway, "Its public UDP address (default: 127.0.0.1:7777)")
      ->type_name("ADDRESS");
  token->add_option("--data", call.token_data, "At most 240 bytes for the game");
  token->add_option("--lifetime", call.token.lifetime_seconds, "Time to connect in (default: 30)")
      ->type_name("SECONDS");
  token
      ->add_option("--timeout", call.token.timeout_seconds,
                   "The silence that ends the connection (default: 5)")
      ->type_name("SECONDS");
  token->callback([&] {
    const auto user = parse_number<std::uint64_t>(call.second);
    if (!user) throw InputError("--user takes a whole number from 1 up, not '" + call.second + "'");
    const auto data = std::as_bytes(std::span{call.token_data});
    call.token.user = {*user};
    call.token.data.assign(data.begin(), data.end());
    print_token(call.first, call.token);
  });
}

void declare_nats_flags(CLI::App& command, NatsOptions& nats) {
  command.add_option("--nats-creds", nats.credentials, "A NATS user's JWT and seed")->type_name("FILE");
  command.add_option("--nats-ca", nats.certificate_authority, "Trust this authority for TLS")
      ->type_name("FILE");
  command.add_option("--nats-cert", nats.certificate, "A client certificate for TLS")->type_name("FILE");
  command.add_option("--nats-key", nats.key, "That certificate's key")->type_name("FILE");
}

bool run_command(int argc, const char* const* argv) {
  CLI::App parser{"Starts a new game, and works on saved worlds and running clusters", "shardless"};
  parser.set_help_flag("-h,--help", "Print this text and exit");
  parser.require_subcommand(1);
  parser.set_version_flag("--version", SHARDLESS_VERSION, "Print the release and exit");
  Arguments call;
  declare_reading_commands(parser, call);
  declare_writing_commands(parser, call);
  declare_cluster_commands(parser, call);
  for (CLI::App* command : parser.get_subcommands({})) declare_nats_flags(*command, call.nats);
  declare_token_commands(parser, call);
  CLI::App* game = parser.add_subcommand("new", "Write a small multiplayer game to start from");
  game->add_option("FOLDER", call.first, "It must be new or empty, and names the game")->required();
  game->callback([&] { make_game(call.first); });
  try {
    parser.parse(argc, argv);
  } catch (const CLI::CallForHelp&) {
    print(parser.help());
  } catch (const CLI::CallForVersion& version) {
    print_line(version.what());
  } catch (const CLI::ParseError& error) {
    if (!parser.get_subcommands().empty()) throw InputError(std::string{error.what()} + "; see --help");
    throw InputError(argc > 1 ? "there is no command '" + std::string{argv[1]} + "'; see --help"
                              : "name a command; see --help");
  }
  flush_output();
  return call.succeeded;
}

}  // namespace
}  // namespace shardless::tool

int main(int argc, char** argv) {
  using namespace shardless::tool;
  shardless::persistence::ignore_write_signal(SIGXFSZ);
  try {
    return run_command(argc, argv) ? 0 : exit_failure;
  } catch (const shardless::InputError& error) {
    warn(shardless::nats::without_secrets(error.what(), {argv, argv + argc}));
    return exit_bad_input;
  } catch (const std::bad_alloc&) {
    warn("out of memory");
  } catch (const std::exception& error) {
    warn(shardless::nats::without_secrets(error.what(), {argv, argv + argc}));
  }
  return exit_failure;
}
