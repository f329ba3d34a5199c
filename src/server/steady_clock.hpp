#pragma once

#include <chrono>

namespace shardless::server {

using SteadyClock = std::chrono::steady_clock;
using Milliseconds = std::chrono::duration<double, std::milli>;

}  // namespace shardless::server
