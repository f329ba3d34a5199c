#include "server/server.hpp"

#include "rules.hpp"

namespace arena {

Game server(const Map& map, const Match& match) {
  using namespace where;
  Game game = rules(map);
  game.asset(match);
  add_scenery(game);
  add_bodies(game);
  add_squads(game);
  add_players(game);
  add_minds(game);
  // Whatever a rifle can hit comes in every tick, as lag compensation needs.
  const Interest interest = Interest{}
                                .watch((sphere({20, 22}) || cone({36, 38}, 0.6F)) && !same(&Team::id))
                                .watch(owned())
                                .watch(sphere({36, 38}) && same(&Team::id), {.hz = 30});
  serve(game, protocol(), {.interest = interest});
  return game;
}

}  // namespace arena
