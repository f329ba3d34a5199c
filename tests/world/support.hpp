#pragma once

#include <gmock/gmock.h>

#include <shardless/core/error.hpp>
#include <shardless/world/world.hpp>

namespace shardless {

inline void PrintTo(EntityId id, std::ostream* out) { *out << to_string(id); }

inline void PrintTo(const Position& position, std::ostream* out) {
  *out << testing::PrintToString(std::array{position.x, position.y, position.z});
}

namespace test {

struct Count {
  int value = 0;
  static void describe(auto& field) { field("value", &Count::value); }
};

struct Score {
  int value = 0;
  static void describe(auto& field) { field("value", &Score::value); }
};

struct Link {
  EntityId to{};
  static void describe(auto& field) { field("to", &Link::to); }
};

struct Log {
  std::vector<int> values;
  static void describe(auto& field) { field("values", &Log::values); }
};

struct Red {};
struct Blue {};

inline constexpr WorldOptions square{
    .edges = Edges::clamp, .bounds = {.max = {1024, 1024}}, .reach = 16, .tick_hz = 20};

inline constexpr RunOptions one_cell{.threads = 1, .cells = 1};
/// In `square`, they meet at (512, 512).
inline constexpr RunOptions four_cells{.threads = 1, .cells = 4};
inline constexpr RunOptions four_workers{.threads = 2, .cells = 4, .workers = 4, .shuffle = 7};

/// Runs `check` with one cell, with four, and with four that wander between workers.
inline void on_each_layout(detail::FunctionRef<void(RunOptions)> check) {
  for (const RunOptions& options : {one_cell, four_cells, four_workers}) {
    SCOPED_TRACE(testing::Message() << options.cells << " cells on " << options.workers << " workers");
    check(options);
  }
}

/// The entities that match the terms, in order of id and once for each cell that owns them.
template <class... Terms>
std::vector<EntityId> ids_of(const World& world) {
  std::vector<EntityId> ids;
  world.each<Terms...>([&](EntityId id, const auto&...) { ids.push_back(id); });
  std::ranges::sort(ids);
  return ids;
}

/// The `value` of every such component, in ascending order.
template <class Component, class... Terms>
std::vector<int> values_of(const World& world) {
  std::vector<int> values;
  world.each<const Component, Terms...>(
      [&](EntityId, const Component& held, const auto&...) { values.push_back(held.value); });
  std::ranges::sort(values);
  return values;
}

/// The component of the only entity that has it and matches the terms.
template <class Component, class... Terms>
Component only(const World& world) {
  const std::vector<EntityId> ids = ids_of<const Component, Terms...>(world);
  if (ids.size() != 1) throw std::logic_error(std::to_string(ids.size()) + " entities match, not one");
  return world.get<Component>(ids.front()).value();
}

/// The message of the `Expected` that `action` throws.
template <class Expected>
std::string error_from(detail::FunctionRef<void()> action) {
  try {
    action();
  } catch (const Expected& error) {
    return error.what();
  }
  return "nothing was thrown";
}

}  // namespace test
}  // namespace shardless
