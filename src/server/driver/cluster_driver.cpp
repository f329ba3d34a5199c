#include "server/driver/cluster_driver.hpp"

#include "base/system/activity.hpp"

namespace shardless::server {

void ClusterDriver::tick() {
  const TimedActivity activity{Activity::Kind::cluster};
  live().step();
  coordinator_->after_tick(live());
}

cluster::Directive ClusterDriver::directive() {
  return world().ended() ? cluster::Directive::stop : coordinator_->directive();
}

void ClusterDriver::expose(inspector::InspectedWorld& inspected) {
  inspected.live = &live();
  inspected.gateways = [this] { return coordinator_->gateways(); };
}

void ClusterDriver::restore_controls(inspector::InspectorState& state) {
  state.paused = coordinator_->paused().value_or(state.paused);
  state.steps_left = std::max(coordinator_->step_goal(), world().tick()) - world().tick();
}

void ClusterDriver::update_controls(inspector::InspectorState& state) {
  coordinator_->announce_step_goal(state.steps_left != 0 ? world().tick() + state.steps_left : 0);
  coordinator_->announce_pause(state.paused);
}

}  // namespace shardless::server
