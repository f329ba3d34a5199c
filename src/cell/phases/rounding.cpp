#include "cell/phases/rounding.hpp"

#include <cmath>

namespace shardless {
namespace {

/// How far the position lies from its image inside a wrapping world.
DVec3 image_shift(const Domain& domain, const Position& position) {
  DVec3 shift{};
  for (int axis = 0; axis < 3; ++axis) {
    if (!domain.wraps(axis)) continue;
    const double side = domain.bounds().max[axis] - domain.bounds().min[axis];
    shift[axis] = side * std::floor((position[axis] - domain.bounds().min[axis]) / side);
  }
  return shift;
}

}  // namespace

void round_values(const detail::Rounding& rounding, const Domain& domain, Column& values) {
  thread_local ByteWriter exact;
  thread_local ByteWriter rounded;
  const auto round = [&](void* value) {
    exact.clear();
    rounded.clear();
    rounding.type->encode(exact, value, 1);
    rounding.apply(exact.bytes(), rounded);
    ByteReader in{rounded.bytes()};
    rounding.type->decode(in, value, 1);
  };
  if (rounding.type != &detail::value_type<Position>) {
    for (std::uint32_t row = 0; row < values.size(); ++row) round(values.at(row));
    return;
  }
  // Clients are sent the position itself, where a ghost across a wrapping edge has an image of it.
  for (Position& position : values.as<Position>()) {
    const DVec3 shift = image_shift(domain, position);
    position += -shift;
    round(&position);
    position += shift;
  }
}

}  // namespace shardless
