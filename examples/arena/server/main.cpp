// The arena's server: a top-down team shooter with AI squads.

#include "page.hpp"
#include "server/server.hpp"

#include <shardless/shardless.hpp>

using namespace arena;

int main(int argc, char** argv) {
  Map map;
  Match match;
  return Program{"arena", "A top-down team shooter with AI squads."}
      .web_files(page)
      .option("--blocks", map.blocks, "The map has so many blocks of 48 m along each side", {1, 256})
      .option("--ai", match.free_ai, "How many AI roam freely", {0, 1'000'000})
      .option("--idle-seconds", match.idle_seconds, "A player who does nothing for so long is kicked",
              {1.0, 1e9})
      .on_finish([](const World& world, Result& result) {
        world.each<const Scores>([&](EntityId, const Scores& scores) {
          result.set("kills_blue", scores.kills[0]).set("kills_red", scores.kills[1]);
        });
      })
      .run(argc, argv, [&] { return server(map, match); });
}
