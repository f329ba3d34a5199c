#pragma once

#include <cstddef>
#include <span>

namespace shardless {

using ByteView = std::span<const std::byte>;

}  // namespace shardless
