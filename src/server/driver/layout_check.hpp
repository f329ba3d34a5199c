#pragma once

#include <shardless/world/world.hpp>

namespace shardless::server {

/// `--check-layouts`: the plainest layout of a game, kept in step with a world of many cells.
class LayoutCheck {
 public:
  /// The options for the world that is checked: those asked for, made to have many cells.
  static RunOptions many_cells(RunOptions options);

  LayoutCheck(const Game& game, const World& many, bool was_restored);

  /// Takes the inputs that the other world got, so that no service is called twice.
  void submit(std::span<const WorldInput> inputs);

  /// Runs to the tick of `many`, and throws an `Error` that says where the two differ, if they do.
  void compare(const World& many);

 private:
  World one_cell_;
};

}  // namespace shardless::server
