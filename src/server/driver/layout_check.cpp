#include "server/driver/layout_check.hpp"

#include <shardless/core/error.hpp>
#include <shardless/storage/save.hpp>

#include <fmt/format.h>

namespace shardless::server {
namespace {

RunOptions one_cell(const RunOptions& options) {
  return {.seed = options.seed,
          .start_tick = options.start_tick,
          .on_fault = options.on_fault,
          .threads = 1,
          .cells = 1,
          .simd = Simd::scalar};
}

}  // namespace

RunOptions LayoutCheck::many_cells(RunOptions options) {
  if (options.cells > 1) return options;
  // Splitting by load would leave a small world in one cell, and so check nothing.
  options.cells = 0;
  options.workers = 3;
  options.shuffle = mix(options.seed) | 1U;
  return options;
}

LayoutCheck::LayoutCheck(const Game& game, const World& many, bool was_restored)
    : one_cell_(was_restored ? restore(game, save(many), one_cell(many.options()))
                             : World{game, one_cell(many.options())}) {}

void LayoutCheck::submit(std::span<const WorldInput> inputs) {
  for (const WorldInput& input : inputs) one_cell_.submit(input);
}

void LayoutCheck::compare(const World& many) {
  const std::string differ = fmt::format("layouts differ at tick {}", many.tick());
  try {
    one_cell_.step(many.tick() - one_cell_.tick());
  } catch (const std::exception& error) {
    throw Error{fmt::format("{}: it fails only with one cell: {}", differ, error.what())};
  }
  if (one_cell_.state_hash() == many.state_hash()) return;

  const std::optional<World::Difference> difference = one_cell_.first_difference(many);
  if (!difference) {
    throw Error{fmt::format("{}: all entities agree, but the state hash is {} with one cell and {} with many",
                            differ, one_cell_.state_hash(), many.state_hash())};
  }
  const std::string entity =
      difference->entity ? fmt::format("entity {}: ", to_string(difference->entity)) : "";
  throw Error{fmt::format("{}: {}{} is {} with one cell and {} with many", differ, entity, difference->field,
                          difference->here, difference->there)};
}

}  // namespace shardless::server
