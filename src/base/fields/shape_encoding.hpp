#pragma once

#include "base/fields/field_path.hpp"

#include <shardless/detail/base/codec.hpp>

/// Working with values of which only the shape is known.
namespace shardless {

Bytes encode_shape(const Shape& shape);
/// Throws `InputError` for one that no type could have.
Shape decode_shape(std::span<const std::byte> bytes);

/// Whether it is an array, a list or an optional.
bool holds_items(const Shape& shape);
/// Writes what `read_item_count` reads.
void write_item_count(const Shape& items, std::size_t count, ByteWriter& out);
inline void append_bytes(ByteWriter& out, std::span<const std::byte> bytes) {
  out.raw(bytes.data(), bytes.size());
}

/// Throws `InputError` if there are bytes left.
void expect_end(const ByteReader& in);
/// Reads a count, and throws `InputError` if it does not fit.
std::uint32_t read_small_count(ByteReader& in);

template <class T>
T decode_whole(std::span<const std::byte> bytes) {
  ByteReader in{bytes};
  T value = decode<T>(in);
  expect_end(in);
  return value;
}

/// Such as `list of float32`.
std::string shape_text(const Shape& shape);

}  // namespace shardless
