// Keeps a flock in a file, and times a snapshot: what it costs a large one and how long resuming takes, or
// how even the ticks around it are.

#include <shardless/shardless.hpp>

#include <fmt/format.h>

#include "flock/game.hpp"
#include "support/main.hpp"
#include "support/scratch_file.hpp"
#include "support/timing.hpp"

using namespace shardless;
using bench::milliseconds;
using flock::make_flock;

namespace {

/// Enough for the snapshot to be written meanwhile. If it is not, the wait counts as time lost.
constexpr int window = 10;

void measure_cost(int birds, int threads, const std::string& file) {
  const Game game = make_flock(birds);
  const LiveOptions options{.run = {.threads = threads}, .keep = {.file = file, .recovery_seconds = 1e6}};
  std::optional<LiveWorld> live{std::in_place, game, options};
  const auto run_window = [&] {
    live->step(window);
    live->flush();
  };
  run_window();
  const double before = milliseconds(run_window);
  const double pause = milliseconds([&] { live->snapshot(); });
  const double during = milliseconds(run_window);
  // Ticks get slower as the birds clump, so the usual time comes from both sides.
  const double usual = (before + milliseconds(run_window)) / 2;
  live->close();
  const std::string hash = live->world().state_hash();
  live.reset();

  const double restore = milliseconds([&] { live.emplace(game, options); });
  if (live->world().state_hash() != hash)
    throw Error{"the restored world differs from the one that was saved"};
  fmt::print(R"({{"tick_ms": {}, "pause_ms": {}, "lost_ms": {}, "restore_ms": {}, "bytes": {}}})",
             usual / window, pause, pause + during - usual, restore, save(live->world()).size());
}

/// Cells start just under the load at which they split, so that some do as the birds gather.
void measure_evenness(int birds, int threads, const std::string& file) {
  constexpr int ticks = 100;
  const auto crowded = static_cast<std::size_t>(birds / 16.0 * 1.04);
  LiveWorld live{
      make_flock(birds),
      {.run = {.threads = threads, .split_above = crowded}, .keep = {.file = file, .recovery_seconds = 1e6}}};
  live.flush();
  std::vector<double> times;
  std::size_t splits = 0;
  for (int tick = 1; tick <= ticks; ++tick) {
    times.push_back(milliseconds([&] {
      live.step();
      if (tick == ticks / 2) live.snapshot();
    }));
    splits += live.world().statistics().splits;
  }
  fmt::print(R"({{"tick_median_ms": {}, "tick_p99_ms": {}, "tick_max_ms": {}, "splits": {}}})",
             bench::quantile(times, 0.5), bench::quantile(times, 0.99), bench::quantile(times, 1), splits);
}

}  // namespace

int main(int argc, char** argv) {
  return bench::run_with_numbers(
      argc, argv, {"BIRDS", "THREADS", "EVENNESS(0|1)"}, [](const std::vector<int>& numbers) {
        const bench::ScratchFile file;
        (numbers[2] != 0 ? measure_evenness : measure_cost)(numbers[0], numbers[1], file.path());
      });
}
