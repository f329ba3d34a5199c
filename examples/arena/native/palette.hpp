#pragma once

#include "protocol.hpp"

#include <SDL_pixels.h>

namespace arena::palette {

inline constexpr SDL_Color ground{22, 26, 33, 255};
inline constexpr SDL_Color grid{30, 35, 44, 255};
inline constexpr SDL_Color wall{78, 87, 104, 255};
inline constexpr SDL_Color lava{168, 58, 20, 255};
inline constexpr SDL_Color spring{26, 82, 56, 255};
inline constexpr SDL_Color platform{112, 122, 134, 255};
inline constexpr SDL_Color door{206, 172, 72, 255};
inline constexpr SDL_Color crate{150, 108, 62, 255};
inline constexpr SDL_Color barricade{104, 132, 128, 255};

inline constexpr SDL_Color health{96, 220, 128, 255};
inline constexpr SDL_Color ice{176, 236, 255, 255};
inline constexpr SDL_Color fire{255, 168, 56, 255};
inline constexpr SDL_Color tracer{255, 240, 176, 255};
inline constexpr SDL_Color follower{255, 220, 72, 255};
inline constexpr SDL_Color server{255, 96, 255, 255};
inline constexpr SDL_Color kill_cam{232, 40, 72, 255};

inline constexpr SDL_Color text{236, 240, 246, 255};
inline constexpr SDL_Color faint{140, 150, 166, 255};
inline constexpr SDL_Color panel{8, 10, 14, 216};

inline SDL_Color of(Team team) {
  return team.id == 0 ? SDL_Color{72, 148, 255, 255} : SDL_Color{255, 92, 84, 255};
}

inline SDL_Color faded(SDL_Color colour, double share) {
  colour.a = static_cast<std::uint8_t>(colour.a * std::clamp(share, 0.0, 1.0));
  return colour;
}

}  // namespace arena::palette
