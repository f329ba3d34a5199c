#pragma once

#include "client/prediction/timeline.hpp"
#include "shooter/geometry.hpp"

namespace shardless::shooter {

/// Where predicted entities are drawn.
class Smoothing {
 public:
  struct Place {
    Position position{};
    EntityId space{};
  };
  using Places = std::map<EntityId, Place>;

  Smoothing(const PredictionOptions& options, const Geometry& geometry)
      : options_(options), geometry_(geometry) {}

  /// `phase` is the share of the way from the tick before the latest.
  std::optional<Position> place_of(EntityId id, const Timeline& timeline, double phase) const {
    const std::optional<Place> latest = place_in(timeline.latest(), id);
    if (!latest) return std::nullopt;
    const DVec3 step = offset_to(place_in(timeline.previous(), id).value_or(*latest), *latest);
    const auto error = errors_.find({id, latest->space});
    return latest->position + ((1 - phase) * step) + (error != errors_.end() ? error->second : DVec3{});
  }

  Places places(const Timeline& timeline, double phase) const {
    Places places;
    for (const auto& [id, state] : timeline.latest()) {
      if (const auto place = place_of(id, timeline, phase))
        places.emplace(id, Place{*place, space_in(state)});
    }
    return places;
  }

  /// After a rollback, keeps each entity where it was drawn before.
  void hold(const Places& before, const Timeline& timeline, double phase) {
    errors_.clear();
    for (const auto& [id, place] : places(timeline, phase)) {
      if (before.contains(id)) errors_.emplace(std::pair{id, place.space}, offset_to(before.at(id), place));
    }
  }

  void fade(double seconds) {
    const double left = options_.smoothing_seconds > 0 ? std::exp(-seconds / options_.smoothing_seconds) : 0;
    for (auto& [id, error] : errors_) error *= left;
  }

 private:
  static std::optional<Place> place_in(const EntityStates& states, EntityId id) {
    const EntityState* state = find_in(states, id);
    const auto bytes = state != nullptr ? state->values.find(position_component) : std::nullopt;
    return bytes ? std::optional{Place{decode<Position>(*bytes), space_in(*state)}} : std::nullopt;
  }

  /// None that is too long to be smoothed, or leads into another space.
  DVec3 offset_to(const Place& place, const Place& from) const {
    if (place.space != from.space) return {};
    const DVec3 offset = geometry_.beside(place.position, from.position).xyz() - from.position.xyz();
    return length(offset) <= options_.max_smoothed_distance ? offset : DVec3{};
  }

  PredictionOptions options_;
  Geometry geometry_;
  /// By entity and space.
  std::map<std::pair<EntityId, EntityId>, DVec3> errors_;
};

}  // namespace shardless::shooter
