#include "tool/commands.hpp"
#include "tool/text.hpp"

#include <shardless/core/error.hpp>

#include <CLI/App.hpp>
#include <CLI/Config.hpp>
#include <CLI/Formatter.hpp>

namespace shardless::tool {
namespace {

constexpr int exit_failure = 1;
constexpr int exit_bad_input = 2;

/// Only one command runs, so they all share these.
struct Invocation {
  std::string first;
  std::string second;
  std::string limit = "50";
  bool as_json = false;
  bool succeeded = true;
};

void declare_reading_commands(CLI::App& parser, Invocation& call) {
  CLI::App* list = parser.add_subcommand("list", "Show the snapshots, journal, builds and types of a world");
  list->add_option("FILE", call.first, "A saved world")->required();
  list->add_flag("--json", call.as_json, "Print JSON");
  list->callback([&] { list_world(call.first, call.as_json); });

  CLI::App* verify = parser.add_subcommand("verify", "Check all of a world's file for damage");
  verify->add_option("FILE", call.first, "A saved world")->required();
  verify->callback([&] { call.succeeded = verify_world(call.first); });

  CLI::App* diff = parser.add_subcommand("diff", "Show how two snapshots differ");
  diff->add_option("A", call.first, "FILE for its newest snapshot, or FILE@TICK")->required();
  diff->add_option("B", call.second, "The same")->required();
  diff->add_option("--limit", call.limit, "Print at most so many differences; 0 for all (default: 50)")
      ->type_name("N");
  diff->callback([&] {
    const auto limit = parse_number<std::uint64_t>(call.limit);
    if (!limit) throw InputError("--limit takes a whole number from 0 up, not '" + call.limit + "'");
    call.succeeded = diff_worlds(call.first, call.second, *limit);
  });

  CLI::App* to_json = parser.add_subcommand("export", "Print a snapshot as JSON");
  to_json->add_option("FILE", call.first, "FILE for its newest snapshot, or FILE@TICK")->required();
  to_json->callback([&] { export_world(call.first); });
}

void declare_writing_commands(CLI::App& parser, Invocation& call) {
  CLI::App* from_json = parser.add_subcommand("import", "Make a new world from exported JSON");
  from_json->add_option("JSON", call.first, "What export printed")->required();
  from_json->add_option("FILE", call.second, "The world to make, which must not exist")->required();
  from_json->callback([&] { import_world(call.first, call.second); });

  CLI::App* backup = parser.add_subcommand("backup", "Copy a world, even while it runs");
  backup->add_option("FILE", call.first, "A saved world")->required();
  backup->add_option("COPY", call.second, "The file to make, which must not exist")->required();
  backup->callback([&] { back_up_world(call.first, call.second); });
}

bool run_command(int argc, const char* const* argv) {
  CLI::App parser{"Works on saved worlds, without the game", "shardless"};
  parser.set_help_flag("-h,--help", "Print this text and exit");
  parser.require_subcommand(1);
  Invocation call;
  declare_reading_commands(parser, call);
  declare_writing_commands(parser, call);
  try {
    parser.parse(argc, argv);
  } catch (const CLI::CallForHelp&) {
    print(parser.help());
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
  try {
    return run_command(argc, argv) ? 0 : exit_failure;
  } catch (const shardless::InputError& error) {
    remark(error.what());
    return exit_bad_input;
  } catch (const std::bad_alloc&) {
    remark("out of memory");
  } catch (const std::exception& error) {
    remark(error.what());
  }
  return exit_failure;
}
