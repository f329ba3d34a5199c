// Watches the plaza at 60 frames a second through the C++ client or the C API. viewer.js is its counterpart.

#include <shardless/c/client.h>

#include <thread>

#include "base/system/cpu_time.hpp"
#include "crowd/workload.hpp"
#include "support/main.hpp"

namespace {

using namespace crowd;
using SteadyClock = std::chrono::steady_clock;

constexpr int frame_hz = 60;
constexpr NetworkConditions network{.delay_ms = 50, .loss = 0.01};

/// What one frame has drawn.
struct Frame {
  std::size_t entities = 0;
  double sum = 0;

  void draw(double x, double y, double radians) {
    ++entities;
    sum += x + y + radians;
  }
};

class CppViewer {
 public:
  explicit CppViewer(const std::string& url)
      : client_(protocol(scene_named("plaza")),
                {.tickets = development_tickets({.url = url}), .conditions = network}) {
    client_.on_change([this](const RemoteEntity&) { ++changes; });
  }

  /// Returns the latest tick.
  std::uint64_t read() {
    client_.update();
    if (client_.state() == Client::State::ended) throw Error(client_.problem());
    return client_.tick();
  }

  Frame smooth() const {
    Frame frame;
    for (const RemoteEntity& entity : client_.entities()) {
      const Position position = entity.smooth<Position>().value();
      frame.draw(position.x, position.y, entity.smooth<Heading>().value().radians);
    }
    return frame;
  }

  std::uint64_t changes = 0;

 private:
  Client client_;
};

void check(shardless_status status) {
  if (status != SHARDLESS_OK)
    throw Error(status == SHARDLESS_ABSENT ? "a value is absent" : shardless_error());
}

class CViewer {
 public:
  CViewer(const std::string& url, bool reads_in_bulk) : reads_in_bulk_(reads_in_bulk) {
    shardless_options options{};
    options.size = sizeof options;
    options.development_url = url.c_str();
    options.delay_ms = network.delay_ms;
    options.loss = network.loss;
    client_.reset(shardless_connect(&options));
    if (!client_) throw Error(shardless_error());
  }

  std::uint64_t read() {
    check(shardless_poll(client_.get()));
    while (const shardless_event* event = shardless_next_event(client_.get()))
      changes += event->kind == SHARDLESS_CHANGE ? 1 : 0;
    const shardless_info& info = *shardless_info_of(client_.get());
    if (info.state == SHARDLESS_ENDED) throw Error(info.problem);
    return info.tick;
  }

  Frame smooth() {
    const std::uint64_t* ids = nullptr;
    std::size_t count = 0;
    check(shardless_entities(client_.get(), &ids, &count));
    return reads_in_bulk_ ? smooth_in_bulk({ids, count}) : smooth_each({ids, count});
  }

  std::uint64_t changes = 0;

 private:
  Frame smooth_in_bulk(std::span<const std::uint64_t> ids) {
    Frame frame;
    if (ids.empty()) return frame;
    const auto read_into = [&](std::vector<double>& numbers, const char* component,
                               std::initializer_list<const char*> fields) {
      numbers.resize(ids.size() * fields.size());
      check(shardless_read_numbers(client_.get(), ids.data(), ids.size(), component, SHARDLESS_SMOOTH,
                                   fields.begin(), fields.size(), numbers.data()));
    };
    read_into(places_, "Position", {"x", "y"});
    read_into(headings_, "Heading", {"radians"});
    for (std::size_t index = 0; index < ids.size(); ++index)
      frame.draw(places_[2 * index], places_[(2 * index) + 1], headings_[index]);
    return frame;
  }

  Frame smooth_each(std::span<const std::uint64_t> ids) {
    Frame frame;
    for (const std::uint64_t id : ids) {
      check(shardless_read(client_.get(), id, "Position", SHARDLESS_SMOOTH, value_.get()));
      const double x = number("x");
      const double y = number("y");
      check(shardless_read(client_.get(), id, "Heading", SHARDLESS_SMOOTH, value_.get()));
      frame.draw(x, y, number("radians"));
    }
    return frame;
  }

  double number(const char* field) const {
    double found = 0;
    check(shardless_get_number(value_.get(), field, &found));
    return found;
  }

  bool reads_in_bulk_;
  std::vector<double> places_;
  std::vector<double> headings_;
  std::unique_ptr<shardless_client, decltype(&shardless_destroy)> client_{nullptr, shardless_destroy};
  std::unique_ptr<shardless_value, decltype(&shardless_free_value)> value_{shardless_new_value(),
                                                                           shardless_free_value};
};

void watch(auto viewer, std::size_t walkers, std::uint64_t ticks) {
  const auto cpu = [] { return cpu_seconds(CLOCK_PROCESS_CPUTIME_ID); };
  SteadyClock::time_point due = SteadyClock::now();
  std::uint64_t tick = 0;
  std::uint64_t frames = 0;
  double smoothing = 0;
  Frame frame;
  const auto run_until = [&](const auto& is_done) {
    for (const auto deadline = SteadyClock::now() + std::chrono::minutes{2}; !is_done(); ++frames) {
      if (due > deadline) throw Error(fmt::format("it is stuck with {} entities in view", frame.entities));
      due =
          std::max(due + (std::chrono::nanoseconds{std::chrono::seconds{1}} / frame_hz), SteadyClock::now());
      std::this_thread::sleep_until(due);
      tick = viewer.read();
      smoothing -= cpu();
      frame = viewer.smooth();
      smoothing += cpu();
    }
  };
  run_until([&] { return frame.entities >= walkers; });
  // Histories take some seconds to reach their full length.
  run_until([&, end = tick + (ticks / 2)] { return tick >= end; });

  const std::uint64_t first_tick = tick;
  const double began = cpu();
  smoothing = 0;
  frames = viewer.changes = 0;
  run_until([&] { return tick >= first_tick + ticks; });
  const double seconds = static_cast<double>(tick - first_tick) / tick_hz;
  fmt::print(R"({{"entities": {}, "changes_per_second": {}, "frames_per_second": {}, )", frame.entities,
             static_cast<double>(viewer.changes) / seconds, static_cast<double>(frames) / seconds);
  fmt::print(R"("reading": {}, "frame": {}, "sum": {}}})"
             "\n",
             (cpu() - began - smoothing) / seconds, smoothing / static_cast<double>(frames), frame.sum);
}

}  // namespace

int main(int argc, char** argv) {
  const auto measure = [&](const std::vector<int>& numbers) {
    const std::string_view kind = argv[1];
    if (kind == "cpp") return watch(CppViewer{argv[2]}, numbers[0], numbers[1]);
    if (kind == "c" || kind == "c-each") return watch(CViewer{argv[2], kind == "c"}, numbers[0], numbers[1]);
    throw Error(fmt::format("there is no client '{}'", kind));
  };
  return bench::run_with_numbers(argc, argv, {"cpp|c|c-each", "URL", "WALKERS", "TICKS"}, measure, 2);
}
