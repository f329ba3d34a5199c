#pragma once

#include <shardless/world/world.hpp>

namespace flock {

/// Writes a PNG of the square: each bird as a dot coloured by its heading, under the cell borders.
void write_picture(const std::string& path, const shardless::World& world, double side);

}  // namespace flock
