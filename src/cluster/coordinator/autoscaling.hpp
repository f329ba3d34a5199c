#pragma once

#include "cluster/membership/observer.hpp"

namespace shardless::cluster {

/// How many of the wanted workers this autoscaler is to run. The shares do not depend on how many each runs
/// now, so all autoscalers agree on them, and acting on them changes none. None until it has a worker in the
/// epoch, and all the others have been heard.
std::optional<int> autoscaler_share(std::uint64_t autoscaler, const Observer::View& view);

}  // namespace shardless::cluster
