#include "world/router.hpp"

#include "space/area.hpp"

namespace shardless {
namespace {

class Router {
 public:
  /// How much of a letter's way is this worker's to see to.
  enum class Duty : std::uint8_t { own_cells, all };

  /// `origin` has served its own subscribers already.
  Router(WorkerState& worker, Duty duty, WorkerIndex origin)
      : worker_(worker), plan_(worker.environment.plan), duty_(duty), origin_(origin) {}

  /// `sent_home` is empty, or tells for each letter whether a home has taken it over.
  void route(const Parcel& parcel, const std::vector<bool>& sent_home = {}) {
    // Each lookup misses the cache, so several are kept under way.
    constexpr std::uint32_t ahead = 8;
    channel_ = parcel.channel();
    const ChannelPlan& channel = plan_.channels[channel_];
    for (std::uint32_t index = 0; index < parcel.size(); ++index) {
      if (index + (4 * ahead) < parcel.size()) __builtin_prefetch(parcel[index + (4 * ahead)].envelope);
      if (index + ahead < parcel.size())
        worker_.post.directory.prefetch({parcel[index + ahead].envelope->target});
      letter_ = parcel[index];
      const Heading heading = heading_of(channel, *letter_.envelope);
      const bool taken_over = !sent_home.empty() && sent_home[index];
      if (heading.route == Route::entity) {
        if (!taken_over) to_entity({heading.target});
      } else if (heading.is_subscribed_to()) {
        to_subscribers(heading, taken_over);
      } else if (heading.is_area()) {
        to_area();
      } else if (heading.route == Route::nearest_cell) {
        to_nearest_cell();
      } else if (heading.route == Route::service) {
        worker_.self == background_host ? worker_.post.calls.offer(channel_, letter_)
                                        : forward(background_host);
      } else if (heading.route == Route::background) {
        to_placeless(background_host);
      }
    }
  }

 private:
  void put(Site& site) {
    constexpr std::size_t ahead = 8;
    std::vector<Letter>& letters = site.data.mail[channel_].letters;
    // The processor cannot follow as many lists as there are cells.
    if (letters.size() + ahead < letters.capacity())
      __builtin_prefetch(letters.data() + letters.size() + ahead, 1);
    letters.emplace_back() = letter_;
  }

  void forward(WorkerIndex to) {
    if (duty_ == Duty::all)
      encode_letter(worker_.round.batch_for(to, Section::letters), plan_.channels, channel_, letter_);
  }

  void to_placeless(WorkerIndex worker) {
    worker == worker_.self ? put(worker_.placeless()) : forward(worker);
  }

  void to_entity(EntityId entity) {
    if (Site* site = worker_.post.directory.site_of(entity)) return put(*site);
    const auto elsewhere = duty_ == Duty::all ? worker_.post.directory.worker_of(entity) : std::nullopt;
    // If it is nowhere, the cell without space will find that nobody claims the letter.
    to_placeless(elsewhere.value_or(worker_.self));
  }

  void to_subscribers(const Heading& heading, bool taken_over) {
    for (Site* site : worker_.post.interests.sites_of(worker_, heading.key())) put(*site);
    if (plan_.may_reach_cells(plan_.channels[channel_], heading.route)) {
      // A cell says what it subscribes to only when it runs, so any worker may have one that does.
      worker_.environment.cell_topics[heading.target].emplace_back(channel_, letter_);
      for (WorkerIndex worker = 0; worker < worker_.layout.workers(); ++worker) {
        if (worker != worker_.self) forward(worker);
      }
    } else if (!taken_over) {
      for (const WorkerIndex worker : worker_.post.interests.workers_of(heading.key())) {
        if (worker != worker_.self && worker != origin_) forward(worker);
      }
    }
  }

  void to_cells() {
    workers_.clear();
    for (const CellTree::Node* cell : cells_) {
      const WorkerIndex owner = worker_.layout.owner(cell->key);
      if (owner == worker_.self) {
        put(worker_.site_of(*cell));
      } else if (std::ranges::find(workers_, owner) == workers_.end()) {
        forward(workers_.emplace_back(owner));
      }
    }
  }

  void to_area() {
    // An attached entity can be this far outside its cell.
    Area area = *letter_.area;
    area.radius += plan_.world.attachment_reach;
    const int dimensions = plan_.domain.dimensions();
    const Box reached = box_around(area);
    if (last_site_ != nullptr && contains(last_bounds_, reached, worker_.layout.partition().axes()))
      return put(*last_site_);
    const bool is_ray = letter_.envelope->route == Route::ray;
    cells_.clear();
    for (const DVec3& image : plan_.domain.images()) {
      const bool is_first = image == DVec3{0};
      if (!is_first && !overlap(reached, shifted(plan_.domain.bounds(), image), dimensions)) continue;
      worker_.layout.tree().each_overlapping(shifted(reached, -image), [&](const CellTree::Node& cell) {
        if (is_ray && !clip(area, shifted(worker_.layout.partition().territory(cell.key), image), dimensions))
          return;
        if (is_first || std::ranges::find(cells_, &cell) == cells_.end()) cells_.push_back(&cell);
      });
    }
    to_cells();
    if (cells_.size() != 1 || !workers_.empty()) return;
    last_site_ = &worker_.site_of(*cells_.front());
    last_bounds_ = worker_.layout.partition().bounds(cells_.front()->key);
  }

  void to_nearest_cell() {
    cells_.assign(1, &worker_.layout.tree().nearest(letter_.area->from));
    to_cells();
  }

  WorkerState& worker_;
  const Plan& plan_;
  Duty duty_;
  WorkerIndex origin_;
  ChannelIndex channel_ = 0;
  Letter letter_{};
  std::vector<const CellTree::Node*> cells_;
  std::vector<WorkerIndex> workers_;
  /// Letters come cell by cell, and most areas lie wholly in the cell that sent them.
  Site* last_site_ = nullptr;
  Box last_bounds_;
};

}  // namespace

void send_letters(WorkerState& worker, const Consignment& consignment) {
  Router own{worker, Router::Duty::all, worker.self};
  for (std::size_t parcel = 0; parcel < consignment.letters.parcels().size(); ++parcel) {
    if (parcel < consignment.sent_home.size()) {
      own.route(consignment.letters.parcels()[parcel], consignment.sent_home[parcel]);
    } else {
      own.route(consignment.letters.parcels()[parcel]);
    }
  }
  for (const auto& [origin, letters] : consignment.relayed) {
    Router relay{worker, Router::Duty::all, origin};
    for (const Parcel& parcel : letters.parcels()) relay.route(parcel);
  }
}

void receive_letters(WorkerState& worker, Consignment& consignment) {
  worker.round.each_record(Section::letters, [&](ByteReader& in, WorkerIndex) {
    consignment.received.add_decoded(worker.environment.plan.channels, in);
  });
  route_locally(worker, consignment.received);
  worker.post.calls.admit(worker.environment.plan);
}

void route_locally(WorkerState& worker, const Mailbag& letters) {
  Router router{worker, Router::Duty::own_cells, worker.self};
  for (const Parcel& parcel : letters.parcels()) router.route(parcel);
}

}  // namespace shardless
