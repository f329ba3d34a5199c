#include "delivery_check.hpp"

#include <fmt/format.h>

#include <utility>

#include "features.hpp"

namespace shardless::random_game {
namespace {

using detail::Route;

struct Probe {
  std::uint64_t number = 0;
  static void describe(auto& field) { field("number", &Probe::number); }
};

struct Listener {
  EntityId id;
  std::optional<Position> position;
  std::optional<Avatar> avatar;
  std::optional<Subscriptions> subscriptions;
  InSpace in_space;
};

/// How far outside the area the point is, which is not positive inside it.
double distance_outside(const Destination& to, DVec3 point, int dimensions) {
  const DVec3 flat{1, 1, dimensions == 3 ? 1 : 0};
  const DVec3 offset = (point - to.area.from.xyz()) * flat;
  const DVec3 along = (to.area.to.xyz() - to.area.from.xyz()) * flat;
  if (to.route == Route::box) {
    double outside = -HUGE_VAL;
    for (int axis = 0; axis < dimensions; ++axis)
      outside = std::max({outside, -offset[axis], offset[axis] - along[axis]});
    return outside;
  }
  const bool beside_the_line = dot(offset, along) > 0 && dot(offset - along, along) < 0;
  return (beside_the_line ? length(cross(offset, along)) / length(along)
                          : std::min(length(offset), length(offset - along))) -
         to.area.radius;
}

/// None if rounding may decide.
std::optional<bool> in_area(const Recipe& recipe, const Destination& to, const Position& position) {
  const WorldOptions& world = recipe.world;
  const DVec3 side = world.edges == Edges::wrap ? world.bounds.max.xyz() - world.bounds.min.xyz() : DVec3{0};
  const int images = world.edges == Edges::wrap ? 27 : 1;
  double outside = HUGE_VAL;
  for (int image = 0; image < images; ++image) {
    const DVec3 shift = DVec3{(image % 3) - 1, (image / 3 % 3) - 1, (image / 9) - 1} * side;
    outside = std::min(outside, distance_outside(to, position.xyz() + shift, world.dimensions));
  }
  const bool exact = recipe.on_lattice && to.route != Route::ray;
  if (!exact && std::abs(outside) < 1e-5) return std::nullopt;
  return outside <= 0;
}

std::optional<bool> reaches(const Recipe& recipe, const Destination& to, const Listener& listener) {
  const auto is_target = [&](Topic topic) { return topic.hash() == to.target; };
  switch (to.route) {
    case Route::entity:
      return listener.id.value == to.target;
    case Route::user:
      return listener.avatar && listener.avatar->user.value == to.target;
    case Route::topic:
      return listener.subscriptions && std::ranges::any_of(listener.subscriptions->topics, is_target);
    case Route::background:
    case Route::nearest_cell:
      return false;
    default:
      return listener.position && listener.in_space.space.value == to.target
                 ? in_area(recipe, to, *listener.position)
                 : false;
  }
}

std::vector<Listener> listeners_of(const World& world) {
  std::vector<Listener> listeners;
  world.each<With<Mind>>([&](EntityId id) {
    listeners.push_back({id, world.get<Position>(id), world.get<Avatar>(id), world.get<Subscriptions>(id),
                         world.get<InSpace>(id).value_or(InSpace{})});
  });
  return listeners;
}

}  // namespace

DeliveryCheck::DeliveryCheck(Game& game, const Recipe& recipe) : recipe_(&recipe) {
  game.system("probe", [this](Query<const Mind> minds) {
    for (auto [entity, mind] : minds) {
      Random random = entity.random();
      if (!random.chance(0.4)) continue;
      const Probe probe{random.bits()};
      Destination to = any_destination(*recipe_, random, mind.companion);
      entity.send(to, probe);
      if (has_area(to.route)) to.target = entity.space().value;
      const std::scoped_lock lock{mutex_};
      sent_.insert_or_assign(probe.number, to);
      senders_[probe.number] = entity.id();
    }
  });
  game.system("listen", [this](Inbox<Probe, With<Mind>> probes) {
    // A cell runs again after a fault, so each call replaces what the last has noted.
    const std::scoped_lock lock{mutex_};
    for (auto [probe, entity] : probes) heard_[probe->number].erase(entity.id());
    for (auto [probe, entity] : probes) heard_[probe->number].insert(entity.id());
  });
  game.background("sweep up", [this](Mail<Unclaimed<Probe>> probes) {
    for (const auto probe : probes) unclaimed_.insert(probe->number);
  });
  for (const auto& system : game.definition().systems) {
    if (system.layer == 0) base_systems_.insert(system.name);
  }
}

std::string DeliveryCheck::step(World& world) {
  const std::vector<Listener> listeners = listeners_of(world);
  Sent arriving = std::exchange(sent_, {});
  Random random{combine(world.tick(), recipe_->seed)};
  for (int input = 0; input < 5; ++input) {
    const Probe probe{random.bits()};
    const Destination to =
        any_destination(*recipe_, random, listeners.empty() ? EntityId{1} : listeners[0].id);
    // A user with no avatar, since one that is set aside would keep the probe for later.
    world.submit({.sender = 99, .bytes = edit::send(to, probe)});
    arriving.emplace(probe.number, to);
  }
  // An entity that one of these systems sets aside has its messages taken back, and its inbox is unclaimed.
  std::set<EntityId> failed;
  const auto subscription = world.subscribe({}, [&](const auto& frame) {
    for (const Fault& fault : frame->faults) {
      if (base_systems_.contains(fault.system) && fault.cost == Fault::Cost::set_aside)
        failed.insert(fault.entity);
    }
  });
  world.step();
  world.unsubscribe(subscription);
  for (const auto& [number, sender] : std::exchange(senders_, {})) {
    if (failed.contains(sender)) sent_.erase(number);
  }

  if (std::exchange(unclaimed_, {}) != std::exchange(due_unclaimed_, {}))
    return fmt::format("tick {}: the unclaimed probes are not those that nobody got", world.tick());
  auto heard = std::exchange(heard_, {});
  for (const auto& [number, to] : arriving) {
    std::multiset<EntityId>& hearers = heard[number];
    std::erase_if(hearers, [&](EntityId hearer) { return failed.contains(hearer); });
    const auto has_lost_it = [&](const Listener& listener) {
      return failed.contains(listener.id) && reaches(*recipe_, to, listener).value_or(true);
    };
    const auto lost = std::ranges::count_if(listeners, has_lost_it);
    for (auto copies = lost == 0 && hearers.empty() ? 1 : lost; copies > 0; --copies)
      due_unclaimed_.insert(number);
    deliveries_checked_ += hearers.size();
    for (const Listener& listener : listeners) {
      if (failed.contains(listener.id)) continue;
      const std::size_t times = hearers.erase(listener.id);
      if (times <= 1 && reaches(*recipe_, to, listener).value_or(times == 1) == (times == 1)) continue;
      return fmt::format("tick {}: entity {} got a probe on route {} {} times", world.tick(),
                         to_string(listener.id), static_cast<int>(to.route), times);
    }
  }
  const bool all_explained =
      std::ranges::all_of(heard, [](const auto& probe) { return probe.second.empty(); });
  return all_explained
             ? ""
             : fmt::format("tick {}: a probe came at the wrong time or to a stranger", world.tick());
}

}  // namespace shardless::random_game
