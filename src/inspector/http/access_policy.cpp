#include "inspector/http/access_policy.hpp"

#include <shardless/core/text_file.hpp>

#include <absl/strings/ascii.h>
#include <absl/strings/match.h>
#include <fmt/format.h>
#include <sodium.h>

#include <algorithm>

namespace shardless::inspector {
namespace {

using transport::Url;

std::optional<Url> url_of(const std::string& text) {
  try {
    return Url::parse(absl::AsciiStrToLower(text));
  } catch (const InputError&) {
    return std::nullopt;
  }
}

/// Nobody can make a browser take an address for another, as they can with a name that they own.
bool is_ip_address(const std::string& host) {
  try {
    protocol::Address::parse(host, 0);
    return true;
  } catch (const InputError&) {
    return false;
  }
}

bool shows_token(std::string_view header, const std::string& token) {
  constexpr std::string_view scheme = "bearer ";
  if (!absl::StartsWithIgnoreCase(std::string{header}, std::string{scheme})) return false;
  header.remove_prefix(scheme.size());
  return header.size() == token.size() && sodium_memcmp(header.data(), token.data(), token.size()) == 0;
}

}  // namespace

std::optional<ApiResponse> AccessPolicy::refuse_page(const transport::HttpRequest& request) const {
  if (token.empty() && !transport::is_local_request(request))
    return ApiResponse::error(
        403, "without --inspector-token-file, the inspector and the metrics are only for this machine");
  const auto is_listed = [&](const Url& url) {
    return std::ranges::any_of(
        hosts, [&](const std::string& host) { return absl::EqualsIgnoreCase(host, url.host); });
  };
  const auto host = url_of("http://" + std::string{request.header("host")});
  if (!host || !(host->host == "localhost" || is_ip_address(host->host) || is_listed(*host)))
    return ApiResponse::error(403, "the Host is no IP address, and not among --inspector-hosts");
  if (!request.headers.contains("origin")) return std::nullopt;
  const auto origin = url_of(std::string{request.header("origin")});
  if (origin && (origin->authority == host->authority || is_listed(*origin))) return std::nullopt;
  return ApiResponse::error(403, "the Origin is not the inspector's own");
}

std::optional<ApiResponse> AccessPolicy::refuse_call(const transport::HttpRequest& request) const {
  if (auto refusal = refuse_page(request)) return refusal;
  // Another site's images and scripts are fetched with no Origin.
  if (const std::string_view fetch_site = request.header("sec-fetch-site");
      fetch_site == "cross-site" || fetch_site == "same-site")
    return ApiResponse::error(403, "the request comes from another site");
  if (token.empty() || shows_token(request.header("authorization"), token)) return std::nullopt;
  return ApiResponse::error(401, "the token is missing or wrong");
}

std::string read_token_file(const std::string& path) {
  constexpr std::size_t shortest = 16;
  constexpr std::size_t max_file_bytes = 1024;
  std::string token = read_text_file(path, max_file_bytes);
  absl::StripAsciiWhitespace(&token);
  if (token.size() < shortest ||
      !std::ranges::all_of(token, [](char character) { return absl::ascii_isgraph(character); }))
    throw InputError(
        fmt::format("{} must hold one word of at least {} ASCII characters; `shardless key FILE` makes one",
                    path, shortest));
  return token;
}

}  // namespace shardless::inspector
