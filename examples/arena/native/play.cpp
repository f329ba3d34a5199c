#include "play.hpp"

#include "hud.hpp"
#include "palette.hpp"
#include "rules.hpp"

namespace arena {
namespace {

Game rules_with_trails(const Map& map) {
  Game game = rules(map);
  game.system<leave_trails>(Runs::on_client);
  return game;
}

}  // namespace

Play::Play(Client& client, const Map& map, const PredictionOptions& options)
    : client_(&client), map_(map), prediction_(client, rules_with_trails(map), options) {}

void Play::run_frame(Input& input, const Canvas& canvas) {
  // A larger window shows no more, since the server would not send it.
  constexpr double diagonal_metres = 48;
  View view{canvas, {}, canvas.size(), focus_, length(canvas.size()) / diagonal_metres};
  const DVec2 aim = view.point_at(input.pointer()) - view.focus;
  prediction_.update([&] { return input.take_command(aim); });
  kill_cam_.watch(*client_);

  const Scene scene = live_scene(*client_, prediction_, aim);
  if (const Scene::Body* own = scene.find(scene.avatar)) view.focus = focus_ = own->at;
  view.draw(map_, scene);
  effects_.draw_live(view);
  if (const auto avatar = client_->find(scene.avatar); avatar && input.shows_server())
    view.outline(avatar->get<Position>().value_or(Position{}).xy(), palette::server);
  draw_hud(canvas, scene, *client_, prediction_);
  kill_cam_.draw(canvas, *client_, map_, effects_);
}

}  // namespace arena
