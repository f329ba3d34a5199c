#pragma once

#include "canvas.hpp"
#include "scene.hpp"

namespace arena {

void draw_hud(const Canvas& canvas, const Scene& scene, const Client& client, const Predictor& prediction);
/// One line across the window.
void draw_notice(const Canvas& canvas, std::string_view words);

}  // namespace arena
