#pragma once

#include <shardless/core/shape.hpp>

#include <fmt/compile.h>

#include <cmath>

namespace shardless {

inline constexpr std::size_t max_printed_number = 32;

/// Reads an integer or a floating-point number, and writes the shortest text that tells it from all others.
/// `out` has room for `max_printed_number` characters. Returns the end of the text.
inline char* print_number(const Shape& shape, ByteReader& in, char* out) {
  const auto print = [&](auto number) { return fmt::format_to(out, FMT_COMPILE("{}"), number); };
  if (shape.kind == Shape::Kind::floating) {
    // The sign of a NaN depends on the instruction that made it.
    const auto print_floating = [&](auto value) {
      return print(std::isnan(value) ? std::abs(value) : value);
    };
    return shape.size == 4 ? print_floating(in.number<float>()) : print_floating(in.number<double>());
  }
  const std::uint64_t bits = shape.size == 1   ? in.number<std::uint8_t>()
                             : shape.size == 2 ? in.number<std::uint16_t>()
                             : shape.size == 4 ? in.number<std::uint32_t>()
                                               : in.number<std::uint64_t>();
  if (shape.kind == Shape::Kind::unsigned_integer) return print(bits);
  const unsigned unused = 64 - (8 * shape.size);
  return print(static_cast<std::int64_t>(bits << unused) >> unused);
}

}  // namespace shardless
