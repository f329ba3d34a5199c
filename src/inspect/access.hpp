#pragma once

#include "connection/http.hpp"
#include "inspect/request.hpp"

#include <optional>
#include <vector>

namespace shardless::inspect {

/// Who may use the inspector, and read the metrics.
struct Access {
  /// Empty: only this machine may.
  std::string token{};
  /// The names that it may be called by, beside localhost and IP addresses.
  std::vector<std::string> hosts{};

  /// The page holds nothing of the world, and asks for the token.
  std::optional<Answer> refuse_page(const connection::HttpRequest& request) const;
  std::optional<Answer> refuse_call(const connection::HttpRequest& request) const;
};

/// Throws `InputError` unless the file holds one long enough word.
std::string read_token_file(const std::string& path);

}  // namespace shardless::inspect
