#include "world/local_transport.hpp"
#include "world/world_state.hpp"

#include <shardless/core/error.hpp>

#include <fmt/core.h>

namespace shardless {
namespace {

template <class Number>
void check_option(std::string_view name, Number value, Number least, Number most) {
  if (!(value >= least && value <= most)) {
    throw InputError(fmt::format("{} is {}; it must be from {} to {}", name, value, least, most));
  }
}

RunOptions resolve(RunOptions options) {
  check_option("threads", options.threads, 0, max_threads);
  check_option("workers", options.workers, 1, max_workers);
  check_option("cells", options.cells, 0, max_fixed_cells);
  check_option("split_above", options.split_above, std::size_t{1}, std::size_t{1} << 30U);
  check_option("min_cell_size", options.min_cell_size, 0.0, 2 * max_coordinate);
  if (options.threads == 0) options.threads = std::min(Executor::cores(), max_threads);
  options.simd = choose_kernels(options.simd).simd;
  return options;
}

void add_to(TickStatistics& total, const TickStatistics& part) {
  using Total = TickStatistics;
  for (const auto count :
       {&Total::entities, &Total::messages, &Total::deliveries, &Total::cells, &Total::splits, &Total::merges,
        &Total::handovers, &Total::ghosts_sent, &Total::indexed, &Total::batches, &Total::batch_bytes}) {
    total.*count += part.*count;
  }
}

}  // namespace

std::vector<Simd> supported_simd() {
  std::vector<Simd> widths;
  for (const Kernels& kernels : supported_kernels()) widths.push_back(kernels.simd);
  return widths;
}

World::State::State(const Game& game, const RunOptions& chosen)
    : plan(game.definition()),
      options(resolve(chosen)),
      executor(options.threads),
      transports(make_local_transports(static_cast<WorkerIndex>(options.workers), options.shuffle)),
      inputs(plan, options.seed),
      tick(options.start_tick) {
  for (const auto& transport : transports)
    workers.push_back(std::make_unique<Worker>(plan, executor, options, *transport));
  for (int pass = 0; pass < Worker::start_passes; ++pass) {
    for (const auto& worker : workers) worker->begin_start_pass(pass);
    finish_exchange();
  }
}

void World::State::finish_exchange() {
  for (std::atomic<bool> waiting = true; waiting.exchange(false);) {
    executor.for_each(workers.size(), [&](std::size_t worker) {
      if (!workers[worker]->advance()) waiting = true;
    });
  }
  statistics = {};
  for (const auto& worker : workers) add_to(statistics, worker->state().statistics);
}

void World::State::step() {
  if (std::exchange(in_tick, true)) {
    throw UsageError(fmt::format("the world cannot step, because tick {} did not finish", tick + 1));
  }
  const TickInputs due = inputs.take(tick + 1);
  std::atomic<bool> failed = false;
  executor.for_each(workers.size(), [&](std::size_t worker) {
    if (!workers[worker]->begin_tick(tick + 1, due)) failed = true;
  });
  if (failed) {
    std::vector<Failure> fatal;
    for (const auto& worker : workers) {
      const WorkerState& state = worker->state();
      std::ranges::copy_if(state.failures, std::back_inserter(fatal),
                           [&](const Failure& failure) { return state.environment.stops(failure); });
    }
    raise(*std::min_element(fatal.begin(), fatal.end()), tick + 1);
  }
  finish_exchange();
  ++tick;
  in_tick = false;
  publisher.publish(tick, statistics, workers);
}

World::World(const Game& game, const RunOptions& options) : state_(std::make_unique<State>(game, options)) {}
World::World(World&&) noexcept = default;
World& World::operator=(World&&) noexcept = default;
World::~World() = default;

void World::step(std::uint64_t ticks) {
  for (; ticks > 0; --ticks) {
    state_->step();
    if (ended()) return;
  }
}

bool World::ended() const { return state_->workers.front()->state().ended; }

EntityId World::submit(const Input& input) { return state_->inputs.add(input, state_->tick + 1); }

World::Subscription World::subscribe(const FrameOptions& options, Subscriber subscriber) {
  return state_->publisher.subscribe(state_->plan, options, std::move(subscriber));
}

void World::unsubscribe(Subscription subscription) { state_->publisher.unsubscribe(subscription); }

std::uint64_t World::tick() const { return state_->tick; }
const RunOptions& World::options() const { return state_->options; }
const TickStatistics& World::statistics() const { return state_->statistics; }
std::vector<CellInfo> World::cells() const { return describe_cells(state_->workers); }

}  // namespace shardless
