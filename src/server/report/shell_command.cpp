#include "server/report/shell_command.hpp"

#include "nats/nats.hpp"

#include <absl/strings/ascii.h>
#include <absl/strings/str_replace.h>
#include <fmt/format.h>

#include <algorithm>

namespace shardless::server {
namespace {

std::string shell_word(const std::string& word) {
  const auto is_plain = [](char character) {
    return absl::ascii_isalnum(character) ||
           std::string_view{"%+,-./:=@_"}.find(character) != std::string_view::npos;
  };
  if (!word.empty() && std::ranges::all_of(word, is_plain)) return word;
  if (std::ranges::none_of(word, [](char character) { return absl::ascii_iscntrl(character); }))
    return "'" + absl::StrReplaceAll(word, {{"'", R"('\'')"}}) + "'";
  // Only this form keeps a control character on one line.
  std::string escaped = "$'";
  for (const char character : word) {
    escaped += absl::ascii_iscntrl(character) || character == '\'' || character == '\\'
                   ? fmt::format("\\{:03o}", static_cast<int>(character))
                   : std::string(1, character);
  }
  return escaped + "'";
}

std::string with_secret_masked(const std::string& word, std::span<const std::string> secrets) {
  const std::size_t start = word.starts_with("--") ? word.find('=') + 1 : 0;
  const std::string value = word.substr(start);
  if (std::ranges::find(secrets, value) == secrets.end()) return word;
  if (!nats::is_nats_address(value)) return word.substr(0, start) + "SECRET";
  return word.substr(0, start) +
         absl::StrReplaceAll(nats::parse_nats_address(value).text(), {{"://", "://SECRET@"}});
}

}  // namespace

ShellCommand::ShellCommand(std::vector<std::string> words) : words_(std::move(words)) {
  const auto end_of_flags = std::ranges::find(words_, "--");
  rest_.assign(end_of_flags, words_.end());
  words_.erase(end_of_flags, words_.end());
}

void ShellCommand::remove(const std::string& flag, bool takes_value) {
  for (auto word = words_.begin(); word != words_.end();) {
    if (*word == flag) {
      word = words_.erase(word, word + (takes_value && word + 1 != words_.end() ? 2 : 1));
    } else {
      word = word->starts_with(flag + "=") ? words_.erase(word) : word + 1;
    }
  }
}

void ShellCommand::set(const std::string& flag, const std::string& value) {
  remove(flag, true);
  words_.insert(words_.end(), {flag, value});
}

void ShellCommand::add_switch(const std::string& flag) {
  remove(flag, false);
  words_.push_back(flag);
}

void ShellCommand::remove_switch(const std::string& flag) { remove(flag, false); }

std::string ShellCommand::text(std::span<const std::string> secrets) const {
  std::string line;
  for (const auto* words : {&words_, &rest_}) {
    for (const std::string& word : *words)
      line += (line.empty() ? "" : " ") + shell_word(with_secret_masked(word, secrets));
  }
  return line;
}

}  // namespace shardless::server
