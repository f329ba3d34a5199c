#include "persistence/checkpointer.hpp"

#include "base/system/activity.hpp"
#include "cell/faults/tick_failure.hpp"
#include "persistence/jetstream/jetstream_world.hpp"
#include "persistence/recording/recorder.hpp"
#include "world/query/world_query.hpp"

#include <fmt/format.h>

namespace shardless::persistence {

Checkpointer::Checkpointer(Storage& storage, WorldBackend& backend, const World& world, KeepOptions options,
                           const Start& start, Recorder* recorder)
    : storage_(&storage),
      backend_(&backend),
      world_(&world),
      clock_(&clock_of(world)),
      options_(std::move(options)),
      start_(start),
      recorder_(recorder),
      journal_(storage, *clock_, {.build = start.build, .resumed_before = start.resumed_before}, world.tick(),
               start.pending_until),
      snapshot_tick_(start.snapshot_tick),
      seconds_since_(start.recovery_seconds),
      layer_seconds_seen_(layer_seconds()) {
  if (snapshot_tick_) return;
  // A journal is of no use without a snapshot that this build can read.
  snapshot();
  wait_for_snapshot();
}

/// A replay has no idle time for layers to run in.
double Checkpointer::layer_seconds() const { return layer_seconds_of(*world_); }

void Checkpointer::end_tick(TickRecord record) {
  const double seconds = in_seconds(clock_->now() - tick_began_at_);
  writing([&] {
    const std::uint64_t tick = world_->tick();
    const bool hashes = options_.hash_every != 0 && tick % options_.hash_every == 0;
    journal_.add(tick, std::move(record), had_faults(*world_),
                 hashes ? std::optional{world_->state_hash()} : std::nullopt);
    snapshot_if_due(seconds);
  });
}

void Checkpointer::writing(FunctionRef<void()> action) {
  const TimedActivity activity{Activity::Kind::storage};
  try {
    action();
  } catch (const Interrupted&) {
    throw;
  } catch (const Fenced&) {
    throw;
  } catch (const TickFailure&) {
    // A snapshot waits for the layers, and so finds what they have thrown.
    throw;
  } catch (const Error& error) {
    throw Error(fmt::format("{}; {} holds the world up to tick {}", error.what(), storage_->name(),
                            journal_.durable_tick()));
  }
}

void Checkpointer::snapshot_if_due(double seconds) {
  seconds_since_ += seconds + layer_seconds() - layer_seconds_seen_;
  layer_seconds_seen_ = layer_seconds();

  const double budget = options_.recovery_seconds;
  const bool must_finish = seconds_before_ + seconds_since_ + seconds > budget;
  if (!writer_.busy() || must_finish) wait_for_snapshot();
  // An idle world would otherwise go for hours on a journal that only this build can read.
  constexpr std::chrono::minutes longest_gap{10};
  const bool is_due =
      seconds_since_ + seconds >= budget / 2 || clock_->now() - snapshot_began_at_ > longest_gap;
  if (!is_due || writer_.busy()) return;
  // A snapshot waits for layers, so a tick at which none is running is worth waiting a while for.
  if (seconds_since_ + seconds > 0.75 * budget || !is_any_layer_running(*world_)) snapshot();
}

void Checkpointer::wait_for_snapshot() {
  writer_.wait();
  seconds_before_ = 0;
  if (failure_) std::rethrow_exception(failure_);
  pruner_.raise_failure();
}

void Checkpointer::snapshot() {
  if (snapshot_tick_ == world_->tick()) return;
  wait_for_snapshot();
  const auto capture = std::make_shared<Capture>(backend_->capture(*world_));
  snapshot_tick_ = capture->tick;
  snapshot_began_at_ = clock_->now();
  seconds_before_ = std::exchange(seconds_since_, 0);
  // Asked for here, so that a frame ends with this tick and a resume need not rewrite one.
  const auto wait_for_recording = recorder_ != nullptr ? recorder_->request_sync() : nullptr;
  writer_.start([this, capture, wait_for_recording] {
    try {
      const SnapshotId id = storage_->begin_snapshot();
      Manifest manifest = backend_->write(*capture, start_.build, *storage_, id);
      manifest.settings = start_.settings;
      manifest.call_keys = start_.call_keys;
      manifest.resumed_before = start_.resumed_before;
      // Freeing it here keeps that off the world's thread.
      capture->shares.clear();
      journal_.wait_for(manifest.tick);
      if (wait_for_recording) wait_for_recording();
      storage_->complete_snapshot({id, seal_manifest(manifest)});
      pruner_.request();
    } catch (...) {
      failure_ = std::current_exception();
    }
  });
}

void Checkpointer::flush() {
  journal_.wait_for(world_->tick());
  wait_for_snapshot();
  pruner_.wait();
}

}  // namespace shardless::persistence
