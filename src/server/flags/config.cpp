#include "server/flags/config.hpp"

#include <shardless/core/error.hpp>
#include <shardless/core/text_file.hpp>

#include <absl/strings/ascii.h>
#include <fmt/format.h>
#include <fmt/ranges.h>
#include <toml++/toml.h>

#include <charconv>

namespace shardless::server {
namespace {

using Kind = Setting::Kind;

constexpr std::size_t max_config_bytes = std::size_t{1} << 20U;
// toml++ recurses once for each part of a dotted key, and sets no limit itself.
constexpr std::ptrdiff_t max_dots_in_line = 1000;

void check_depth(const std::string& path, std::string_view text) {
  std::size_t line = 1;
  std::ptrdiff_t dots = 0;
  for (const char character : text) {
    if (character == '\n') {
      ++line;
      dots = 0;
    } else if (character == '.' && ++dots > max_dots_in_line) {
      throw InputError{fmt::format("{}:{}: a line may have at most {} dots", path, line, max_dots_in_line)};
    }
  }
}

/// Its decimal digits, if the text is a whole number above 2^63 - 1, where TOML's end.
std::optional<std::string> number_beyond_toml(std::string_view text) {
  std::string digits{text.substr(text.starts_with('+') ? 1 : 0)};
  std::erase(digits, '_');
  const bool is_hexadecimal = digits.starts_with("0x");
  const char* const last = digits.data() + digits.size();
  std::uint64_t number = 0;
  const auto [end, error] =
      std::from_chars(digits.data() + (is_hexadecimal ? 2 : 0), last, number, is_hexadecimal ? 16 : 10);
  if (end != last) return std::nullopt;
  // The setting refuses it, with its own range.
  if (error == std::errc::result_out_of_range) return digits;
  return number > INT64_MAX ? std::optional{fmt::to_string(number)} : std::nullopt;
}

/// Puts quotes around the value on that line, if it is such a number. Returns whether it did.
bool quote_large_number(std::string& text, std::size_t line) {
  std::size_t start = 0;
  for (; line > 1 && start < text.size(); --line)
    start = std::min(text.find('\n', start), text.size() - 1) + 1;
  const std::size_t equals = text.find_first_of("=\n", start);
  if (equals == std::string::npos || text[equals] != '=') return false;
  const std::size_t first = std::min(text.find_first_not_of(" \t", equals + 1), text.size());
  const std::string value = text.substr(first, text.find_first_of(" \t#\n", first) - first);
  if (!number_beyond_toml(value)) return false;
  text.replace(first, value.size(), '"' + value + '"');
  return true;
}

/// Each of `max_keys` keys may cost one more pass, for its large number.
toml::table parse(const std::string& path, std::size_t max_keys) {
  std::string text = read_text_file(path, max_config_bytes);
  check_depth(path, text);
  for (std::size_t pass = 0;; ++pass) {
    try {
      return toml::parse(text);
    } catch (const toml::parse_error& error) {
      if (pass < max_keys && quote_large_number(text, error.source().begin.line)) continue;
      const bool is_about_value = error.description().starts_with("Error while parsing value");
      throw InputError{fmt::format("{}:{}: not valid TOML: {}{}", path, error.source().begin.line,
                                   error.description(), is_about_value ? "; text needs quotes" : "")};
    }
  }
}

std::string_view expected(Kind kind) {
  switch (kind) {
    case Kind::boolean:
      return "true or false";
    case Kind::integer:
      return "a whole number";
    case Kind::integer_or_auto:
      return "a whole number or \"auto\"";
    case Kind::number:
      return "a number";
    case Kind::list:
      return "text in quotes, or a list of such";
    default:
      return "text in quotes";
  }
}

std::string found(const toml::node& node) {
  if (node.is_boolean()) return "true or false";
  if (node.is_integer()) return "a whole number";
  if (node.is_floating_point()) return "a number with a point or an exponent";
  if (node.is_string()) return fmt::format("the text \"{}\"", node.as_string()->get());
  if (node.is_array()) return "a list";
  return node.is_table() ? "a table" : "a date or time";
}

/// The value as a flag would spell it, if its type suits the setting.
std::optional<std::string> text_of(const toml::node& node, const Setting& setting) {
  const Kind kind = setting.kind;
  const bool numeric = kind == Kind::integer || kind == Kind::integer_or_auto || kind == Kind::number;
  if (node.is_boolean() && kind == Kind::boolean) return fmt::to_string(node.as_boolean()->get());
  if (node.is_integer() && numeric) return fmt::to_string(node.as_integer()->get());
  if (node.is_floating_point() && kind == Kind::number)
    return fmt::to_string(node.as_floating_point()->get());
  if (const toml::array* items = node.as_array(); items != nullptr && kind == Kind::list) {
    std::vector<std::string> texts;
    for (const toml::node& item : *items) {
      if (!item.is_string()) return std::nullopt;
      texts.push_back(item.as_string()->get());
    }
    return fmt::to_string(fmt::join(texts, ","));
  }
  if (node.is_string()) {
    const std::string& text = node.as_string()->get();
    if (kind == Kind::integer_or_auto && absl::AsciiStrToLower(text) == "auto") return text;
    if (!numeric && kind != Kind::boolean) return text;
    if (auto digits = number_beyond_toml(text); digits && numeric) return digits;
    // A script that writes the file cannot know which side of TOML's limit a seed will be on.
    if (setting.name == "--seed") return text;
  }
  return std::nullopt;
}

const Setting& setting_for(const std::vector<Setting>& settings, std::string_view key, const toml::node& node,
                           const std::string& place) {
  const Setting* setting = similar(settings, key);
  if (setting != nullptr && key_of(setting->name) == key_of(key)) return *setting;
  if (node.is_table()) {
    throw InputError{fmt::format("{}: there is no table [{}]; all keys go at the top level", place, key)};
  }
  throw InputError{fmt::format("{}: there is no key '{}'; {}", place, key,
                               setting != nullptr ? "did you mean '" + key_of(setting->name) + "'?"
                                                  : "the keys are the flags that --help lists")};
}

}  // namespace

GivenValues apply_config(const std::string& path, const std::vector<Setting>& settings) {
  GivenValues given;
  for (const auto& [key, node] : parse(path, settings.size())) {
    const std::string place = fmt::format("{}:{}", path, key.source().begin.line);
    const std::string origin = fmt::format("{}: {}", place, key.str());
    const Setting& setting = setting_for(settings, key.str(), node, place);
    if (setting.name == "--config")
      throw InputError{fmt::format("{}: a config file cannot name another", place)};

    const std::optional<std::string> text = text_of(node, setting);
    if (!text)
      throw InputError{fmt::format("{} takes {}, not {}", origin, expected(setting.kind), found(node))};
    if (!given.emplace(setting.name, *text).second)
      throw InputError{fmt::format("{} is set twice, in two spellings", origin)};
    assign(setting, *text, origin);
  }
  return given;
}

}  // namespace shardless::server
