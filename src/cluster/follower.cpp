#include "cluster/follower.hpp"

#include "base/system/activity.hpp"
#include "cluster/orders.hpp"
#include "ecs/job_thread.hpp"
#include "persistence/snapshot/snapshot.hpp"
#include "persistence/storage/history.hpp"
#include "world/query/capture.hpp"

namespace shardless::cluster {
namespace {

class Follower {
 public:
  Follower(const Game& game, WireLink& link, const Placement& placement, const RunOptions& own,
           persistence::Storage* shared_storage, RemoteGatewayLink* gateway_link, std::uint64_t& begun_tick)
      : plan_(std::make_shared<const Plan>(game.definition())),
        link_(link),
        placement_(placement),
        own_(own),
        shared_storage_(shared_storage),
        gateway_link_(gateway_link),
        begun_tick_(&begun_tick),
        writer_(*placement.clock) {}

  void execute(Order order, const Bytes& details) {
    if (order == Order::restore) {
      link_.collect(encode(read(decode<RestoreOrder>(details))));
    } else if (order == Order::start) {
      const RunOptions options = decode<StartOrder>(details).with(own_);
      world_ = restored_ ? WorldAccess::restore(*std::exchange(restored_, std::nullopt), options, placement_)
                         : WorldAccess::start(plan_, options, placement_);
      if (gateway_link_ != nullptr) gateway_link_->attach(*world_);
    } else if (!world_) {
      throw InputError("damaged data: an order came before the start");
    } else if (order == Order::gateways && gateway_link_ != nullptr) {
      gateway_link_->apply(details);
    } else if (order == Order::step) {
      *begun_tick_ = world_->tick() + 1;
      WorldAccess::execute(*world_, order, details);
      const TimedActivity activity{Activity::Kind::gateway};
      if (gateway_link_ != nullptr) gateway_link_->publish(*world_, {});
    } else if (order == Order::save) {
      writer_.start(
          [this, capture = std::make_shared<Capture>(WorldAccess::capture(*world_))] { write(*capture); });
    } else {
      WorldAccess::execute(*world_, order, details);
    }
  }

 private:
  /// Returns what is wrong with the snapshot, if anything.
  std::string read(const RestoreOrder& order) {
    const persistence::Snapshot snapshot{order.snapshot, order.manifest};
    if (shared_storage_ == nullptr) {
      restored_.emplace(plan_);
      restored_->seed = snapshot.manifest.seed;
      restored_->tick = snapshot.manifest.tick;
      return {};
    }
    try {
      restored_ = persistence::read_snapshot(
          plan_, snapshot.manifest,
          [&](std::uint64_t index) { return read_block(*shared_storage_, snapshot, index); },
          {order.allow_changed_assets}, {link_.self(), link_.workers()});
      return {};
    } catch (const InputError& error) {
      return error.what();
    }
  }

  void write(const Capture& capture) {
    const auto send_part = [&](const PartMessage& message) {
      link_.wire().send(0, snapshot_lane, encode(message));
    };
    try {
      const auto id = decode<persistence::SnapshotId>(link_.wire().receive(snapshot_lane).bytes);
      const auto put = [&](std::uint64_t key, Bytes block) {
        shared_storage_ != nullptr ? shared_storage_->put_block(id, key, block)
                                   : send_part({.block = {{key, std::move(block)}}});
      };
      send_part({.manifest = persistence::write_snapshot(capture, {}, put, link_.self())});
    } catch (const Interrupted&) {  // NOLINT(bugprone-empty-catch): nobody waits for it any more
    } catch (const std::exception& error) {
      send_part({.problem = error.what()});
    }
  }

  std::shared_ptr<const Plan> plan_;
  WireLink& link_;
  const Placement& placement_;
  const RunOptions& own_;
  persistence::Storage* shared_storage_;
  RemoteGatewayLink* gateway_link_;
  std::uint64_t* begun_tick_;
  std::optional<Capture> restored_;
  std::optional<World> world_;
  JobThread writer_;
};

}  // namespace

void follow(const Game& game, WireLink& link, const Placement& placement, const RunOptions& own,
            persistence::Storage* shared_storage, RemoteGatewayLink* gateway_link,
            std::uint64_t& begun_tick) {
  Follower follower{game, link, placement, own, shared_storage, gateway_link, begun_tick};
  try {
    while (true) {
      const auto [order, details] = link.next_order();
      follower.execute(order, details);
    }
  } catch (const Interrupted&) {
    return;
  }
}

}  // namespace shardless::cluster
