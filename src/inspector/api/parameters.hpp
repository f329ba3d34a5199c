#pragma once

#include "base/json/text.hpp"
#include "inspector/request.hpp"

#include <shardless/core/entity_id.hpp>

#include <optional>
#include <vector>

namespace shardless::inspector {

/// Throws `InputError` if the query has any other.
void check_parameters(const ApiRequest& request, const std::vector<std::string_view>& known);

/// A request's query. What is not as asked for throws an `InputError` that names the parameter.
class Parameters {
 public:
  Parameters(const ApiRequest& request, const std::vector<std::string_view>& known) : request_(&request) {
    check_parameters(request, known);
  }

  std::optional<std::string> text(const std::string& name) const;
  std::optional<std::uint64_t> whole(const std::string& name, std::uint64_t least = 0,
                                     std::uint64_t most = UINT64_MAX) const;
  /// None if it is not given.
  EntityId id(const std::string& name) const;
  /// A finite one. Without `otherwise` it is required.
  double number(const std::string& name, std::optional<double> otherwise = {}) const;

 private:
  const ApiRequest* request_;
};

/// Reads 1 to 16 hexadecimal digits.
std::uint64_t parse_id(std::string_view text);

}  // namespace shardless::inspector
