#pragma once

#include "base/json/parser.hpp"

#include <shardless/detail/base/codec.hpp>

namespace shardless {

/// Appends the encoded value.
void read_value(const Json& json, const Shape& shape, ByteWriter& out);

Bytes read_value(const Json& json, const Shape& shape);

template <class T>
T read_as(const Json& json) {
  static const Shape shape = shape_of<T>();
  return decode<T>(read_value(json, shape));
}

std::uint64_t number_between(const Json& json, std::uint64_t least, std::uint64_t most);

Shape read_type(const Json& json);

}  // namespace shardless
