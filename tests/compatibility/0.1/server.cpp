#include "rules.hpp"

using namespace ferry;

int main(int argc, char** argv) {
  double spacing = 2;
  return Program{"ferry", "Crates on a deck."}
      .option("--spacing", spacing, "Metres between crates", {.min = 0.5, .max = 5})
      .on_finish([&](const World& world, Result& result) {
        result.set("visits", world.global<Visits>().count);
        result.set("spacing", spacing);
      })
      .run(argc, argv, [&] { return make_game(spacing); });
}
