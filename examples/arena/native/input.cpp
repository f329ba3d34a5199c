#include "input.hpp"

namespace arena {
namespace {

// Keys go by their place, so WASD is a cross on every layout.
constexpr std::array<std::pair<SDL_Scancode, Press>, 6> bindings{{{SDL_SCANCODE_SPACE, Press::dash},
                                                                  {SDL_SCANCODE_F, Press::freeze},
                                                                  {SDL_SCANCODE_H, Press::heal},
                                                                  {SDL_SCANCODE_Q, Press::summon},
                                                                  {SDL_SCANCODE_E, Press::swap},
                                                                  {SDL_SCANCODE_T, Press::defect}}};

int held(SDL_Scancode letter, SDL_Scancode arrow) {
  const std::uint8_t* keys = SDL_GetKeyboardState(nullptr);
  return keys[letter] | keys[arrow];
}

}  // namespace

void Input::press(SDL_Scancode key) {
  for (const auto& [bound, button] : bindings) {
    if (key == bound) pending_.presses |= bit_of(button);
  }
  if (key >= SDL_SCANCODE_1 && key <= SDL_SCANCODE_8)
    pending_.presses |= bit_of(static_cast<Order>(key - SDL_SCANCODE_1));
  if (key == SDL_SCANCODE_G) shows_server_ = !shows_server_;
  if (key == SDL_SCANCODE_ESCAPE) wants_to_quit_ = true;
}

void Input::poll() {
  for (SDL_Event event; SDL_PollEvent(&event) != 0;) {
    if (event.type == SDL_QUIT) wants_to_quit_ = true;
    if (event.type == SDL_KEYDOWN && event.key.repeat == 0) press(event.key.keysym.scancode);
    if (event.type == SDL_MOUSEMOTION) pointer_ = {event.motion.x, event.motion.y};
    if (event.type != SDL_MOUSEBUTTONDOWN) continue;
    if (event.button.button == SDL_BUTTON_LEFT) pending_.trigger = true;
    if (event.button.button == SDL_BUTTON_RIGHT) pending_.presses |= bit_of(Press::rocket);
  }
}

Command Input::take_command(DVec2 aim) {
  Command command = std::exchange(pending_, {});
  command.trigger = command.trigger || (SDL_GetMouseState(nullptr, nullptr) & SDL_BUTTON_LMASK) != 0;
  command.move_along({held(SDL_SCANCODE_D, SDL_SCANCODE_RIGHT) - held(SDL_SCANCODE_A, SDL_SCANCODE_LEFT),
                      held(SDL_SCANCODE_S, SDL_SCANCODE_DOWN) - held(SDL_SCANCODE_W, SDL_SCANCODE_UP)});
  command.aim_at(aim);
  return command;
}

}  // namespace arena
