#pragma once

#include <shardless/core/shape.hpp>

namespace shardless {

/// Whether a list of it could be of any length.
bool takes_no_bytes(const Shape& shape);
/// Whether a shape from outside can be read by, provided that its parts can.
bool is_sound(const Shape& shape);

}  // namespace shardless
