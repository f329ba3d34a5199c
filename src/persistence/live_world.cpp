#include "base/system/activity.hpp"
#include "persistence/journal/playback.hpp"
#include "persistence/recovery.hpp"
#include "persistence/services/services.hpp"
#include "persistence/snapshot/snapshot.hpp"
#include "world/query/world_query.hpp"

#include <fmt/format.h>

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

class LiveWorld::Parts final : private persistence::InputSource {
 public:
  Parts(const Game& game, const LiveOptions& chosen, persistence::WorldBackend* given,
        persistence::GatewayLink* gateways)
      : options_(checked(chosen)) {
    persistence::WorldBackend& backend = given != nullptr ? *given : own_backend_;
    persistence::check_migrations(Plan{game.definition()});
    if (!options_.record.file.empty()) recorder_.emplace(game, options_.record);
    pipeline_ = {&backend, gateways, recorder_ ? &*recorder_ : nullptr};
    std::optional<persistence::Recovered> recovered;
    storage_ = backend.open(options_.keep);
    if (storage_) {
      persistence::naming_file(
          storage_->name(), [&] { recovered = persistence::recover(game, *storage_, options_, pipeline_); });
    }
    resumed = recovered.has_value();
    world.emplace(resumed ? std::move(recovered->world) : backend.start(game, options_.run));
    if (gateways != nullptr && !resumed) gateways->attach(*world);
    if (recorder_ && !resumed) recorder_->start(*world);
    call_keys_ = resumed ? recovered->start.call_keys : persistence::CallKeys::draw(0);
    if (storage_) {
      const KeepOptions& keep = options_.keep;
      const auto start =
          resumed ? recovered->start
                  : persistence::Checkpointer::Start{persistence::build_of(game, keep.build, keep.flags),
                                                     persistence::settings_of(game, keep.flags), call_keys_};
      pipeline_.checkpointer =
          &checkpointer_.emplace(*storage_, backend, *world, options_.keep, start, pipeline_.recorder);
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
    pipeline_.run_tick(*world, *this);
    std::erase_if(pending, [&](const WorldInput& input) { return input.tick <= world->tick(); });
    if (services_ && services_->take_new_calls() && checkpointer_) checkpointer_->journal().hurry();
    if (services_) services_->release(durable_tick());
    stopped_ = false;
  }

  const WorldInput& submit_durably(Bytes bytes) {
    WorldInput input{.tick = pending.empty() ? world->tick() + 1 : pending.back().tick,
                     .bytes = std::move(bytes)};
    world->submit(input);
    if (checkpointer_) checkpointer_->writing([&] { checkpointer_->journal().add_pending(input); });
    return pending.emplace_back(std::move(input));
  }

  std::size_t unstored_inputs() { return checkpointer_ ? checkpointer_->journal().unwritten_pending() : 0; }

  void wait_for_inputs() {
    if (checkpointer_) checkpointer_->writing([&] { checkpointer_->journal().wait_for_pending(); });
  }

  std::uint64_t durable_tick() {
    return checkpointer_ ? checkpointer_->journal().durable_tick() : closed_at_.value_or(world->tick());
  }

  bool is_saving() { return checkpointer_ && checkpointer_->is_saving(); }

  std::vector<ServiceGauge> service_gauges() const {
    return services_ ? services_->gauges() : std::vector<ServiceGauge>{};
  }

  void snapshot() {
    // The journal would lack the snapshot's own tick.
    if (checkpointer_ && stopped_)
      throw UsageError("the world cannot be saved, because its last tick did not finish");
    if (checkpointer_) checkpointer_->writing([&] { checkpointer_->snapshot(); });
  }

  void flush() {
    if (checkpointer_) checkpointer_->writing([&] { checkpointer_->flush(); });
    if (recorder_) recorder_->sync();
  }

  void wait_for_services() {
    if (!services_) return;
    if (checkpointer_) checkpointer_->writing([&] { checkpointer_->journal().wait_for(world->tick()); });
    services_->release(durable_tick());
    services_->wait();
  }

  void close() {
    if (services_ && !checkpointer_) services_->finish();
    if (services_) services_->stop();
    if (!std::exchange(stopped_, true) && checkpointer_)
      checkpointer_->writing([&] { checkpointer_->snapshot(); });
    flush();
    if (const auto warning = recorder_ && !closed_at_ ? recorder_->warning() : std::nullopt)
      options_.warn(*warning);
    closed_at_ = durable_tick();
    pipeline_.checkpointer = nullptr;
    checkpointer_.reset();
    storage_.reset();
    const TimedActivity activity{Activity::Kind::services};
    services_.reset();
  }

 private:
  persistence::TickRecord take_inputs(World& stepped) override {
    if (services_) {
      services_->release(durable_tick());
      services_->submit_finished();
    }
    persistence::TickRecord record;
    if (!checkpointer_ && pipeline_.gateways == nullptr) return record;
    std::ranges::copy(queued_inputs(stepped), std::back_inserter(record.inputs));
    if (pipeline_.gateways != nullptr) {
      const TimedActivity activity{Activity::Kind::gateway};
      record.gateways = pipeline_.gateways->take_inputs(stepped, durable_tick());
    }
    return record;
  }

  LiveOptions options_;
  persistence::WorldBackend own_backend_;
  std::optional<persistence::Recorder> recorder_;
  std::unique_ptr<persistence::Storage> storage_;

 public:
  std::optional<World> world;
  bool resumed = false;
  std::vector<WorldInput> pending;

 private:
  persistence::CallKeys call_keys_;
  persistence::Pipeline pipeline_;
  std::optional<persistence::Checkpointer> checkpointer_;
  std::optional<persistence::Services> services_;
  bool stopped_ = false;
  std::optional<std::uint64_t> closed_at_;
};

LiveWorld::LiveWorld(const Game& game, const LiveOptions& options)
    : parts_(std::make_unique<Parts>(game, options, nullptr, nullptr)) {}
LiveWorld::LiveWorld(std::unique_ptr<Parts> parts) : parts_(std::move(parts)) {}

LiveWorld LiveWorldAccess::open(const Game& game, const LiveOptions& options,
                                persistence::WorldBackend* backend, persistence::GatewayLink* gateways) {
  return LiveWorld{std::make_unique<LiveWorld::Parts>(game, options, backend, gateways)};
}

bool LiveWorldAccess::is_saving(LiveWorld& live) { return live.parts_->is_saving(); }
WorldInput LiveWorldAccess::submit_durably(LiveWorld& live, Bytes input) {
  return live.parts_->submit_durably(std::move(input));
}
std::size_t LiveWorldAccess::unstored_inputs(LiveWorld& live) { return live.parts_->unstored_inputs(); }
void LiveWorldAccess::wait_for_inputs(LiveWorld& live) { live.parts_->wait_for_inputs(); }
std::span<const WorldInput> LiveWorldAccess::pending_inputs(const LiveWorld& live) {
  return live.parts_->pending;
}
std::vector<ServiceGauge> LiveWorldAccess::service_gauges(const LiveWorld& live) {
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
