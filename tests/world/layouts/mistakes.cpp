// The mistakes that the systems of the other features make, if the recipe has "throws".

#include "world/layouts/features.hpp"

namespace shardless::random_game {

Clumsiness clumsiness_of(const Recipe& recipe) {
  if (std::ranges::count(recipe.features, throws) == 0) return {};
  // Some worlds have so many that a cell searches for them.
  return {recipe.seed % 3 == 0 ? 0.05 : 0.01};
}

void stumble(const Recipe& recipe, const Source& source) {
  Random random = source.random();
  if (!random.chance(clumsiness_of(recipe).chance)) return;
  if (random.chance(0.8)) throw std::runtime_error("it stumbled");
  source.spawn(Position{HUGE_VAL, 0});
}

void misuse(const Recipe& recipe, const Source& source) {
  if (source.random().chance(clumsiness_of(recipe).chance)) source.send_after(0, background_worker, Mind{});
}

}  // namespace shardless::random_game
