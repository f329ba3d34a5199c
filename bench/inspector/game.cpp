// Steps a flock in turns with no inspector, with one that nobody asks, and with one that a page keeps busy.

#include "../flock/game.hpp"
#include "inspector/inspector.hpp"
#include "server/endpoints/http_endpoint.hpp"
#include "transport/web/web_client.hpp"

#include <fmt/format.h>

#include <atomic>

using namespace shardless;

namespace {

/// What the page asks for with the whole world in view, an entity chosen and a table open, each as soon as it
/// has its last answer.
class Page {
 public:
  Page(const std::string& url, double side, EntityId chosen) {
    const std::string map =
        fmt::format("map?left=0&right={0}&bottom=0&top={0}&columns=400&rows=400&ghosts=1", side);
    const std::string api = url + "/inspector/api/";
    threads_.emplace_back([=, this](const std::stop_token& stop) { poll(stop, api + map, &maps); });
    for (const std::string& path :
         {std::string{"status"}, std::string{"workers"}, "entities/" + to_string(chosen)})
      threads_.emplace_back([=, this](const std::stop_token& stop) { poll(stop, api + path, nullptr); });
  }

  std::atomic<bool> is_open = false;
  std::atomic<int> maps = 0;

 private:
  void poll(const std::stop_token& stop, const std::string& url, std::atomic<int>* answers) const {
    constexpr std::chrono::milliseconds pause{1000 / 15};
    for (; !stop.stop_requested(); std::this_thread::sleep_for(pause)) {
      if (!is_open) continue;
      const int status = transport::fetch(url, {}, {.timeout = std::chrono::minutes{1}}).status;
      if (status == 200 && answers != nullptr) ++*answers;
    }
  }

  std::vector<std::jthread> threads_;
};

enum Mode : std::uint8_t { none, closed, open };

void measure(int birds, int threads) {
  constexpr int turns = 18;
  constexpr int ticks_in_turn = 6;
  const Game game = flock::make_flock(birds);
  LiveWorld live{game, {.run = {.threads = threads}}};
  inspector::InspectorState inspector_state;
  const server::HttpEndpoint http_endpoint{{.http_port = 0}, inspector_state.request_queue, {}};
  Page page{http_endpoint.url(), game.definition().world.bounds.max.x, live.world().entities().front()};
  inspector::Inspector inspector{{.name = "flock", .game = game, .live = &live}, inspector_state};
  live.step(5);

  const Clock& clock = system_clock();
  std::array<double, 3> seconds{};
  for (int turn = 0; turn < turns; ++turn) {
    // Ticks get slower as the birds clump, which this order cancels.
    const Mode mode = std::array{none, closed, open, open, closed, none}.at(turn % 6);
    page.is_open = mode == open;
    if (mode != open) inspector_state.request_queue.drop_all();
    const Instant began = clock.now();
    for (int tick = 0; tick < ticks_in_turn; ++tick) {
      const Instant stepped = clock.now();
      live.step();
      if (mode == none) continue;
      inspector.after_tick(clock.now() - stepped);
      inspector.poll();
    }
    seconds.at(mode) += in_seconds(clock.now() - began);
  }
  const double ticks = turns * ticks_in_turn / 3.0;
  fmt::print(R"({{"none_ms": {}, "closed_ms": {}, "open_ms": {}, "answering_ms": {}, "maps_per_tick": {}}})",
             seconds[none] * 1000 / ticks, seconds[closed] * 1000 / ticks, seconds[open] * 1000 / ticks,
             inspector_state.request_queue.seconds_spent() * 1000 / ticks, page.maps / ticks);
}

}  // namespace

int main(int argc, char** argv) try {
  if (argc != 3) throw InputError{"usage: bench_inspector BIRDS THREADS"};
  measure(std::stoi(argv[1]), std::stoi(argv[2]));
  return 0;
} catch (const std::exception& error) {
  fmt::print(stderr, "bench_inspector: {}\n", error.what());
  return 1;
}
