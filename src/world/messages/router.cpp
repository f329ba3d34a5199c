#include "world/messages/router.hpp"

#include "space/area.hpp"

namespace shardless {
namespace {

class Router {
 public:
  /// How much of a message's way is this worker's to see to.
  enum class Scope : std::uint8_t { own_cells, all };

  /// `origin` has served its own subscribers already.
  Router(WorkerState& worker, Scope scope, WorkerIndex origin)
      : worker_(worker), plan_(worker.environment.plan), scope_(scope), origin_(origin) {}

  /// `sent_home` is empty, or tells for each message whether a home has taken it over.
  void route(const MessageBuffer& buffer, const std::vector<bool>& sent_home = {}) {
    // Each lookup misses the cache, so several are kept under way.
    constexpr std::uint32_t ahead = 8;
    channel_ = buffer.channel();
    const ChannelPlan& channel = plan_.channels[channel_];
    for (std::uint32_t index = 0; index < buffer.size(); ++index) {
      if (index + (4 * ahead) < buffer.size()) __builtin_prefetch(buffer[index + (4 * ahead)].envelope);
      if (index + ahead < buffer.size())
        worker_.messaging.directory.prefetch({buffer[index + ahead].envelope->target});
      message_ = buffer[index];
      const RouteTarget destination = route_target_of(channel, *message_.envelope);
      const bool taken_over = !sent_home.empty() && sent_home[index];
      if (destination.route == Route::entity) {
        if (!taken_over) to_entity({destination.target});
      } else if (destination.is_subscribed_to()) {
        to_subscribers(destination, taken_over);
      } else if (destination.is_area()) {
        to_area();
      } else if (destination.route == Route::nearest_cell) {
        to_nearest_cell();
      } else if (destination.route == Route::service) {
        worker_.self == background_host ? worker_.messaging.calls.offer(channel_, message_)
                                        : forward(background_host);
      } else if (destination.route == Route::background) {
        to_placeless(background_host);
      }
    }
  }

 private:
  void put(OwnedCell& cell) {
    constexpr std::size_t ahead = 8;
    std::vector<MessageRef>& messages = cell.data.mail[channel_].messages;
    // The processor cannot follow as many lists as there are cells.
    if (messages.size() + ahead < messages.capacity())
      __builtin_prefetch(messages.data() + messages.size() + ahead, 1);
    messages.emplace_back() = message_;
  }

  void forward(WorkerIndex to) {
    if (scope_ == Scope::all)
      encode_message(worker_.round.batch_for(to, RecordKind::messages), plan_.channels, channel_, message_);
  }

  void to_placeless(WorkerIndex worker) {
    worker == worker_.self ? put(worker_.placeless()) : forward(worker);
  }

  void to_entity(EntityId entity) {
    if (OwnedCell* cell = worker_.messaging.directory.owned_cell_of(entity)) return put(*cell);
    const auto elsewhere =
        scope_ == Scope::all ? worker_.messaging.directory.worker_of(entity) : std::nullopt;
    // If it is nowhere, the cell without space will find that nobody claims the message.
    to_placeless(elsewhere.value_or(worker_.self));
  }

  void to_subscribers(const RouteTarget& destination, bool taken_over) {
    for (OwnedCell* cell : worker_.messaging.topics.owned_cells_of(worker_, destination.key())) put(*cell);
    if (plan_.may_reach_cells(plan_.channels[channel_], destination.route)) {
      // A cell says what it subscribes to only when it runs, so any worker may have one that does.
      worker_.environment.cell_topics[destination.target].emplace_back(channel_, message_);
      for (WorkerIndex worker = 0; worker < worker_.layout.workers(); ++worker) {
        if (worker != worker_.self) forward(worker);
      }
    } else if (!taken_over) {
      for (const WorkerIndex worker : worker_.messaging.topics.workers_of(destination.key())) {
        if (worker != worker_.self && worker != origin_) forward(worker);
      }
    }
  }

  void to_cells() {
    workers_.clear();
    for (const CellTree::Node* cell : cells_) {
      const WorkerIndex owner = worker_.layout.owner(cell->key);
      if (owner == worker_.self) {
        put(worker_.owned_cell_of(*cell));
      } else if (std::ranges::find(workers_, owner) == workers_.end()) {
        forward(workers_.emplace_back(owner));
      }
    }
  }

  void to_area() {
    // An attached entity can be this far outside its cell.
    Area area = *message_.area;
    area.radius += plan_.world.attachment_reach;
    const int dimensions = plan_.domain.dimensions();
    const Box reached = box_around(area);
    const SpaceGroup group = group_of({message_.envelope->target});
    if (last_cell_ != nullptr && last_cell_->key().holds(group) &&
        contains(last_bounds_, reached, worker_.layout.partition().axes()))
      return put(*last_cell_);
    const bool is_ray = message_.envelope->route == Route::ray;
    cells_.clear();
    for (const DVec3& image : plan_.domain.images()) {
      const bool is_first = image == DVec3{0};
      if (!is_first && !overlap(reached, shifted(plan_.domain.bounds(), image), dimensions)) continue;
      worker_.layout.tree().each_overlapping(
          group, shifted(reached, -image), [&](const CellTree::Node& cell) {
            if (is_ray &&
                !clip(area, shifted(worker_.layout.partition().territory(cell.key), image), dimensions))
              return;
            if (is_first || std::ranges::find(cells_, &cell) == cells_.end()) cells_.push_back(&cell);
          });
    }
    to_cells();
    if (cells_.size() != 1 || !workers_.empty()) return;
    last_cell_ = &worker_.owned_cell_of(*cells_.front());
    last_bounds_ = worker_.layout.partition().bounds(cells_.front()->key);
  }

  void to_nearest_cell() {
    cells_.assign(
        1, &worker_.layout.tree().nearest({message_.area->from, group_of({message_.envelope->target})}));
    to_cells();
  }

  WorkerState& worker_;
  const Plan& plan_;
  Scope scope_;
  WorkerIndex origin_;
  ChannelIndex channel_ = 0;
  MessageRef message_{};
  std::vector<const CellTree::Node*> cells_;
  std::vector<WorkerIndex> workers_;
  /// Messages come cell by cell, and most areas lie wholly in the cell that sent them.
  OwnedCell* last_cell_ = nullptr;
  Box last_bounds_;
};

}  // namespace

void send_messages(WorkerState& worker, const RoutedMessages& routed) {
  Router own{worker, Router::Scope::all, worker.self};
  for (std::size_t buffer = 0; buffer < routed.messages.buffers().size(); ++buffer) {
    if (buffer < routed.sent_home.size()) {
      own.route(routed.messages.buffers()[buffer], routed.sent_home[buffer]);
    } else {
      own.route(routed.messages.buffers()[buffer]);
    }
  }
  for (const auto& [origin, messages] : routed.relayed) {
    Router relay{worker, Router::Scope::all, origin};
    for (const MessageBuffer& buffer : messages.buffers()) relay.route(buffer);
  }
}

void receive_messages(WorkerState& worker, RoutedMessages& routed) {
  worker.round.each_record(RecordKind::messages, [&](ByteReader& in, WorkerIndex) {
    routed.received.add_decoded(worker.environment.plan.channels, in);
  });
  route_locally(worker, routed.received);
  worker.messaging.calls.admit(worker.environment.plan);
}

void route_locally(WorkerState& worker, const MessageBuffers& messages) {
  Router router{worker, Router::Scope::own_cells, worker.self};
  for (const MessageBuffer& buffer : messages.buffers()) router.route(buffer);
}

}  // namespace shardless
