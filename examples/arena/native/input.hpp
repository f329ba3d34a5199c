#pragma once

#include "protocol.hpp"

#include <SDL.h>

namespace arena {

/// Makes commands of the keyboard and the pointer.
class Input {
 public:
  /// Takes all events that wait.
  void poll();
  /// Each press and click is in just one command, however short it was.
  Command take_command(DVec2 aim);

  /// In the window's pixels.
  DVec2 pointer() const { return pointer_; }
  bool shows_server() const { return shows_server_; }
  bool wants_to_quit() const { return wants_to_quit_; }

 private:
  void press(SDL_Scancode key);

  Command pending_;
  DVec2 pointer_{};
  bool shows_server_ = true;
  bool wants_to_quit_ = false;
};

}  // namespace arena
