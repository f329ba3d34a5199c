#include <shardless/core/simd.hpp>

#include <algorithm>
#include <array>

namespace shardless {
namespace {

constexpr std::array<std::string_view, 5> names{"auto", "scalar", "avx2", "avx512", "neon"};

}  // namespace

std::string_view to_string(Simd simd) { return names.at(static_cast<std::size_t>(simd)); }

std::optional<Simd> parse_simd(std::string_view name) {
  const auto* found = std::ranges::find(names, name);
  if (found == names.end()) return std::nullopt;
  return static_cast<Simd>(found - names.begin());
}

}  // namespace shardless
