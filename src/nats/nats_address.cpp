#include "nats/nats.hpp"

#include "base/text/host_port.hpp"
#include "base/text/percent_decoding.hpp"

#include <absl/strings/ascii.h>
#include <absl/strings/match.h>
#include <absl/strings/str_replace.h>
#include <absl/strings/str_split.h>
#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>

namespace shardless::nats {
namespace {

constexpr std::string_view plain_scheme = "nats://";
constexpr std::string_view secure_scheme = "tls://";
constexpr std::size_t longest_address = 8192;
constexpr std::size_t longest_world_name = 64;
constexpr std::size_t longest_host = 253;
constexpr std::uint16_t usual_port = 4222;

/// A stray comma or slash can put part of a secret anywhere, so no part of the address is repeated.
[[noreturn]] void refuse_address(std::string_view why) {
  throw InputError(
      fmt::format("bad NATS address: {}; the form is nats://[USER:PASSWORD@]HOST:PORT/WORLD", why));
}

bool is_made_of(std::string_view text, std::string_view punctuation) {
  return !text.empty() && std::ranges::all_of(text, [&](char character) {
    return absl::ascii_isalnum(static_cast<unsigned char>(character)) ||
           punctuation.find(character) != std::string_view::npos;
  });
}

std::string_view take_scheme(std::string_view& text, std::string_view otherwise) {
  for (const std::string_view scheme : {plain_scheme, secure_scheme}) {
    if (!absl::StartsWithIgnoreCase(std::string{text}, std::string{scheme})) continue;
    text.remove_prefix(scheme.size());
    return scheme;
  }
  return otherwise;
}

std::string unescaped_secret(std::string_view text) {
  if (text.empty()) refuse_address("a user, password or token is empty");
  std::optional<std::string> secret = percent_decode(text);
  if (!secret) refuse_address("a % in a secret needs two hexadecimal digits, as in %25 for itself");
  // libnats puts a secret into JSON as it is.
  if (std::ranges::any_of(*secret,
                          [](unsigned char byte) { return byte < ' ' || byte == '"' || byte == '\\'; }))
    refuse_address("a secret cannot hold a control character, a double quote or a backslash");
  return std::move(*secret);
}

NatsSecret parse_secret(std::string_view text) {
  const std::size_t colon = text.find(':');
  if (colon == std::string_view::npos) return {.token = unescaped_secret(text)};
  return {unescaped_secret(text.substr(0, colon)), unescaped_secret(text.substr(colon + 1))};
}

std::string host_and_port(std::string_view text) {
  const HostPort server = split_host_port(text);
  const std::string host = server.is_bracketed ? '[' + server.host + ']' : server.host;
  if (!is_made_of(server.host, server.is_bracketed ? ":.%" : ".-_") || host.size() > longest_host)
    refuse_address("a host is missing, or is no name or IP address");
  if (server.has_port && server.port.value_or(0) == 0)
    refuse_address("a port is not a number from 1 to 65535");
  return fmt::format("{}:{}", host, server.port.value_or(usual_port));
}

}  // namespace

std::string NatsAddress::text() const {
  std::vector<std::string> shown;
  for (const NatsEndpoint& server : servers) shown.push_back(server.url);
  return fmt::format("{}/{}", fmt::join(shown, ","), world);
}

bool is_nats_address(std::string_view text) { return !take_scheme(text, {}).empty(); }

NatsAddress parse_nats_address(std::string_view text) {
  if (!is_nats_address(text)) refuse_address("it begins with neither nats:// nor tls://");
  if (text.size() > longest_address)
    refuse_address(fmt::format("it is longer than {} bytes", longest_address));
  NatsAddress address;
  const std::vector<std::string> entries = absl::StrSplit(std::string{text}, ',');
  // A server with no scheme or secret of its own takes that of the one before.
  std::string_view scheme;
  NatsSecret secret;
  for (const std::string& entry : entries) {
    std::string_view rest = entry;
    scheme = take_scheme(rest, scheme);
    if (const std::size_t slash = rest.find('/'); slash != std::string_view::npos) {
      if (&entry != &entries.back() || rest.find('@', slash) != std::string_view::npos)
        refuse_address("the world comes last, and a slash in a secret is written %2F");
      if (slash + 1 < rest.size()) address.world = rest.substr(slash + 1);
      rest = rest.substr(0, slash);
    }
    if (const std::size_t at = rest.rfind('@'); at != std::string_view::npos) {
      if (secret.empty() && !address.servers.empty())
        refuse_address("only a later server has a secret; a comma in a secret is written %2C");
      secret = parse_secret(rest.substr(0, at));
      rest.remove_prefix(at + 1);
    }
    address.servers.push_back({fmt::format("{}{}", scheme, host_and_port(rest)), secret});
  }
  if (!is_made_of(address.world, "-_") || address.world.size() > longest_world_name)
    refuse_address(fmt::format("a world's name has up to {} letters, digits, - and _", longest_world_name));
  return address;
}

NatsSecret secret_in_environment() {
  constexpr const char* variable = "SHARDLESS_NATS_SECRET";
  const char* const text = std::getenv(variable);
  try {
    return text != nullptr && *text != '\0' ? parse_secret(text) : NatsSecret{};
  } catch (const InputError& error) {
    throw InputError(fmt::format("{}: {}", variable, error.what()));
  }
}

std::string without_secrets(std::string text, std::span<const char* const> arguments) {
  const auto secret_in = [](std::string_view word) {
    const std::size_t start = word.find("://");
    const std::size_t end = word.rfind('@');
    return end != std::string_view::npos && start < end ? word.substr(start, end - start + 1) : "";
  };
  std::vector<std::pair<std::string, std::string>> replacements;
  const auto blank = [&](std::string_view word) {
    // The second is from the form of an address, as errors show it.
    if (const std::string_view secret = secret_in(word); !secret.empty() && secret != "://[USER:PASSWORD@")
      replacements.emplace_back(secret, "://...@");
  };
  for (const char* argument : arguments) blank(argument);
  for (const absl::string_view word : absl::StrSplit(text, ' ')) blank({word.data(), word.size()});
  return absl::StrReplaceAll(text, replacements);
}

}  // namespace shardless::nats
