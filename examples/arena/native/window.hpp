#pragma once

#include "canvas.hpp"

#include <chrono>

namespace arena {

class Window {
 public:
  /// Throws `Error` if there is no display.
  Window();

  /// An empty one of the window's present size.
  Canvas begin_frame();
  /// Shows the frame, and waits until the next is due.
  void end_frame();

 private:
  struct Video {
    Video();
    Video(const Video&) = delete;
    Video& operator=(const Video&) = delete;
    ~Video() { SDL_Quit(); }
  };

  Video video_;
  std::unique_ptr<SDL_Window, decltype(&SDL_DestroyWindow)> window_{nullptr, SDL_DestroyWindow};
  std::unique_ptr<SDL_Renderer, decltype(&SDL_DestroyRenderer)> renderer_{nullptr, SDL_DestroyRenderer};
  std::chrono::steady_clock::time_point frame_began_;
};

}  // namespace arena
