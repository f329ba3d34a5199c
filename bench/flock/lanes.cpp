// The flock with a bird in each vector lane, and no engine around it. Like the engine, it keeps positions in
// double precision and adds each bird's neighbours in one order, so every width gives the same result.

#include <shardless/core/random.hpp>

#include <cstring>
#include <numeric>

#include "support/main.hpp"
#include "support/timing.hpp"

using shardless::DVec2;
using shardless::Vec2;

namespace {

constexpr float sight = 5;
constexpr int columns_in_sight = 4;
/// Offsets within a group of birds are whole numbers of this, and small enough to be exact as floats.
constexpr float step = 0x1p-19F;
constexpr int widest_group = 16;

struct Bird {
  DVec2 place;
  Vec2 velocity;
  std::uint64_t id;
};

/// The birds and their images beyond the edges, ordered by strip, column and id.
struct Sorted {
  struct Source {
    std::uint64_t id;
    int bird;
    bool is_image;
    std::array<std::int8_t, 2> shift;
  };

  explicit Sorted(double square)
      : side(square), strips(static_cast<int>(side / sight) + 3), columns((strips + 2) * columns_in_sight) {}

  DVec2 place_of(const Source& source, const Bird& bird) const {
    return bird.place + (DVec2{source.shift[0], source.shift[1]} * side);
  }

  int square_of(DVec2 place) const {
    const DVec2 scaled = (place + DVec2{2 * sight, sight}) * DVec2{columns_in_sight / 5.0, 1 / 5.0};
    return (static_cast<int>(scaled.y) * columns) + static_cast<int>(scaled.x);
  }

  void count(const std::vector<Bird>& birds) {
    starts.assign((strips * columns) + 1, 0);
    images.clear();
    squares.resize(birds.size());
    const auto shift_of = [&](double x) -> std::int8_t {
      return x < sight ? 1 : (x >= side - sight ? -1 : 0);
    };
    for (int index = 0; index < std::ssize(birds); ++index) {
      const Bird& bird = birds[index];
      ++starts[(squares[index] = square_of(bird.place)) + 1];
      const std::int8_t x = shift_of(bird.place.x);
      const std::int8_t y = shift_of(bird.place.y);
      if (x != 0) images.push_back({bird.id, index, true, {x, 0}});
      if (y != 0) images.push_back({bird.id, index, true, {0, y}});
      if (x != 0 && y != 0) images.push_back({bird.id, index, true, {x, y}});
    }
    for (const Source& image : images) ++starts[square_of(place_of(image, birds[image.bird])) + 1];
    std::partial_sum(starts.begin(), starts.end(), starts.begin());
  }

  void build(const std::vector<Bird>& birds) {
    count(birds);
    ends = starts;
    sources.resize(birds.size() + images.size());
    const auto insert = [&](const Source& source, int square) {
      int slot = ends[square]++;
      for (const int first = starts[square]; slot > first && sources[slot - 1].id > source.id; --slot)
        sources[slot] = sources[slot - 1];
      sources[slot] = source;
    };
    for (int index = 0; index < std::ssize(birds); ++index)
      insert({birds[index].id, index, false, {}}, squares[index]);
    for (const Source& image : images) insert(image, square_of(place_of(image, birds[image.bird])));

    for (auto* column : {&xs, &ys}) column->resize(sources.size() + widest_group);
    velocities.resize(sources.size());
    for (std::size_t slot = 0; slot < sources.size(); ++slot) {
      const Bird& bird = birds[sources[slot].bird];
      const DVec2 steps = (place_of(sources[slot], bird) + double{sight}) / double{step};
      xs[slot] = static_cast<std::uint32_t>(static_cast<std::int64_t>(steps.x));
      ys[slot] = static_cast<std::uint32_t>(static_cast<std::int64_t>(steps.y));
      velocities[slot] = bird.velocity;
    }
  }

  double side;
  int strips;
  int columns;
  std::vector<int> starts;
  std::vector<int> ends;
  std::vector<int> squares;
  std::vector<Source> images;
  std::vector<Source> sources;
  std::vector<std::uint32_t> xs;
  std::vector<std::uint32_t> ys;
  std::vector<Vec2> velocities;
};

template <class Number, int Width>
struct VectorOf {
  using Type [[gnu::vector_size(4 * Width)]] = Number;
};

/// The sums of the birds in consecutive slots.
template <int Width>
struct Group {
  using Floats = typename VectorOf<float, Width>::Type;
  using Integers = typename VectorOf<std::int32_t, Width>::Type;
  using Words = typename VectorOf<std::uint32_t, Width>::Type;

  [[gnu::always_inline]] void offsets_from(const std::vector<std::uint32_t>& column, int slot,
                                           Floats& offsets) const {
    Words words;
    std::memcpy(&words, &column[slot], sizeof words);
    offsets =
        __builtin_convertvector(__builtin_convertvector(words - column[first], Integers), Floats) * step;
  }

  [[gnu::always_inline]] void add(const Sorted& sorted, int from, int to) {
    Floats own_x;
    Floats own_y;
    offsets_from(sorted.xs, first, own_x);
    offsets_from(sorted.ys, first, own_y);
    Integers to_self{};
    for (int lane = 0; lane < Width; ++lane) to_self[lane] = first + lane - from;
    thread_local std::vector<float> memory;
    const int count = to - from;
    if (std::ssize(memory) < 2 * (count + Width)) memory.resize(std::size_t{4} * (count + Width));
    float* const xs = memory.data();
    float* const ys = xs + count + Width;
    for (int done = 0; done < count; done += Width) {
      Floats offsets;
      offsets_from(sorted.xs, from + done, offsets);
      std::memcpy(xs + done, &offsets, sizeof offsets);
      offsets_from(sorted.ys, from + done, offsets);
      std::memcpy(ys + done, &offsets, sizeof offsets);
    }
    const Vec2* const velocities = sorted.velocities.data() + from;
    for (int other = 0; other < count; ++other, to_self -= 1) {
      const Floats x = xs[other] - own_x;
      const Floats y = ys[other] - own_y;
      const Floats squared = (x * x) + (y * y);
      const Floats attraction = squared < 1 ? Floats{} + 0.015F : Floats{} + 0.03F;
      const Floats judged = to_self == 0 ? Floats{} + HUGE_VALF : squared;
      pull_x += judged <= sight * sight ? (attraction * x) + (0.05F * velocities[other].x) : Floats{};
      pull_y += judged <= sight * sight ? (attraction * y) + (0.05F * velocities[other].y) : Floats{};
      counts += judged <= sight * sight ? Integers{} + 1 : Integers{};
    }
  }

  int first = 0;
  Floats pull_x{};
  Floats pull_y{};
  Integers counts{};
};

struct Flock {
  std::vector<Bird> birds;
  std::vector<Bird> moved;
  Sorted sorted;
  std::size_t placed = 0;
  double sightings = 0;

  template <int Width>
  [[gnu::always_inline]] void fly(const Group<Width>& group, int size) {
    const double side = sorted.side;
    const auto wrapped = [side](double x) { return x < 0 ? x + side : (x >= side ? x - side : x); };
    int seen = 0;
    for (int lane = 0; lane < size; ++lane) {
      const Sorted::Source& source = sorted.sources[group.first + lane];
      if (source.is_image) continue;
      const Bird& bird = birds[source.bird];
      const Vec2 pull =
          Vec2{group.pull_x[lane], group.pull_y[lane]} / static_cast<float>(std::max(group.counts[lane], 1));
      const Vec2 velocity = normalize(bird.velocity + pull);
      moved[placed++] = {
          {wrapped(bird.place.x + velocity.x), wrapped(bird.place.y + velocity.y)}, velocity, bird.id};
      seen += group.counts[lane];
    }
    sightings += seen;
  }

  template <int Width>
  [[gnu::always_inline]] void tick() {
    sorted.build(birds);
    const std::vector<int>& starts = sorted.starts;
    for (int strip = 1; strip + 1 < sorted.strips; ++strip) {
      const int strip_end = (strip + 1) * sorted.columns;
      int square = strip * sorted.columns;
      for (int first = starts[square], last = 0; first < starts[strip_end]; first = last) {
        while (starts[square + 1] <= first) ++square;
        const int left = square - columns_in_sight;
        last = std::min(first + Width, starts[std::min(square + widest_group, strip_end)]);
        while (starts[square + 1] < last) ++square;
        Group<Width> group{.first = first};
        for (const int shift : {-sorted.columns, 0, sorted.columns})
          group.add(sorted, starts[left + shift], starts[square + columns_in_sight + 1 + shift]);
        fly(group, last - first);
      }
    }
    std::swap(birds, moved);
    placed = 0;
  }
};

[[gnu::flatten]] void tick_in_4(Flock& flock) { flock.tick<4>(); }

#ifdef __x86_64__
[[gnu::flatten, gnu::target("avx2")]] void tick_in_8(Flock& flock) { flock.tick<8>(); }
[[gnu::flatten, gnu::target("avx512f,avx512vl,avx512dq,avx512bw")]] void tick_in_16(Flock& flock) {
  flock.tick<16>();
}
#endif

auto* widest_tick([[maybe_unused]] int most_lanes) {
#ifdef __x86_64__
  if (most_lanes >= 16 && __builtin_cpu_supports("avx512bw")) return tick_in_16;
  if (most_lanes >= 8 && __builtin_cpu_supports("avx2")) return tick_in_8;
#endif
  return tick_in_4;
}

}  // namespace

int main(int argc, char** argv) {
  return bench::run_with_numbers(
      argc, argv, {"MOST_LANES", "BIRDS", "TICKS"}, [](const std::vector<int>& numbers) {
        const int birds = numbers[1];
        const int ticks = numbers[2];
        const double side = std::sqrt(2.0 * birds);
        Flock flock{{}, std::vector<Bird>(static_cast<std::size_t>(birds)), Sorted{side}};
        shardless::Random random{1};
        for (int made = 0; made < birds; ++made)
          flock.birds.push_back(
              {{random.uniform(0, side), random.uniform(0, side)}, random.direction2(), random.bits()});
        const auto tick = widest_tick(numbers[0]);
        const double taken = bench::milliseconds([&] {
          for (int done = 0; done < ticks; ++done) tick(flock);
        });
        fmt::print(R"({{"ms_per_tick": {}, "result": {{"mean_neighbours": {}}}}})", taken / ticks,
                   flock.sightings / birds / ticks);
      });
}
