#pragma once

#include "map.hpp"

namespace arena {

/// A crate that lasts for a minute.
void build_barricade(const Source& builder, DVec2 place);

}  // namespace arena
