// Conway's Life in an unbounded world, with one entity for each live square.

#include <shardless/shardless.hpp>

#include <algorithm>
#include <bit>
#include <cmath>

#include "pattern.hpp"
#include "write_rle.hpp"

using namespace shardless;
using life::Square;

namespace {

struct Live {};

// The 5 by 5 squares around an entity are the bits of one word.
constexpr std::uint32_t bit(int x, int y) { return 1U << (5 * (y + 2) + (x + 2)); }
constexpr std::uint32_t around(int x, int y) { return 0b00111'00101'00111U * bit(x - 1, y - 1); }

// A dead square is no entity, so a parent gives birth for it. With a reach of 2 each parent sees the
// other two, and all agree that the first does it.
void live_and_breed(Query<const Position, Live> squares, Near<Live> near) {
  for (auto [square, position] : squares) {
    std::uint32_t live = bit(0, 0);
    for (auto [id, offset] : near.seen_by(square)) {
      live |= bit(static_cast<int>(std::lround(offset.x)), static_cast<int>(std::lround(offset.y)));
    }

    const int neighbours = std::popcount(live & around(0, 0));
    if (neighbours != 2 && neighbours != 3) square.despawn();

    for (const int y : {-1, 0, 1}) {
      for (const int x : {-1, 0, 1}) {
        const std::uint32_t parents = live & around(x, y);
        const bool born = (live & bit(x, y)) == 0 && std::popcount(parents) == 3;
        if (born && std::bit_floor(parents) == bit(0, 0)) square.spawn(position + DVec2{x, y}, Live{});
      }
    }
  }
}

std::vector<Square> live_squares(const World& world) {
  std::vector<Square> squares;
  world.each<const Position>([&](EntityId, const Position& position) {
    squares.push_back({std::llround(position.x), std::llround(position.y)});
  });
  return squares;
}

Result bounding_box(const std::vector<Square>& squares) {
  const auto [left, right] = std::ranges::minmax(squares, {}, &Square::x);
  const auto [top, bottom] = std::ranges::minmax(squares, {}, &Square::y);
  return Result{}
      .set("x", left.x)
      .set("y", top.y)
      .set("width", right.x - left.x + 1)
      .set("height", bottom.y - top.y + 1);
}

}  // namespace

int main(int argc, char** argv) {
  std::string file;
  std::string output;

  Program program{"life", "Conway's Life in an unbounded world, with one entity for each live square."};
  program.argument("FILE", file, "An RLE or plaintext (.cells) pattern");
  program.output("--output", output, "Write the last generation as RLE", ".rle");
  program.on_finish([&](const World& world, Result& result) {
    const std::vector<Square> squares = live_squares(world);
    result.set("population", squares.size());
    if (!squares.empty()) result.set("bounding_box", bounding_box(squares));
    if (!output.empty()) life::write_rle(output, squares);
  });

  return program.run(argc, argv, [&] {
    Game game{{.reach = 2}};
    game.on_start([squares = life::read_pattern(file)](Start start) {
      for (const auto [x, y] : squares) start.spawn(Position::at(DVec2{x, y}), Live{});
    });
    return game.system<live_and_breed>();
  });
}
