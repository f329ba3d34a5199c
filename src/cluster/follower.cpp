#include "cluster/follower.hpp"

#include "cluster/orders.hpp"
#include "ecs/job_thread.hpp"
#include "storage/history.hpp"
#include "storage/snapshot.hpp"
#include "world/peers.hpp"

namespace shardless::cluster {
namespace {

class Follower {
 public:
  Follower(const Game& game, WireLink& link, const Seat& seat, const RunOptions& own,
           storage::Storage* shared, Companion* companion)
      : plan_(std::make_shared<const Plan>(game.definition())),
        link_(link),
        seat_(seat),
        own_(own),
        shared_(shared),
        companion_(companion),
        writer_(*seat.clock) {}

  void obey(Order order, const Bytes& details) {
    if (order == Order::restore) {
      link_.collect(encode(read(decode<RestoreOrder>(details))));
    } else if (order == Order::start) {
      const RunOptions options = decode<StartOrder>(details).with(own_);
      world_ = read_ ? WorldAccess::restore(*std::exchange(read_, std::nullopt), options, seat_)
                     : WorldAccess::start(plan_, options, seat_);
      if (companion_ != nullptr) companion_->on_world(*world_);
    } else if (!world_) {
      throw InputError("damaged data: an order came before the start");
    } else if (order == Order::gateways && companion_ != nullptr) {
      companion_->obey(details);
    } else if (order == Order::save) {
      writer_.start(
          [this, capture = std::make_shared<Capture>(WorldAccess::capture(*world_))] { write(*capture); });
    } else {
      shardless::obey(*world_, order, details);
    }
  }

 private:
  /// Returns what is wrong with the snapshot, if anything.
  std::string read(const RestoreOrder& order) {
    const storage::Snapshot snapshot{order.snapshot, order.manifest};
    if (shared_ == nullptr) {
      read_.emplace(plan_);
      read_->seed = snapshot.manifest.seed;
      read_->tick = snapshot.manifest.tick;
      return {};
    }
    try {
      read_ =
          storage::read_snapshot(plan_, snapshot.manifest,
                                 [&](std::uint64_t index) { return read_block(*shared_, snapshot, index); },
                                 {order.allow_changed_assets}, {link_.self(), link_.workers()});
      return {};
    } catch (const InputError& error) {
      return error.what();
    }
  }

  void write(const Capture& capture) {
    const auto tell = [&](const PartMessage& message) {
      link_.wire().send(0, snapshot_lane, encode(message));
    };
    try {
      const auto id = decode<storage::SnapshotId>(link_.wire().receive(snapshot_lane).bytes);
      const auto put = [&](std::uint64_t key, Bytes block) {
        shared_ != nullptr ? shared_->put_block(id, key, block) : tell({.block = {{key, std::move(block)}}});
      };
      tell({.manifest = storage::write_snapshot(capture, {}, put, link_.self())});
    } catch (const Interrupted&) {  // NOLINT(bugprone-empty-catch): nobody waits for it any more
    } catch (const std::exception& error) {
      tell({.problem = error.what()});
    }
  }

  std::shared_ptr<const Plan> plan_;
  WireLink& link_;
  const Seat& seat_;
  const RunOptions& own_;
  storage::Storage* shared_;
  Companion* companion_;
  std::optional<Capture> read_;
  std::optional<World> world_;
  JobThread writer_;
};

}  // namespace

void follow(const Game& game, WireLink& link, const Seat& seat, const RunOptions& own,
            storage::Storage* shared, Companion* companion) {
  Follower follower{game, link, seat, own, shared, companion};
  try {
    while (true) {
      const auto [order, details] = link.next_order();
      follower.obey(order, details);
    }
  } catch (const Interrupted&) {
    return;
  }
}

}  // namespace shardless::cluster
