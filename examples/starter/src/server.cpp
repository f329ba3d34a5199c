#include "game.hpp"
#include "page.hpp"

int main(int argc, char** argv) {
  return shardless::Program{"starter"}.web_files(page).run(argc, argv, game::make_game);
}
