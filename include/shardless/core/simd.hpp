#pragma once

#include <cstdint>
#include <optional>
#include <string_view>

namespace shardless {

/// Which vector instructions the neighbour kernels use. It never changes a result.
enum class Simd : std::uint8_t { automatic, scalar, avx2, avx512, neon };

/// The name that `--simd` takes: `auto`, `scalar`, `avx2`, `avx512` or `neon`.
std::string_view to_string(Simd simd);
std::optional<Simd> parse_simd(std::string_view name);

}  // namespace shardless
