#include "world/tick/layer_runner.hpp"

#include "world/tick/shared_failure.hpp"

namespace shardless {

void LayerRunner::start(std::uint64_t tick, Workers base, std::size_t layer) {
  inputs_.clear();
  for (std::size_t index = 0; index < base.size(); ++index) {
    inputs_.push_back(base[index]->take_input(layer));
    Environment& environment = worker_group_.workers()[index]->state().environment;
    environment.globals.publish_like(base[index]->state().environment.globals);
    environment.timers = base[index]->state().environment.timers;
  }
  thread_.start([this, tick] {
    const Instant began = clock_->now();
    try {
      run(tick);
      run_seconds_ = in_seconds(clock_->now() - began);
    } catch (const Interrupted&) {
      interrupted_ = true;
    } catch (...) {
      failure_ = std::current_exception();
    }
  });
}

void LayerRunner::run(std::uint64_t tick) {
  worker_group_.each(
      [&](Worker& worker, std::size_t index) { worker.load(tick, std::move(inputs_[index])); });
  if (std::exchange(laid_out_, true)) {
    worker_group_.each([](Worker& worker, std::size_t) { worker.spread(true); });
    worker_group_.finish_exchange();
  } else {
    worker_group_.lay_out();
  }
  outputs_.resize(inputs_.size());
  worker_group_.each([&](Worker& worker, std::size_t index) {
    outputs_[index] = worker.run_layer();
    worker.state().failures = outputs_[index].failures;
  });
  if (WorkerState* own_worker = worker_group_.cluster_worker()) share_failure(*own_worker);
  worker_group_.raise_failures(tick);
}

std::span<const LayerOutput> LayerRunner::pending() {
  thread_.wait();
  return outputs_;
}

void LayerRunner::raise_failure() const {
  raise_interruption();
  if (failure_) std::rethrow_exception(failure_);
}

void LayerRunner::raise_interruption() const {
  if (interrupted_) throw Interrupted{};
}

void LayerRunner::restore(LayerOutput output) { outputs_.emplace_back(std::move(output)); }

Workers LayerRunner::workers() {
  thread_.wait();
  return worker_group_.workers();
}

double LayerRunner::hand_output_to(Workers base) {
  const Instant began = clock_->now();
  const bool waited = thread_.wait();
  const double wait = in_seconds(clock_->now() - began);
  raise_failure();
  total_seconds_ += std::exchange(run_seconds_, 0);
  last_run_ = {};
  for (const auto& worker : worker_group_.workers()) {
    for (const auto& cell : worker->state().spatial_cells()) last_run_.cells.push_back(CellGauge::of(*cell));
    last_run_.timings.add(worker->state().timings);
  }
  outputs_.resize(base.size());
  for (std::size_t index = 0; index < base.size(); ++index)
    base[index]->exchange().add_layer_output(outputs_[index]);
  outputs_.clear();
  return waited ? wait : 0;
}

}  // namespace shardless
