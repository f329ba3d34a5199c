#pragma once

#include "core/field_path.hpp"

/// Working with values of which only the shape is known.
namespace shardless::storage {

Bytes encode_shape(const Shape& shape);
/// Throws `InputError` for one that no type could have.
Shape decode_shape(std::span<const std::byte> bytes);

/// Such as `list of float32`.
std::string shape_text(const Shape& shape);

}  // namespace shardless::storage
