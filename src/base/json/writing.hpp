#pragma once

#include "base/json/text.hpp"

#include <shardless/detail/base/codec.hpp>

namespace shardless {

/// What becomes of a field that is as in a new value.
enum class Defaults : std::uint8_t { left_out, written };

/// One encoded value, on one line.
std::string json_of(const Shape& shape, std::span<const std::byte> bytes,
                    Defaults defaults = Defaults::left_out);

template <class T>
std::string json_of(const T& value, Defaults defaults = Defaults::left_out) {
  static const Shape shape = shape_of<T>();
  return json_of(shape, encode(value), defaults);
}

std::string shape_json(const Shape& shape);

}  // namespace shardless
