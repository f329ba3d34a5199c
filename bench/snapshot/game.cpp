// Keeps a flock in a file, and times what one snapshot costs it and how long resuming takes.

#include <shardless/shardless.hpp>

#include <fmt/core.h>

#include <chrono>
#include <filesystem>

#include "../flock/game.hpp"

using namespace shardless;
using flock::make_flock;

namespace {

/// Enough for the snapshot to be written meanwhile. If it is not, the wait counts as time lost.
constexpr int window = 10;

double milliseconds(const std::function<void()>& work) {
  const auto began = std::chrono::steady_clock::now();
  work();
  return std::chrono::duration<double, std::milli>{std::chrono::steady_clock::now() - began}.count();
}

void measure(int birds, int threads, const std::string& file) {
  const Game game = make_flock(birds);
  const LiveOptions options{.run = {.threads = threads}, .keep = {.file = file, .replay_seconds = 1e6}};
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

}  // namespace

int main(int argc, char** argv) {
  std::string folder = std::filesystem::temp_directory_path() / "shardless-XXXXXX";
  if (argc != 3 || mkdtemp(folder.data()) == nullptr) {
    fmt::print(stderr, "usage: bench_snapshot BIRDS THREADS, with a temporary folder that can be written\n");
    return 2;
  }
  int exit_code = 0;
  try {
    measure(std::stoi(argv[1]), std::stoi(argv[2]), folder + "/flock.db");
  } catch (const std::exception& error) {
    fmt::print(stderr, "bench_snapshot: {}\n", error.what());
    exit_code = 1;
  }
  std::filesystem::remove_all(folder);
  return exit_code;
}
