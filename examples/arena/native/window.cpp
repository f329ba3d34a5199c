#include "window.hpp"

#include "palette.hpp"

#include <fmt/format.h>

#include <thread>

namespace arena {

Window::Video::Video() {
  if (SDL_Init(SDL_INIT_VIDEO) != 0) throw Error(fmt::format("there is no display: {}", SDL_GetError()));
  // SDL falls back on these, and the player would stand in the match unseen.
  if (const std::string_view driver = SDL_GetCurrentVideoDriver();
      driver == "offscreen" || driver == "dummy") {
    SDL_Quit();
    throw Error("there is no display; check DISPLAY or WAYLAND_DISPLAY");
  }
}

Window::Window() {
  window_.reset(SDL_CreateWindow("Shardless arena", SDL_WINDOWPOS_CENTERED, SDL_WINDOWPOS_CENTERED, 1024, 720,
                                 SDL_WINDOW_RESIZABLE));
  if (window_) renderer_.reset(SDL_CreateRenderer(window_.get(), -1, SDL_RENDERER_PRESENTVSYNC));
  if (!renderer_) throw Error(fmt::format("cannot open a window: {}", SDL_GetError()));
  SDL_SetWindowMinimumSize(window_.get(), 920, 600);
  // An input method would swallow the letters.
  SDL_StopTextInput();
}

Canvas Window::begin_frame() {
  frame_began_ = std::chrono::steady_clock::now();
  glm::ivec2 size{};
  SDL_GetWindowSize(window_.get(), &size.x, &size.y);
  const Canvas canvas{*renderer_, size};
  canvas.box({}, size, palette::ground);
  return canvas;
}

void Window::end_frame() {
  SDL_RenderPresent(renderer_.get());
  SDL_DisplayMode mode{};
  SDL_GetCurrentDisplayMode(SDL_GetWindowDisplayIndex(window_.get()), &mode);
  // For a hidden window, or one without vsync. It is a little short, so that it never makes a frame miss one.
  std::this_thread::sleep_until(frame_began_ +
                                (std::chrono::microseconds{950'000} / std::max(mode.refresh_rate, 60)));
}

}  // namespace arena
