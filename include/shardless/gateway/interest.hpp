#pragma once

#include <shardless/gateway/constraint.hpp>

namespace shardless {

struct WatchOptions {
  /// Rounded to a whole number of ticks between updates. 0: every tick.
  double hz = 0;
  /// Its share of a budget that does not suffice, beside its rate.
  float priority = 1;
  /// Not 0: only so many, the nearest to the avatar.
  std::uint32_t nearest = 0;

  static void describe(auto& field) {
    field("hz", &WatchOptions::hz);
    field("priority", &WatchOptions::priority);
    field("nearest", &WatchOptions::nearest);
  }
};

struct Watch {
  Constraint constraint{};
  /// Hashes of their names. Empty: all.
  std::vector<std::uint64_t> components{};
  WatchOptions options{};

  static void describe(auto& field) {
    field("constraint", &Watch::constraint);
    field("components", &Watch::components);
    field("options", &Watch::options);
  }
};

struct Band {
  Distance within;
  double hz = 0;
};

/// What a client is sent. As a component of an avatar, it replaces `GatewayOptions::interest` for that user,
/// and may change in every tick. Each component of an entity comes at the highest rate of the watches that
/// name it. The avatar itself, and all that is `AlwaysRelevant`, come in every tick.
struct Interest {
  static constexpr std::size_t max_watches = 64;
  /// In one constraint.
  static constexpr std::size_t max_nodes = 1024;
  static constexpr int max_depth = 16;
  static constexpr double min_hz = 0.01;

  std::vector<Watch> watches{};

  /// With no components named, it is for all that are replicated.
  template <class... Components>
  Interest& watch(Constraint constraint, const WatchOptions& options = {}) {
    watches.push_back({std::move(constraint), {detail::name_hash<Components>()...}, options});
    return *this;
  }

  /// Lower rates for what is farther away.
  template <class... Components>
  Interest& bands(const std::vector<Band>& bands) {
    for (const Band& band : bands) watch<Components...>(where::sphere(band.within), {.hz = band.hz});
    return *this;
  }

  /// Entities with this component are seen so far.
  template <class Kind>
  Interest& cull(Distance distance, double hz = 0) {
    return watch(where::has<Kind>() && where::sphere(distance), {.hz = hz});
  }

  /// Without the avatar. A count of 0 is none.
  template <class... Components>
  Interest& nearest(std::uint32_t count, Constraint among, double hz = 0) {
    Constraint others = count == 0 ? where::entity({}) : !where::self();
    return watch<Components...>(std::move(among) && std::move(others), {.hz = hz, .nearest = count});
  }

  static void describe(auto& field) { field("watches", &Interest::watches); }
};

/// The tag of an entity that every client is sent, wherever it is.
struct AlwaysRelevant {};

}  // namespace shardless
