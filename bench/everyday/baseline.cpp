// The games of `workload.hpp` without the engine: arrays, and a grid that suits their radii. There are no
// cells, ids or fixed order of neighbours.

#include <shardless/core/random.hpp>

#include <numeric>

#include "everyday/workload.hpp"
#include "support/main.hpp"

using everyday::Kind;
using shardless::Vec2;

namespace {

struct Walker {
  Vec2 place;
  Vec2 heading;
  int target = -1;
  std::int32_t items_seen = 0;
};

struct Mark {
  Vec2 place;
  int walker;
};

class Grid {
 public:
  explicit Grid(float side)
      : side_(side), width_(static_cast<int>(side / 2)), scale_(static_cast<float>(width_) / side) {}

  void build(const std::vector<Walker>& walkers) {
    // Counted two ahead, so that placing leaves each square's start in its own element.
    starts_.assign((width_ * width_) + 2, 0);
    for (const Walker& walker : walkers) ++starts_[square_of(walker.place) + 2];
    std::partial_sum(starts_.begin(), starts_.end(), starts_.begin());
    marks_.resize(walkers.size());
    for (int index = 0; const Walker& walker : walkers)
      marks_[starts_[square_of(walker.place) + 1]++] = {walker.place, index++};
  }

  const std::vector<Mark>& marks() const { return marks_; }

  Vec2 offset(Vec2 from, Vec2 to) const { return {shortest(to.x - from.x), shortest(to.y - from.y)}; }

  void each_within(const Mark& self, float radius, const auto& visit) const {
    const auto line_of = [&](float coordinate) {
      return static_cast<int>((coordinate * scale_) + static_cast<float>(width_)) - width_;
    };
    const int left = line_of(self.place.x - radius);
    const int right = line_of(self.place.x + radius);
    const int bottom = line_of(self.place.y + radius);
    for (int row = line_of(self.place.y - radius); row <= bottom; ++row) {
      for (int column = left; column <= right; ++column) {
        const int square = (wrapped(row) * width_) + wrapped(column);
        for (int slot = starts_[square]; slot < starts_[square + 1]; ++slot) {
          const Mark& other = marks_[slot];
          const Vec2 apart = offset(self.place, other.place);
          if (dot(apart, apart) <= radius * radius && other.walker != self.walker) visit(other.walker, apart);
        }
      }
    }
  }

 private:
  int square_of(Vec2 place) const {
    const glm::ivec2 at = min(glm::ivec2{place * scale_}, width_ - 1);
    return (at.y * width_) + at.x;
  }
  int wrapped(int line) const { return line < 0 ? line + width_ : (line >= width_ ? line - width_ : line); }
  float shortest(float apart) const {
    return apart > side_ / 2 ? apart - side_ : (apart < -side_ / 2 ? apart + side_ : apart);
  }

  float side_;
  int width_;
  float scale_;
  std::vector<int> starts_;
  std::vector<Mark> marks_;
};

class Square {
 public:
  Square(Kind kind, int count)
      : kind_(kind),
        side_(static_cast<float>(everyday::side_for(count))),
        grid_(side_),
        bags_(kind == Kind::bags ? count : 0) {
    shardless::Random random{1};
    for (int made = 0; made < count; ++made)
      walkers_.push_back({{random.uniform(0, side_), random.uniform(0, side_)}, random.direction2()});
  }

  void tick() {
    grid_.build(walkers_);
    if (kind_ == Kind::bump) each_walker<&Square::bump>();
    if (kind_ == Kind::nearest) each_walker<&Square::nearest>();
    if (kind_ == Kind::chase) each_walker<&Square::chase>();
    if (kind_ == Kind::bags) each_walker<&Square::count_items>();
    const auto wrapped = [side = side_](float x) { return x < 0 ? x + side : (x >= side ? x - side : x); };
    for (Walker& walker : walkers_)
      walker.place = {wrapped(walker.place.x + walker.heading.x), wrapped(walker.place.y + walker.heading.y)};
  }

  const std::vector<Walker>& walkers() const { return walkers_; }

 private:
  /// In the grid's order, which keeps the neighbours in the cache.
  template <auto Think>
  void each_walker() {
    for (const Mark& mark : grid_.marks()) (this->*Think)(mark, walkers_[mark.walker]);
  }

  void bump(const Mark& self, Walker& walker) const {
    float x = 0;
    float y = 0;
    grid_.each_within(self, 1, [&](int, Vec2 offset) {
      x += offset.x;
      y += offset.y;
    });
    walker.heading = normalize(walker.heading - (0.1F * Vec2{x, y}));
  }

  void nearest(const Mark& self, Walker& walker) const {
    float least = HUGE_VALF;
    for (int radius = 1; least == HUGE_VALF && radius <= static_cast<int>(everyday::reach); radius *= 2) {
      grid_.each_within(self, static_cast<float>(radius), [&](int other, Vec2 offset) {
        if (dot(offset, offset) >= least) return;
        least = dot(offset, offset);
        walker.target = other;
      });
    }
  }

  void chase(const Mark& self, Walker& walker) const {
    if (walker.target >= 0) {
      const Vec2 offset = grid_.offset(self.place, walkers_[walker.target].place);
      if (std::abs(offset.x) <= everyday::reach && std::abs(offset.y) <= everyday::reach) {
        walker.heading = normalize(walker.heading + (0.001F * offset));
        return;
      }
    }
    grid_.each_within(self, 3, [&](int other, Vec2) { walker.target = other; });
  }

  void count_items(const Mark& self, Walker& walker) const {
    grid_.each_within(self, 1, [&](int other, Vec2) {
      walker.items_seen += static_cast<std::int32_t>(bags_[other].items.size());
    });
  }

  Kind kind_;
  float side_;
  Grid grid_;
  std::vector<Walker> walkers_;
  std::vector<everyday::Bag> bags_;
};

}  // namespace

int main(int argc, char** argv) {
  return bench::run_with_numbers(
      argc, argv, {"KIND", "ENTITIES", "TICKS"}, [](const std::vector<int>& numbers) {
        Square square{static_cast<Kind>(numbers[0]), numbers[1]};
        const double nanoseconds = everyday::time_ticks(numbers[1], numbers[2], [&] { square.tick(); });
        everyday::Work work;
        for (const Walker& walker : square.walkers()) work.add(walker.target >= 0, walker.items_seen);
        work.print(nanoseconds);
      });
}
