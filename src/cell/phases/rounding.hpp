#pragma once

#include "cell/plan/plan.hpp"
#include "ecs/column.hpp"

namespace shardless {

/// Makes of each value what a client gets of it.
void round_values(const detail::Rounding& rounding, const Domain& domain, Column& values);

}  // namespace shardless
