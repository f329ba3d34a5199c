#pragma once

#include "inspector/request.hpp"
#include "transport/web/http.hpp"

#include <optional>
#include <vector>

namespace shardless::inspector {

/// Who may use the inspector, and read the metrics.
struct AccessPolicy {
  /// Empty: only this machine may.
  std::string token{};
  /// The names that it may be called by, beside localhost and IP addresses.
  std::vector<std::string> hosts{};

  /// The page holds nothing of the world, and asks for the token.
  std::optional<ApiResponse> refuse_page(const transport::HttpRequest& request) const;
  std::optional<ApiResponse> refuse_call(const transport::HttpRequest& request) const;
};

/// Throws `InputError` unless the file holds one long enough word.
std::string read_token_file(const std::string& path);

}  // namespace shardless::inspector
