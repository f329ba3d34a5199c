#pragma once

#include "cell/plan/plan.hpp"
#include "ecs/column.hpp"

namespace shardless {

/// Null for a component that clients get exactly.
const detail::Rounding* find_rounding(const Plan& plan, TypeIndex component);

/// Makes of each value what a client gets of it.
void round_values(const detail::Rounding& rounding, const Domain& domain, Column& values);

}  // namespace shardless
