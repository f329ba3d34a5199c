#pragma once

#include "map.hpp"

namespace arena {

/// What the server and a predicting client both run.
Game rules(const Map& map);

/// None until the server has told the client.
std::optional<Map> map_of(const Client& client);

}  // namespace arena
