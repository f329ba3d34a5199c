#include "world/world_state.hpp"

#include "base/system/activity.hpp"
#include "cell/trace_scope.hpp"
#include "world/query/capture.hpp"

#include <shardless/core/error.hpp>

#include <fmt/format.h>

namespace shardless {
namespace {

template <class Number>
void check_option(std::string_view name, Number value, Number least, Number most) {
  if (!(value >= least && value <= most)) {
    throw InputError(fmt::format("{} is {}; it must be from {} to {}", name, value, least, most));
  }
}

RunOptions resolve(RunOptions options, const Placement& placement) {
  if (placement.link != nullptr) options.workers = static_cast<int>(placement.link->workers());
  check_option("threads", options.threads, 0, max_threads);
  check_option("workers", options.workers, 1, max_workers);
  check_option("cells", options.cells, 0, max_fixed_cells);
  check_option("split_above", options.split_above, std::size_t{1}, std::size_t{1} << 30U);
  check_option("min_cell_size", options.min_cell_size, 0.0, 2 * max_coordinate);
  if (options.threads == 0) options.threads = std::min(Executor::cores(), max_threads);
  options.simd = choose_kernels(options.simd).simd;
  return options;
}

}  // namespace

std::vector<Simd> supported_simd() {
  std::vector<Simd> widths;
  for (const Kernels& kernels : supported_kernels()) widths.push_back(kernels.simd);
  return widths;
}

World::State::State(std::shared_ptr<const Plan> game_plan, const RunOptions& chosen, Placement where)
    : shared_plan(std::move(game_plan)),
      plan(*shared_plan),
      placement(std::move(where)),
      options(resolve(chosen, placement)),
      base(plan, options, placement, options.threads),
      inputs(plan, options.seed),
      tick(options.start_tick) {
  for (const auto& layer : plan.layers)
    layers.push_back(std::make_unique<LayerRunner>(*layer, options, placement));
  if (placement.link != nullptr && placement.link->self() == 0)
    remote_workers = std::make_unique<RemoteWorkers>(plan, *placement.link);
}

void World::State::lay_out() {
  base.lay_out();
  gather_tick_reports(tick);
}

void World::State::stop_on_faults() {
  if (remote_workers) remote_workers->stop_on_faults();
  options.on_fault = OnFault::stop;
  const auto stop = [](Workers group) {
    for (const auto& worker : group) worker->state().environment.settings.survives_faults = false;
  };
  stop(workers());
  for (const auto& layer : layers) stop(layer->workers());
}

void World::State::collect_layer_outputs() {
  late_layers.clear();
  for (const auto& layer : layers) {
    if (!layer->plan().is_due_after(tick + 1)) continue;
    if (const double waited = layer->hand_output_to(workers()); waited > 0)
      late_layers.push_back({layer->plan().layer.name, waited});
  }
}

void World::State::step() {
  if (std::exchange(in_tick, true)) {
    throw UsageError(fmt::format("the world cannot step, because tick {} did not finish", tick + 1));
  }
  const Environment& environment = workers().front()->state().environment;
  const TimedActivity activity{Activity::Kind::tick};
  const TraceScope whole{environment, TraceScope::Kind::tick, "tick"};
  std::vector<WorldInput> given;
  const TickInputs due = inputs.take(tick + 1, remote_workers || publisher.wants_inputs() ? &given : nullptr);
  if (remote_workers) remote_workers->step(given);
  base.each([&](Worker& worker, std::size_t) { worker.begin_tick(tick + 1, due); });
  for (std::size_t layer = 0; layer < layers.size(); ++layer) {
    if (layers[layer]->plan().starts_in(tick + 1)) layers[layer]->start(tick + 1, workers(), layer);
  }
  base.each([&](Worker& worker, std::size_t) { worker.run_tick(due); });
  if (WorkerState* own_worker = base.cluster_worker();
      own_worker != nullptr && own_worker->fatal_failure() != nullptr)
    share_failure(*own_worker);
  base.raise_failures(tick + 1);
  collect_layer_outputs();
  std::optional<TraceScope> phase{std::in_place, environment, TraceScope::Kind::phase, "exchange"};
  base.each([](Worker& worker, std::size_t) { worker.exchange().begin(true); });
  base.finish_exchange();
  std::vector<Fault> faults = gather_tick_reports(tick + 1);
  had_faults = !faults.empty();
  ++tick;
  in_tick = false;
  phase.emplace(environment, TraceScope::Kind::phase, "publish");
  publisher.publish({.tick = tick,
                     .statistics = statistics,
                     .faults = std::move(faults),
                     .late_layers = late_layers,
                     .inputs = std::move(given),
                     .dropped = dropped},
                    workers(), [&] { return cells(0); });
}

World::World(const Game& game, const RunOptions& options)
    : World(WorldAccess::start(std::make_shared<const Plan>(game.definition()), options)) {}

World WorldAccess::start(std::shared_ptr<const Plan> plan, const RunOptions& options,
                         const Placement& placement) {
  auto state = std::make_unique<World::State>(std::move(plan), options, placement);
  for (const auto& worker : state->workers()) worker->start_world();
  state->lay_out();
  return World{std::move(state)};
}

void WorldAccess::stop_on_faults(World& world) { world.state_->stop_on_faults(); }

World::World(std::unique_ptr<State> state) : state_(std::move(state)) {}
World::World(World&&) noexcept = default;
World& World::operator=(World&&) noexcept = default;
World::~World() = default;

void World::step(std::uint64_t ticks) {
  for (; ticks > 0; --ticks) {
    state_->step();
    if (ended()) return;
  }
}

bool World::ended() const { return state_->workers().front()->state().ended; }

EntityId World::submit(const WorldInput& input) { return state_->inputs.add(input, state_->tick + 1); }

void WorldAccess::lend_inputs(World& world, std::span<const WorldInput> inputs) {
  for (const WorldInput& input : inputs) state(world).inputs.lend(input, world.tick() + 1);
}

World::Subscription World::subscribe(const FrameOptions& options, Subscriber subscriber) {
  return state_->publisher.subscribe(state_->plan, options, std::move(subscriber));
}

void World::unsubscribe(Subscription subscription) { state_->publisher.unsubscribe(subscription); }

std::uint64_t World::tick() const { return state_->tick; }
const RunOptions& World::options() const { return state_->options; }
const TickStatistics& World::statistics() const { return state_->statistics; }
const std::vector<LateLayer>& World::late_layers() const { return state_->late_layers; }

std::vector<CellInfo> World::cells(std::string_view layer) const {
  for (const auto& runner : state_->layers) {
    if (runner->plan().layer.name == layer) return state_->cells(runner->plan().number);
  }
  throw UsageError(fmt::format("the game has no layer '{}'", layer));
}

std::vector<CellInfo> World::cells() const { return state_->cells(0); }

}  // namespace shardless
