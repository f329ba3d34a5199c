#pragma once

#include <shardless/core/shape.hpp>

namespace shardless {

/// Joins two changes to one encoded value, field by field. Where both have changed a number or a text, or the
/// items of a list cannot be matched up, `winner` has its way.
Bytes merge_values(const Shape& shape, std::span<const std::byte> before, std::span<const std::byte> winner,
                   std::span<const std::byte> other);

}  // namespace shardless
