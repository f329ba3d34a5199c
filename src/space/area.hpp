#pragma once

#include "space/domain.hpp"

#include <shardless/core/area.hpp>

#include <optional>

namespace shardless {

using detail::Area;

/// No coordinate or radius of an area is larger than this, which is four times the largest world.
inline constexpr double max_area_coordinate = 0x1p32;

/// Brings an area into the form that the functions below need, or says why it is none. In a wrapping world
/// it then starts inside, so that the world's images cover it.
std::optional<std::string> normalise(Area& area, const Domain& domain);

/// The one test of whether an area holds a position. It gives the same answer in every cell.
template <int Dimensions>
class AreaTest {
 public:
  explicit AreaTest(const Area& area)
      : area_(area), along_(flat(area.to.xyz() - area.from.xyz())), length_squared_(dot(along_, along_)) {}

  bool in_box(const DVec3& point) const {
    return overlap({area_.from, area_.to}, {Position::at(point), Position::at(point)}, Dimensions);
  }
  bool in_sphere(const DVec3& point) const { return within(flat(point - area_.from.xyz())); }
  bool in_ray(const DVec3& point) const {
    const DVec3 offset = flat(point - area_.from.xyz());
    return within(offset - (along_ * glm::clamp(dot(offset, along_) / length_squared_, 0.0, 1.0)));
  }
  bool is_ray() const { return !area_.is_box && length_squared_ > 0; }

 private:
  static DVec3 flat(const DVec3& vector) { return {vector.x, vector.y, Dimensions == 3 ? vector.z : 0}; }
  bool within(const DVec3& offset) const { return dot(offset, offset) <= area_.radius * area_.radius; }

  Area area_;
  DVec3 along_;
  double length_squared_;
};

/// Far more than rounding can move anything at the largest coordinates.
inline constexpr double area_margin = 0x1p-14;

/// A box around the area, too large rather than too small.
inline Box box_around(const Area& area) {
  const DVec3 pad{area.radius + area_margin};
  return {Position::at(glm::min(area.from.xyz(), area.to.xyz()) - pad),
          Position::at(glm::max(area.from.xyz(), area.to.xyz()) + pad)};
}

/// A box around the part of the area that lies in `region`, too large rather than too small. None if there
/// surely is no such part.
std::optional<Box> clip(const Area& area, const Box& region, int dimensions);

}  // namespace shardless
