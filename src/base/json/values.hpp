#pragma once

#include "base/json/text.hpp"
#include "base/json/writer.hpp"

#include <shardless/detail/base/codec.hpp>

namespace shardless {

/// Whether to write a field that has its default value.
enum class Defaults : std::uint8_t { left_out, written };

/// Writes one encoded value, on one line.
void write_value(JsonWriter& out, const Shape& shape, std::span<const std::byte> bytes,
                 Defaults defaults = Defaults::left_out);

template <class T>
void write_value(JsonWriter& out, const T& value, Defaults defaults = Defaults::left_out) {
  static const Shape shape = shape_of<T>();
  write_value(out, shape, encode(value), defaults);
}

void write_shape(JsonWriter& out, const Shape& shape);

/// What `write_value` and `write_shape` write, as text.
std::string json_of(const Shape& shape, std::span<const std::byte> bytes,
                    Defaults defaults = Defaults::left_out);
std::string shape_json(const Shape& shape);

}  // namespace shardless
