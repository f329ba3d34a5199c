#include <shardless/app/program.hpp>
#include <shardless/core/error.hpp>

#include <fmt/format.h>

#include "server/driver/cluster_run.hpp"
#include "server/exit_code.hpp"
#include "server/flags/command_line.hpp"
#include "server/flags/config.hpp"
#include "server/flags/stored_flags.hpp"
#include "server/launcher/launcher.hpp"

namespace shardless {
namespace server {
namespace {

/// Assigns the config file and then the flags, which therefore win.
GivenValues apply_settings(const std::vector<Setting>& settings, GivenValues given) {
  GivenValues from_file;
  if (const auto path = given.find("--config"); path != given.end() && !path->second.empty()) {
    from_file = apply_config(path->second, settings);
  }
  for (const Setting& setting : settings) {
    if (given.contains(setting.name)) {
      assign(setting, given.at(setting.name), setting.name);
    } else if (setting.positional() && setting.default_text.empty() && !from_file.contains(setting.name)) {
      throw InputError{fmt::format("{} is missing ({}); see --help", setting.name, setting.help)};
    }
  }
  given.merge(from_file);
  return given;
}

/// The game's, and then the engine's.
std::vector<Setting> all_settings(const detail::ProgramDefinition& program, EngineFlags& flags) {
  std::vector<Setting> settings = program.settings;
  for (Setting& setting : engine_settings(flags)) {
    const auto has_its_name = [&](const Setting& own) { return key_of(own.name) == key_of(setting.name); };
    if (std::ranges::none_of(program.settings, has_its_name) || !yields_to_game(setting.name))
      settings.push_back(std::move(setting));
  }
  check_names(settings);
  return settings;
}

GivenValues without_own_flags(GivenValues given, const detail::ProgramDefinition& program) {
  for (const Setting& setting : program.settings) given.erase(setting.name);
  return given;
}

std::vector<std::string> secrets_in(const GivenValues& given, const std::vector<Setting>& settings) {
  std::vector<std::string> secrets;
  for (const Setting& setting : settings) {
    const auto value = given.find(setting.name);
    if (value != given.end() && is_secret(setting, value->second)) secrets.push_back(value->second);
  }
  return secrets;
}

void run_program(const detail::ProgramDefinition& program, int argc, const char* const* argv,
                 const std::function<Game()>& make_game, EngineFlags& flags) {
  const std::vector<Setting> settings = all_settings(program, flags);
  const CommandLine line = read_command_line(program, settings, argc, argv);
  if (line.help) return fmt::print("{}", *line.help);
  const GivenValues given = apply_settings(settings, line.given);
  if (flags.schedule) return fmt::print("{}", describe_schedule(make_game()));

  check_combinations(flags, without_own_flags(given, program));
  flags.command.assign(argv, argv + argc);
  flags.secrets = secrets_in(given, settings);
  // Before the game is made, which may change the variables.
  flags.game_flags = reported_flags(program.settings);
  if (!flags.keep.file.empty() || flags.cluster.in_cluster())
    flags.keep.flags = stored_flags(program.settings);
  flags.has_seed = given.contains("--seed");
  flags.draws_seed = !flags.has_seed && !flags.ticks;
  flags.gateway.has_http_port = given.contains("--http-port");
  const std::optional<LaunchInfo> launch = LaunchInfo::inherited();
  if (launch) {
    launch->adjust(flags);
  } else {
    check_output_files(settings, given);
    check_nothing_secret_is_served(given);
    if (flags.cluster.workers) check_files_for_workers(settings, given);
  }
  if (flags.cluster.on_mpi()) adjust_to_mpirun(flags);
  const ReportFile report_file{flags.report};
  const Game game = persistence::with_skips(make_game(), flags.skips);
  RunContext context{program, game, flags, launch.has_value()};
  for (const persistence::SkippedSystem& skip : flags.skips) {
    if (skip.is_permanent && !launch)
      context.log.warn(
          fmt::format("the system '{}' does not run from tick {} on (--skip-system)", skip.name, skip.tick));
  }
  if (flags.cluster.on_mpi()) return run_on_mpi(context, report_file);
  if (!flags.cluster.in_cluster()) warn_of_lone_ranks(context.log);
  if (launch) return work_for_launcher(context, *launch);
  if (flags.cluster.workers)
    return report_outcome(launch_workers(context, {argv, argv + argc}), context.log, report_file);
  report_outcome(flags.cluster.in_cluster() ? join_cluster(context) : run_locally(context), context.log,
                 report_file);
}

}  // namespace
}  // namespace server

Program& Program::option(std::string flag, bool& value, std::string help) {
  return add(detail::boolean_setting(std::move(flag), value, std::move(help)));
}

Program& Program::option(std::string flag, std::string& value, std::string help) {
  return add(detail::text_setting(std::move(flag), value, std::move(help), detail::Setting::Kind::text));
}

Program& Program::output(std::string flag, std::string& path, std::string help, std::string extension) {
  return add(detail::output_setting(std::move(flag), path, std::move(help), std::move(extension)));
}

Program& Program::argument(std::string name, std::string& value, std::string help) {
  return add(
      detail::text_setting(std::move(name), value, std::move(help), detail::Setting::Kind::input_file));
}

Program& Program::not_stored(std::string_view flag) {
  const auto setting = std::ranges::find(definition_.settings, flag, &detail::Setting::name);
  if (setting == definition_.settings.end())
    throw UsageError{fmt::format("not_stored names {}, which is not among the flags added so far", flag)};
  setting->value_text = nullptr;
  return *this;
}

Program& Program::on_finish(std::function<void(const World&, Result&)> finish) {
  definition_.on_finish.push_back(std::move(finish));
  return *this;
}

Program& Program::web_files(std::span<const WebFile> files) {
  definition_.web_files = files;
  return *this;
}

Program& Program::add(detail::Setting setting) {
  definition_.settings.push_back(std::move(setting));
  return *this;
}

int Program::run(int argc, const char* const* argv, const std::function<Game()>& make_game) const {
  server::EngineFlags flags;
  return server::exit_code_of(definition_.name, flags.log_format,
                              [&] { server::run_program(definition_, argc, argv, make_game, flags); },
                              {argv, argv + argc});
}

int run(const Game& game, int argc, const char* const* argv) {
  const std::string path = argc > 0 ? argv[0] : "game";
  return Program{path.substr(path.rfind('/') + 1)}.run(argc, argv, [&] { return game; });
}

}  // namespace shardless
