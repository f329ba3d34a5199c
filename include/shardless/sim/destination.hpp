#pragma once

#include <shardless/core/area.hpp>
#include <shardless/core/entity_id.hpp>
#include <shardless/core/hash.hpp>

#include <concepts>
#include <set>

namespace shardless {

/// Names a player or another sender of inputs.
struct UserId {
  std::uint64_t value = 0;

  friend constexpr auto operator<=>(UserId, UserId) = default;
  static void describe(auto& field) { field("value", &UserId::value); }
};

/// The component that makes an entity a user's, so that it gets what is sent to that `UserId`.
struct Avatar {
  UserId user{};

  static void describe(auto& field) { field("user", &Avatar::user); }
};

/// A name and a key, such as `Topic{"guild", 7}`, held as their hash.
class Topic {
 public:
  Topic() = default;
  explicit Topic(std::string_view name, std::uint64_t key = 0) : hash_(combine(content_hash(name), key)) {}

  std::uint64_t hash() const { return hash_; }

  friend constexpr auto operator<=>(Topic, Topic) = default;
  static void describe(auto& field) { field("hash", &Topic::hash_); }

 private:
  std::uint64_t hash_ = 0;
};

inline constexpr std::size_t max_subscriptions = 4096;

/// The component that lists an entity's topics. A change holds for what is sent in the same tick.
struct Subscriptions {
  std::set<Topic> topics{};

  static void describe(auto& field) { field("topics", &Subscriptions::topics); }
};

/// The one cell that holds the point or, if none does, lies closest to it.
struct NearestCell {
  Position point{};
};

/// Where `send(background_worker, message)` goes.
inline constexpr struct BackgroundWorker {
} background_worker{};

/// Where `send(to_service, message)` goes: to the service that takes that type; see `Game::service`.
inline constexpr struct ToService {
} to_service{};

namespace detail {

/// Saved worlds hold these numbers, so add only at the end.
enum class Route : std::uint8_t {
  entity,
  user,
  topic,
  background,
  service,
  client,
  viewers,
  subscribed_clients,
  all_clients,
  sphere,
  box,
  ray,
  nearest_cell,
};

/// Set in the route of an input whose area is followed by its space.
inline constexpr std::uint8_t route_names_space = 0x80;

constexpr bool has_area(Route route) { return route >= Route::sphere && route <= Route::nearest_cell; }
constexpr bool leads_to_clients(Route route) { return route >= Route::client && route <= Route::all_clients; }

}  // namespace detail

/// Where a message for clients goes; see `Protocol::to_clients`. Those who are not connected miss it.
struct Clients {
  detail::Route route;
  std::uint64_t target = 0;
};

constexpr Clients client_of(UserId user) { return {detail::Route::client, user.value}; }
/// The clients that have the entity in view.
constexpr Clients viewers_of(EntityId entity) { return {detail::Route::viewers, entity.value}; }
/// The clients whose avatar has the topic among its `Subscriptions`.
inline Clients clients_on(Topic topic) { return {detail::Route::subscribed_clients, topic.hash()}; }
inline constexpr Clients all_clients{detail::Route::all_clients};

/// Anything that a message can be sent to. An area holds the entities whose position is inside it or on
/// its edge when the message arrives. It lies in the sender's space; see `in_space`.
struct Destination {
  // NOLINTBEGIN(google-explicit-constructor): a call names the destination, not this type
  Destination(EntityId entity) : route(detail::Route::entity), target(entity.value) {}
  Destination(UserId user) : route(detail::Route::user), target(user.value) {}
  Destination(Topic topic) : route(detail::Route::topic), target(topic.hash()) {}
  Destination(BackgroundWorker /*worker*/) : route(detail::Route::background) {}
  Destination(ToService /*service*/) : route(detail::Route::service) {}
  Destination(Clients clients) : route(clients.route), target(clients.target) {}
  Destination(const Sphere& sphere)
      : route(detail::Route::sphere), area{sphere.centre, sphere.centre, sphere.radius} {}
  Destination(const Box& box) : route(detail::Route::box), area{box.min, box.max, 0, true} {}
  Destination(const Ray& ray) : route(detail::Route::ray), area{ray.from, ray.to, ray.radius} {}
  Destination(const NearestCell& cell) : route(detail::Route::nearest_cell), area{cell.point, cell.point} {}
  // NOLINTEND(google-explicit-constructor)

  detail::Route route;
  /// For an area, its space.
  std::uint64_t target = 0;
  detail::Area area{};
  bool names_space = false;
};

/// An area or `NearestCell` in this space. No id stands for the open world.
template <class Where>
  requires std::same_as<Where, Sphere> || std::same_as<Where, Box> || std::same_as<Where, Ray> ||
           std::same_as<Where, NearestCell>
Destination in_space(EntityId space, const Where& where) {
  Destination destination{where};
  destination.target = space.value;
  destination.names_space = true;
  return destination;
}

}  // namespace shardless
