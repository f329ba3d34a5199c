#include "server/flags/stored_flags.hpp"

#include "base/text/number_text.hpp"
#include "persistence/file_hash.hpp"

#include <shardless/core/error.hpp>
#include <shardless/core/hash.hpp>

#include <absl/strings/ascii.h>
#include <absl/strings/str_split.h>
#include <fmt/format.h>

#include <algorithm>
#include <filesystem>

namespace shardless::server {
namespace {

std::string stored_value(const Setting& setting) {
  std::string value = setting.value_text();
  std::error_code ignored;
  if (setting.kind == Setting::Kind::input_file && std::filesystem::is_other(value, ignored)) {
    throw InputError(
        fmt::format("{} is {}, which can be read only once; a world that is kept or runs as a cluster "
                    "needs a file, whose content it can check",
                    setting.name, value));
  }
  if (setting.kind == Setting::Kind::input_file && std::filesystem::is_regular_file(value, ignored)) {
    if (const auto hash = persistence::file_hash(value)) return fmt::format("a file with the hash {}", *hash);
  }
  // The hash is too short to confirm a guess.
  if (is_secret(setting, value))
    return fmt::format("a secret with the hash {:04x}", content_hash(value) >> 48U);
  const bool is_text = setting.kind == Setting::Kind::text || setting.kind == Setting::Kind::input_file;
  return is_text ? fmt::format("{:?}", value) : value;
}

}  // namespace

std::map<std::string, std::string> stored_flags(std::span<const Setting> settings) {
  std::map<std::string, std::string> values;
  for (const Setting& setting : settings) {
    if (setting.value_text && setting.kind != Setting::Kind::output_file)
      values[setting.name] = stored_value(setting);
  }
  return values;
}

Result reported_flags(std::span<const Setting> settings) {
  Result flags;
  for (const Setting& setting : settings) {
    const std::string key = key_of(setting.name);
    const std::string value = setting.value_text ? setting.value_text() : "";
    // What stands for a file may be an address with a password.
    const bool is_file = setting.kind >= Setting::Kind::input_file;
    if (!setting.value_text || is_secret(is_file ? Setting{"file"} : setting, value)) {
      flags.set(key, "(hidden)");
    } else if (setting.kind == Setting::Kind::boolean) {
      flags.set(key, value == "true");
    } else if (setting.kind == Setting::Kind::number) {
      flags.set(key, parse_number<double>(value).value());
    } else if (setting.kind == Setting::Kind::integer) {
      value.starts_with('-') ? flags.set(key, parse_number<std::int64_t>(value).value())
                             : flags.set(key, parse_number<std::uint64_t>(value).value());
    } else {
      flags.set(key, value);
    }
  }
  return flags;
}

bool is_secret(const Setting& setting, std::string_view value) {
  constexpr std::array<std::string_view, 11> secret_words{"apikey",   "auth",   "credentials", "dsn",
                                                          "key",      "pass",   "passphrase",  "passwd",
                                                          "password", "secret", "token"};
  if (setting.kind != Setting::Kind::text || value.empty()) return false;
  const std::vector<std::string> words = absl::StrSplit(key_of(setting.name), '-');
  const bool names_a_place = words.back() == "file" || words.back() == "path";
  const std::string lower = absl::AsciiStrToLower(std::string{value});
  const auto is_assigned = [&](std::string_view word) {
    return lower.find(fmt::format("{}=", word)) != std::string::npos;
  };
  const std::size_t scheme = value.find("://");
  return (!names_a_place && std::ranges::find_first_of(words, secret_words) != words.end()) ||
         std::ranges::any_of(secret_words, is_assigned) ||
         (scheme != std::string_view::npos && value.find('@', scheme) != std::string_view::npos);
}

}  // namespace shardless::server
