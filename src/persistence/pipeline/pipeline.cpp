#include "persistence/pipeline/pipeline.hpp"

#include "base/system/activity.hpp"
#include "persistence/checkpointer.hpp"
#include "persistence/recording/recorder.hpp"
#include "world/query/capture.hpp"

namespace shardless::persistence {
namespace {

void submit_gateway_inputs(World& world, const TickRecord& record) {
  if (record.gateways.empty()) return;
  const TimedActivity activity{Activity::Kind::gateway};
  for (const GatewayRecord& gateway : record.gateways) WorldAccess::lend_inputs(world, gateway.inputs);
}

}  // namespace

void Pipeline::run_tick(World& world, InputSource& source) const {
  // 1. Inputs
  TickRecord record = source.take_inputs(world);
  submit_gateway_inputs(world, record);

  // 2. Step
  if (checkpointer != nullptr) checkpointer->begin_tick();
  if (backend != nullptr) backend->before_tick(world.tick() + 1);
  world.step();
  source.verify(world);

  // 3. Publish
  if (gateways != nullptr) {
    const TimedActivity activity{Activity::Kind::gateway};
    gateways->publish(world, record);
  }
  if (recorder != nullptr) {
    const TimedActivity activity{Activity::Kind::recording};
    recorder->record(world);
  }

  // 4. Journal
  if (checkpointer != nullptr) checkpointer->end_tick(std::move(record));
}

}  // namespace shardless::persistence
