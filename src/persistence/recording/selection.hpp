#pragma once

#include "cell/plan/plan.hpp"

#include <shardless/storage/record_options.hpp>

namespace shardless::persistence {

/// What one of a recording's fields names.
struct Selection {
  enum class Kind : std::uint8_t { component, global, tally, message };

  Kind kind;
  /// Among the plan's of that kind.
  std::size_t index;
  std::string name;
  Shape shape;
  /// The names of the fields to go down by. Below them, all is recorded.
  std::vector<std::string> fields{};
  /// As it was given.
  std::string path{};
  /// A component's place among those that are recorded. Selections of one component share it.
  std::size_t slot = 0;
};

/// Throws `InputError` for a field that the game lacks.
std::vector<Selection> select_fields(const Plan& plan, std::span<const std::string> paths);

}  // namespace shardless::persistence
