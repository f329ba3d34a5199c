#include "server/flags/command_line.hpp"

#include <shardless/core/error.hpp>

#include <fmt/format.h>
#include <CLI/App.hpp>
#include <CLI/Config.hpp>
#include <CLI/Formatter.hpp>

#include <algorithm>

namespace shardless::server {
namespace {

const char* value_name(Setting::Kind kind) {
  switch (kind) {
    case Setting::Kind::integer:
      return "N";
    case Setting::Kind::integer_or_auto:
      return "N|auto";
    case Setting::Kind::number:
      return "NUMBER";
    case Setting::Kind::input_file:
    case Setting::Kind::output_file:
    case Setting::Kind::world_file:
      return "FILE";
    default:
      return "TEXT";
  }
}

CLI::Option* declare(CLI::App& parser, const Setting& setting) {
  CLI::Option* option = setting.kind == Setting::Kind::boolean ? parser.add_flag(setting.name)
                                                               : parser.add_option(setting.name);
  option->description(setting.default_text.empty()
                          ? setting.help
                          : fmt::format("{} (default: {})", setting.help, setting.default_text));
  if (setting.positional()) return option;
  if (setting.kind != Setting::Kind::boolean) option->type_name(value_name(setting.kind));
  return option->take_last();
}

[[noreturn]] void refuse_extra(const std::vector<Setting>& settings, const std::string& word) {
  if (!word.starts_with('-')) throw InputError{fmt::format("unexpected argument '{}'; see --help", word)};
  const std::string flag = word.substr(0, word.find('='));
  const Setting* meant = similar(settings, flag);
  throw InputError{fmt::format("there is no flag {}; {}", flag,
                               meant != nullptr ? "did you mean " + meant->name + "?" : "see --help")};
}

/// The arguments, last first as CLI11 wants them. Left to itself it would take the next word, whatever that
/// is, as the value in both `--png --clump` and `--png= --clump`.
std::vector<std::string> words_to_parse(const std::vector<Setting>& settings, int argc,
                                        const char* const* argv) {
  std::vector<std::string> words;
  bool past_flags = false;
  for (int at = 1; at < argc; ++at) {
    const std::string word = argv[at];
    const std::string flag = word.substr(0, word.find('='));
    const auto setting = std::ranges::find(settings, flag, &Setting::name);
    past_flags |= word == "--";
    if (past_flags || setting == settings.end() || setting->positional()) {
      words.push_back(word);
      continue;
    }
    const bool takes_value = setting->kind != Setting::Kind::boolean;
    const bool empty_value = word == flag + "=";
    const bool value_follows = at + 1 < argc && !std::string_view{argv[at + 1]}.starts_with("--");
    if (takes_value ? word == flag && !value_follows : empty_value) {
      throw InputError{fmt::format("{} needs a value", flag)};
    }
    words.push_back(empty_value ? flag : word);
    if (empty_value) words.emplace_back();
  }
  std::ranges::reverse(words);
  return words;
}

}  // namespace

CommandLine read_command_line(const detail::ProgramDefinition& program, const std::vector<Setting>& settings,
                              int argc, const char* const* argv) {
  CLI::App parser{program.summary, program.name};
  parser.allow_extras();
  parser.set_help_flag("-h,--help", "Print this text and exit");
  std::vector<const CLI::Option*> options;
  options.reserve(settings.size());
  for (const Setting& setting : settings) {
    const bool own = options.size() < program.settings.size();
    options.push_back(declare(parser, setting)->group(own ? "Options" : "Engine options"));
  }

  try {
    parser.parse(words_to_parse(settings, argc, argv));
  } catch (const CLI::CallForHelp&) {
    return {.given = {}, .help = parser.help()};
  } catch (const CLI::ParseError& error) {
    throw InputError{error.what()};
  }
  for (const std::string& word : parser.remaining()) {
    if (word != "--") refuse_extra(settings, word);
  }

  CommandLine line;
  for (std::size_t at = 0; at < settings.size(); ++at) {
    if (options[at]->count() > 0) line.given[settings[at].name] = options[at]->results().back();
  }
  return line;
}

}  // namespace shardless::server
