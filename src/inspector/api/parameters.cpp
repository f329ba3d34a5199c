#include "inspector/api/parameters.hpp"

#include "base/text/number_text.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <cmath>

namespace shardless::inspector {

void check_parameters(const ApiRequest& request, const std::vector<std::string_view>& known) {
  for (const auto& [name, value] : request.query) {
    if (std::ranges::count(known, name) == 0)
      throw InputError(fmt::format("there is no parameter '{}' among {{{}}}", name, fmt::join(known, ", ")));
  }
}

std::optional<std::string> Parameters::text(const std::string& name) const {
  const auto found = request_->query.find(name);
  return found != request_->query.end() && !found->second.empty() ? std::optional{found->second}
                                                                  : std::nullopt;
}

std::optional<std::uint64_t> Parameters::whole(const std::string& name, std::uint64_t least,
                                               std::uint64_t most) const {
  const auto given = text(name);
  if (!given) return std::nullopt;
  const auto value = parse_number<std::uint64_t>(*given);
  if (!value || *value < least || *value > most)
    throw InputError(
        fmt::format("{} takes a whole number from {} to {}, not '{}'", name, least, most, *given));
  return value;
}

EntityId Parameters::id(const std::string& name) const { return {parse_id(text(name).value_or("0"))}; }

double Parameters::number(const std::string& name, std::optional<double> otherwise) const {
  const auto given = text(name);
  if (!given && !otherwise) throw InputError(fmt::format("the parameter {} is missing", name));
  if (!given) return *otherwise;
  const auto value = parse_number<double>(*given);
  if (!value || !std::isfinite(*value))
    throw InputError(fmt::format("{} takes a finite number, not '{}'", name, *given));
  return *value;
}

std::uint64_t parse_id(std::string_view text) {
  const auto value = parse_number<std::uint64_t>(text, 16);
  if (!value) throw InputError(fmt::format("an id is up to 16 hexadecimal digits, not '{}'", text));
  return *value;
}

}  // namespace shardless::inspector
