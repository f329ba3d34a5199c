#include "base/fields/shape_rules.hpp"

#include <algorithm>

namespace shardless {

bool takes_no_bytes(const Shape& shape) {
  const bool is_group = shape.kind == Shape::Kind::record || shape.kind == Shape::Kind::array;
  return (shape.kind == Shape::Kind::array && shape.size == 0) ||
         (is_group && std::ranges::all_of(shape.parts, takes_no_bytes));
}

bool is_sound(const Shape& shape) {
  switch (shape.kind) {
    case Shape::Kind::boolean:
      return shape.parts.empty() && shape.size == 1;
    case Shape::Kind::signed_integer:
    case Shape::Kind::unsigned_integer:
      return shape.parts.empty() && std::has_single_bit(shape.size) && shape.size <= 8;
    case Shape::Kind::floating:
      return shape.parts.empty() && (shape.size == 4 || shape.size == 8);
    case Shape::Kind::entity:
      return shape.parts.empty() && shape.size == 8;
    case Shape::Kind::string:
      return shape.parts.empty();
    case Shape::Kind::array:
      // Nothing else would bound the time that reading it takes.
      return shape.parts.size() == 1 && (shape.size <= 1 || !takes_no_bytes(shape.parts.front()));
    case Shape::Kind::list:
    case Shape::Kind::optional:
      return shape.parts.size() == 1;
    case Shape::Kind::record:
      return true;
  }
  return false;
}

}  // namespace shardless
