#include "server/flags/settings.hpp"

#include <shardless/core/error.hpp>

#include <absl/strings/ascii.h>
#include <absl/strings/str_split.h>
#include <fmt/format.h>

#include <algorithm>
#include <numeric>
#include <set>
#include <utility>

namespace shardless::server {
namespace {

constexpr std::size_t max_typing_slips = 2;

std::size_t edit_distance(std::string_view from, std::string_view to) {
  std::vector<std::size_t> row(to.size() + 1);
  std::iota(row.begin(), row.end(), std::size_t{0});
  for (const char character : from) {
    std::size_t diagonal = row[0]++;
    for (std::size_t at = 1; at < row.size(); ++at) {
      const std::size_t replaced = diagonal + (character == to[at - 1] ? 0 : 1);
      diagonal = std::exchange(row[at], std::min({replaced, row[at] + 1, row[at - 1] + 1}));
    }
  }
  return row.back();
}

}  // namespace

std::string key_of(std::string_view name) {
  std::string key{name.substr(std::min(name.find_first_not_of('-'), name.size()))};
  absl::AsciiStrToLower(&key);
  std::ranges::replace(key, '_', '-');
  return key;
}

void check_names(const std::vector<Setting>& settings) {
  std::set<std::string> keys{"help"};
  for (const Setting& setting : settings) {
    const std::string key = key_of(setting.name);
    const bool one_word = !key.empty() && std::ranges::all_of(key, [](char character) {
      return character == '-' || absl::ascii_isalnum(character);
    });
    const bool is_flag = setting.name.size() == key.size() + 2;
    const bool is_argument = setting.positional() && setting.kind == Setting::Kind::input_file;
    if (!one_word || !(is_flag || is_argument)) {
      throw UsageError{fmt::format(
          "'{}' is no name for a flag, like --max-speed, or for an argument, like FILE", setting.name)};
    }
    if (!keys.insert(key).second) {
      throw UsageError{
          fmt::format("{} is defined twice, or is one of the engine's own flags; rename it", setting.name)};
    }
  }
}

const Setting* similar(const std::vector<Setting>& settings, std::string_view name) {
  const std::string key = key_of(name);
  const auto edits = [&](const Setting& setting) { return edit_distance(key, key_of(setting.name)); };
  const Setting& nearest = *std::ranges::min_element(settings, {}, edits);
  return edits(nearest) <= std::min(max_typing_slips, key.size() / 2) ? &nearest : nullptr;
}

int parse_count_or_auto(std::string_view text, int max) {
  if (absl::AsciiStrToLower(std::string{text}) == "auto") return 0;
  try {
    return static_cast<int>(detail::parse_number(text, Limits<std::int64_t>{1, max}));
  } catch (const InputError&) {
    throw InputError{fmt::format("takes auto or a whole number from 1 to {}, not '{}'", max, text)};
  }
}

Setting list_setting(std::string name, std::vector<std::string>& values, std::string help) {
  return {.name = std::move(name),
          .kind = Setting::Kind::list,
          .help = std::move(help),
          .assign = [&values](std::string_view text) {
            values = absl::StrSplit(std::string{text}, absl::ByAnyChar(", \t\r\n"), absl::SkipEmpty());
          }};
}

Setting count_or_auto(std::string name, int& value, std::string help, int max) {
  return {.name = std::move(name),
          .kind = Setting::Kind::integer_or_auto,
          .help = std::move(help),
          .default_text = "auto",
          .assign = [&value, max](std::string_view text) { value = parse_count_or_auto(text, max); }};
}

void assign(const Setting& setting, std::string_view text, std::string_view origin) {
  const bool is_file = setting.kind >= Setting::Kind::input_file;
  if (is_file && (text.empty() || text.find('\0') != std::string_view::npos)) {
    throw InputError{fmt::format("{} cannot be empty or hold a zero byte", origin)};
  }
  try {
    setting.assign(text);
  } catch (const InputError& error) {
    throw InputError{fmt::format("{} {}", origin, error.what())};
  }
}

void assign_all(const std::vector<Setting>& settings, const GivenValues& given) {
  for (const Setting& setting : settings) {
    if (given.contains(setting.name)) assign(setting, given.at(setting.name), setting.name);
  }
}

}  // namespace shardless::server
