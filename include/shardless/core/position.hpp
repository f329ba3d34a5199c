#pragma once

#include <shardless/core/vec.hpp>

namespace shardless {

/// The component that places an entity in the world. In a 2D world `z` is carried along and ignored.
struct Position {
  double x = 0;
  double y = 0;
  double z = 0;

  static constexpr Position at(DVec2 point) { return {point.x, point.y, 0}; }
  static constexpr Position at(DVec3 point) { return {point.x, point.y, point.z}; }

  constexpr DVec2 xy() const { return {x, y}; }
  constexpr DVec3 xyz() const { return {x, y, z}; }
  constexpr double operator[](int axis) const { return axis == 0 ? x : (axis == 1 ? y : z); }
  constexpr double& operator[](int axis) { return axis == 0 ? x : (axis == 1 ? y : z); }

  template <glm::length_t N, class Number>
  constexpr Position& operator+=(const glm::vec<N, Number>& step) {
    static_assert(N == 2 || N == 3, "shardless: move a Position by a vector of two or three numbers");
    x += static_cast<double>(step.x);
    y += static_cast<double>(step.y);
    if constexpr (N == 3) z += static_cast<double>(step.z);
    return *this;
  }
  template <glm::length_t N, class Number>
  constexpr Position& operator-=(const glm::vec<N, Number>& step) {
    return *this += -step;
  }
  template <glm::length_t N, class Number>
  friend constexpr Position operator+(Position position, const glm::vec<N, Number>& step) {
    return position += step;
  }
  template <glm::length_t N, class Number>
  friend constexpr Position operator-(Position position, const glm::vec<N, Number>& step) {
    return position -= step;
  }
  friend constexpr bool operator==(const Position&, const Position&) = default;

  static void describe(auto& field) {
    field("x", &Position::x);
    field("y", &Position::y);
    field("z", &Position::z);
  }
};

/// An axis-aligned box in world coordinates.
struct Box {
  Position min{};
  Position max{};

  friend constexpr bool operator==(const Box&, const Box&) = default;

  static void describe(auto& field) {
    field("min", &Box::min);
    field("max", &Box::max);
  }
};

/// The component that gives an entity its own box, relative to its position. Whoever is inside sees it.
struct Reach {
  Vec3 min{};
  Vec3 max{};

  static Reach of(float distance) { return {Vec3{-distance}, Vec3{distance}}; }

  static void describe(auto& field) {
    field("min", &Reach::min);
    field("max", &Reach::max);
  }
};

/// The tag that a serving world puts on an entity whose position or box became invalid. Only queries that
/// name the tag match such an entity.
struct SetAside {};

}  // namespace shardless
