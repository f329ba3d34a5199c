#pragma once

#include <shardless/shardless.hpp>

namespace game {

shardless::Game make_game();

}  // namespace game
