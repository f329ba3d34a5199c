#include "transport/ticket.hpp"

#include <shardless/core/error.hpp>
#include <shardless/core/text_file.hpp>

#include <absl/strings/ascii.h>
#include <fmt/format.h>

#include <filesystem>

namespace shardless {

protocol::LinkOptions transport::link_options(const ProtocolOptions& protocol) {
  constexpr std::size_t heading = 32;
  protocol::LinkOptions options{.max_message = std::max(protocol.max_message + heading, max_engine_message)};
  options.max_send_queue = std::max(options.max_send_queue, 2 * options.max_message);
  options.max_unreliable_queue = std::max(options.max_unreliable_queue, 2 * protocol.max_message);
  return options;
}

Bytes transport::mint_token(const TokenRequest& request, const protocol::Key& key, protocol::UnixTime now) {
  if (request.user == UserId{}) throw InputError("a token needs a user id other than 0");
  const protocol::Address gateway = protocol::Address::parse(request.gateway);
  if (gateway.is_wildcard() || gateway.port == 0)
    throw InputError(fmt::format("no client can reach {}; a token names a gateway's public address and port",
                                 gateway.text()));
  return protocol::mint_token({.protocol_id = protocol_id,
                               .server = gateway,
                               .user = request.user.value,
                               .game_data = request.data,
                               .lifetime = std::chrono::seconds{request.lifetime_seconds},
                               .timeout = std::chrono::seconds{request.timeout_seconds}},
                              key, now);
}

std::string new_key() { return protocol::key_text(protocol::random_key()); }

std::string read_key_file(const std::string& path) {
  constexpr std::size_t most_bytes = 4096;
  // The error for a missing file would put the key in a log.
  const bool looks_like_key =
      path.size() == 2 * sizeof(protocol::Key) && std::ranges::all_of(path, absl::ascii_isxdigit);
  if (std::error_code error; looks_like_key && !std::filesystem::exists(path, error))
    throw InputError("a key was given where the name of its file belongs");
  const std::string text = read_text_file(path, most_bytes);
  try {
    return protocol::key_text(protocol::parse_key(std::string{absl::StripAsciiWhitespace(text)}));
  } catch (const InputError& error) {
    throw InputError(fmt::format("{}: {}; `shardless key FILE` makes one", path, error.what()));
  }
}

Bytes mint_token(const TokenRequest& request, std::string_view key) {
  return transport::mint_token(request, protocol::parse_key(key), protocol::unix_now());
}

}  // namespace shardless
