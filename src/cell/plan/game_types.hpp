#pragma once

#include "cell/plan/channels.hpp"
#include "cell/plan/engine_components.hpp"

namespace shardless {

inline constexpr std::size_t time_resource = 0;

struct TallyPlan {
  std::type_index type;
  std::string_view name;
};

/// The types that a game names, each with its index. All layers number them alike.
struct GameTypes {
  std::optional<std::size_t> find_resource(std::type_index type) const;
  std::optional<std::size_t> find_tally(std::type_index type) const;

  Schema components{"component"};
  Channels channels;
  /// Singletons, globals and assets.
  std::vector<detail::ResourceDefinition> resources;
  std::vector<TallyPlan> tallies;
  std::vector<detail::ServiceDefinition> services;
  /// How to read these types from the saves of earlier builds.
  detail::Migrations migrations;
};

}  // namespace shardless
