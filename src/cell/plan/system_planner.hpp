#pragma once

#include "cell/plan/plan.hpp"

#include <set>

namespace shardless {

/// Resolves the parameters of a game's systems, and adds to the plan the views, channels and tallies that
/// they name. Throws `UsageError` for one that a system may not take.
class SystemPlanner {
 public:
  explicit SystemPlanner(Plan& plan) : plan_(plan) {}

  /// Each call takes the next `SystemPlan::index`. None for another layer's system, which only adds its
  /// names.
  std::optional<SystemPlan> plan(const detail::SystemDefinition& definition, SystemPlan::Stage stage);
  SystemPlan plan_for_engine(const std::string& name);

  /// Checks what only all systems together show. Returns how many were planned.
  std::size_t finish() const;

 private:
  void add_names(const detail::SystemDefinition& definition);
  SystemPlan::Argument plan_argument(const detail::Parameter& parameter, SystemPlan& system);
  std::size_t plan_view(const detail::Parameter& near, const SystemPlan& system);
  std::size_t plan_resource(const detail::Parameter& parameter, SystemPlan& system);
  std::size_t plan_tally(const detail::Parameter& parameter);
  ChannelIndex plan_channel(const detail::Parameter& parameter, const SystemPlan& system);

  Plan& plan_;
  std::uint16_t next_index_ = 0;
  std::set<std::string> names_;
  std::set<std::size_t> filled_tallies_;
};

}  // namespace shardless
