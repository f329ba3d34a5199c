#include "core/activity.hpp"
#include "sim/tick_failure.hpp"
#include "storage/playback.hpp"
#include "storage/recovery.hpp"
#include "storage/services.hpp"
#include "storage/shared_world.hpp"
#include "storage/snapshot.hpp"
#include "world/world_state.hpp"

#include <fmt/core.h>

namespace shardless {
namespace {

LiveOptions checked(LiveOptions options) {
  const KeepOptions& keep = options.keep;
  if (!(keep.recovery_seconds > 0))
    throw InputError(fmt::format("recovery_seconds is {}; it must be above 0", keep.recovery_seconds));
  if (keep.snapshots == 0) throw InputError("at least one snapshot must be kept");
  if (!options.log) options.log = [](std::string_view) {};
  if (!options.warn) options.warn = options.log;
  if (!(options.service_wait_seconds >= 0))
    throw InputError(
        fmt::format("service_wait_seconds is {}; it must be 0 or more", options.service_wait_seconds));
  return options;
}

}  // namespace

class LiveWorld::Parts {
 public:
  Parts(const Game& game, const LiveOptions& chosen, storage::Premises* given) : options_(checked(chosen)) {
    storage::Premises& premises = given != nullptr ? *given : own_premises_;
    storage::check_migrations(Plan{game.definition()});
    if (!options_.record.file.empty()) recorder_.emplace(game, options_.record);
    std::optional<storage::Recovered> recovered;
    storage_ = premises.open(options_.keep);
    if (storage_) {
      storage::naming_file(storage_->name(), [&] {
        recovered = storage::recover(game, *storage_, premises, options_, recorder_ ? &*recorder_ : nullptr);
      });
    }
    resumed = recovered.has_value();
    world.emplace(resumed ? std::move(recovered->world) : premises.start(game, options_.run));
    if (!resumed) premises.on_world(*world);
    if (recorder_ && !resumed) recorder_->start(*world);
    call_keys_ = resumed ? recovered->start.call_keys : storage::CallKeys::draw(0);
    if (storage_) {
      const KeepOptions& keep = options_.keep;
      const auto start = resumed ? recovered->start
                                 : storage::Keeper::Start{storage::build_of(game, keep.build, keep.flags),
                                                          storage::settings_of(game, keep.flags), call_keys_};
      keeper_.emplace(*storage_, premises, *world, options_.keep, start, [this] { sync_recording(); });
      world->subscribe({.inputs = true}, [this](const auto& frame) { frame_ = frame; });
    }
    if (resumed) pending = std::move(recovered->pending);
    for (const WorldInput& input : pending) world->submit(input);
    if (!game.definition().services.empty())
      services_.emplace(*world, call_keys_, options_.warn, options_.service_wait_seconds);
  }

  void step() {
    // This is left with what is not timed further in.
    const TimedActivity activity{Activity::Kind::services};
    if (std::exchange(stopped_, true))
      throw UsageError("the world cannot step, because it was closed or its last tick failed");
    if (services_) {
      services_->release(durable_tick());
      services_->submit_finished();
    }
    const Clock& clock = *WorldAccess::state(*world).seat.clock;
    const Instant began = clock.now();
    world->step();
    std::erase_if(pending, [&](const WorldInput& input) { return input.tick <= world->tick(); });
    if (recorder_) {
      const TimedActivity recording{Activity::Kind::recording};
      recorder_->record(*world);
    }
    const double took = in_seconds(clock.now() - began);
    if (keeper_) keeping([&] { keeper_->after_tick(*std::exchange(frame_, nullptr), took); });
    if (services_ && services_->take_new_calls() && keeper_) keeper_->journal().hurry();
    if (services_) services_->release(durable_tick());
    stopped_ = false;
  }

  const WorldInput& submit_durably(Bytes bytes) {
    WorldInput input{.tick = pending.empty() ? world->tick() + 1 : pending.back().tick,
                     .bytes = std::move(bytes)};
    world->submit(input);
    if (keeper_) keeping([&] { keeper_->journal().add_pending(input); });
    return pending.emplace_back(std::move(input));
  }

  std::size_t unstored_inputs() { return keeper_ ? keeper_->journal().unwritten_pending() : 0; }

  void wait_for_inputs() {
    if (keeper_) keeping([&] { keeper_->journal().wait_for_pending(); });
  }

  std::uint64_t durable_tick() {
    return keeper_ ? keeper_->journal().durable_tick() : closed_at_.value_or(world->tick());
  }

  bool is_saving() { return keeper_ && keeper_->is_saving(); }

  std::vector<ServiceGauge> service_gauges() const {
    return services_ ? services_->gauges() : std::vector<ServiceGauge>{};
  }

  void snapshot() {
    // The journal would lack the snapshot's own tick.
    if (keeper_ && stopped_)
      throw UsageError("the world cannot be saved, because its last tick did not finish");
    if (keeper_) keeping([&] { keeper_->snapshot(); });
  }

  void flush() {
    if (keeper_) keeping([&] { keeper_->flush(); });
    sync_recording();
  }

  void wait_for_services() {
    if (!services_) return;
    if (keeper_) keeping([&] { keeper_->journal().wait_for(world->tick()); });
    services_->release(durable_tick());
    services_->wait();
  }

  void close() {
    if (services_ && !keeper_) services_->finish();
    if (services_) services_->stop();
    if (!std::exchange(stopped_, true) && keeper_) keeping([&] { keeper_->snapshot(); });
    flush();
    if (const auto warning = recorder_ && !closed_at_ ? recorder_->warning() : std::nullopt)
      options_.warn(*warning);
    closed_at_ = durable_tick();
    keeper_.reset();
    storage_.reset();
    const TimedActivity activity{Activity::Kind::services};
    services_.reset();
  }

 private:
  void sync_recording() {
    if (recorder_) recorder_->sync();
  }

  /// A failure to write is one at run time, whatever SQLite makes of it.
  void keeping(FunctionRef<void()> action) {
    const TimedActivity activity{Activity::Kind::storage};
    try {
      action();
    } catch (const Interrupted&) {
      throw;
    } catch (const storage::Fenced&) {
      throw;
    } catch (const TickFailure&) {
      // A snapshot waits for the layers, and so finds what they have thrown.
      throw;
    } catch (const Error& error) {
      throw Error(fmt::format("{}; {} holds the world up to tick {}", error.what(), storage_->name(),
                              durable_tick()));
    }
  }

  LiveOptions options_;
  storage::Premises own_premises_;
  std::optional<storage::Recorder> recorder_;
  std::unique_ptr<storage::Storage> storage_;

 public:
  std::optional<World> world;
  bool resumed = false;
  std::vector<WorldInput> pending;

 private:
  storage::CallKeys call_keys_;
  std::shared_ptr<const Frame> frame_;
  std::optional<storage::Keeper> keeper_;
  std::optional<storage::Services> services_;
  bool stopped_ = false;
  std::optional<std::uint64_t> closed_at_;
};

LiveWorld::LiveWorld(const Game& game, const LiveOptions& options)
    : parts_(std::make_unique<Parts>(game, options, nullptr)) {}
LiveWorld::LiveWorld(std::unique_ptr<Parts> parts) : parts_(std::move(parts)) {}

LiveWorld LiveAccess::open(const Game& game, const LiveOptions& options, storage::Premises& premises) {
  return LiveWorld{std::make_unique<LiveWorld::Parts>(game, options, &premises)};
}

bool LiveAccess::is_saving(LiveWorld& live) { return live.parts_->is_saving(); }
const WorldInput& LiveAccess::submit_durably(LiveWorld& live, Bytes input) {
  return live.parts_->submit_durably(std::move(input));
}
std::size_t LiveAccess::unstored_inputs(LiveWorld& live) { return live.parts_->unstored_inputs(); }
void LiveAccess::wait_for_inputs(LiveWorld& live) { live.parts_->wait_for_inputs(); }
std::span<const WorldInput> LiveAccess::pending_inputs(const LiveWorld& live) { return live.parts_->pending; }
std::vector<ServiceGauge> LiveAccess::service_gauges(const LiveWorld& live) {
  return live.parts_->service_gauges();
}

LiveWorld::LiveWorld(LiveWorld&&) noexcept = default;
LiveWorld& LiveWorld::operator=(LiveWorld&&) noexcept = default;
LiveWorld::~LiveWorld() = default;

const World& LiveWorld::world() const { return *parts_->world; }
bool LiveWorld::resumed() const { return parts_->resumed; }

void LiveWorld::step(std::uint64_t ticks) {
  for (; ticks > 0; --ticks) {
    parts_->step();
    if (world().ended()) return;
  }
}

EntityId LiveWorld::submit(const WorldInput& input) { return parts_->world->submit(input); }

World::Subscription LiveWorld::subscribe(const FrameOptions& options, World::Subscriber subscriber) {
  return parts_->world->subscribe(options, std::move(subscriber));
}

void LiveWorld::unsubscribe(World::Subscription subscription) { parts_->world->unsubscribe(subscription); }
std::uint64_t LiveWorld::durable_tick() const { return parts_->durable_tick(); }
void LiveWorld::snapshot() { parts_->snapshot(); }
void LiveWorld::flush() { parts_->flush(); }
void LiveWorld::wait_for_services() { parts_->wait_for_services(); }
void LiveWorld::close() { parts_->close(); }

}  // namespace shardless
