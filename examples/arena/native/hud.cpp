#include "hud.hpp"

#include "palette.hpp"

#include <fmt/format.h>

namespace arena {
namespace {

constexpr double line_height = 16;
constexpr double footer_height = 84;

void draw_scores(const Canvas& canvas, const Scores& scores) {
  const double middle = canvas.size().x / 2;
  canvas.box({middle - 110, 0}, {220, 40}, palette::panel);
  canvas.text({middle - 16, 10}, fmt::format("{}", scores.kills[0]), {palette::of(Team{0}), 1, 4});
  canvas.text({middle, 10}, ":", {palette::faint, 0.5, 4});
  canvas.text({middle + 16, 10}, fmt::format("{}", scores.kills[1]), {palette::of(Team{1}), 0, 4});
}

void draw_link(const Canvas& canvas, const Client& client, const Predictor& prediction) {
  const InputTiming timing = prediction.get<InputTiming>(client.avatar()).value_or(InputTiming{});
  const std::array<std::pair<std::string_view, std::string>, 3> rows{
      {{"ping", fmt::format("{:.0f} ms", client.statistics().round_trip_ms)},
       {"guessed inputs", fmt::format("{}", timing.guessed)},
       {"corrections", fmt::format("{}", prediction.statistics().corrections)}}};
  canvas.box({}, {256, (rows.size() * line_height) + 14}, palette::panel);
  for (double y = 10; const auto& [name, value] : rows) {
    canvas.text({10, y}, name, {palette::faint});
    canvas.text({246, y}, value, {palette::text, 1});
    y += line_height;
  }
}

void draw_abilities(const Canvas& canvas, DVec2 top, const Client& client, const Predictor& prediction) {
  struct Slot {
    std::string_view name;
    std::string_view key;
    Ability ability;
  };
  const Arms arms = prediction.get<Arms>(client.avatar()).value_or(Arms{});
  const Dash dash = prediction.get<Dash>(client.avatar()).value_or(Dash{});
  for (const auto& [name, key, ability] :
       {Slot{"rifle", "left", arms.rifle}, Slot{"rocket", "right", arms.launcher},
        Slot{"dash", "space", dash.ability}, Slot{"freeze", "F", arms.freezer},
        Slot{"heal", "H", arms.healer}}) {
    const bool is_ready = ability.phase == Ability::Phase::ready;
    const auto ticks_left = static_cast<double>(ability.until - std::min(ability.until, prediction.tick()));
    canvas.text(top, name, {is_ready ? palette::text : palette::faint, 0.5});
    canvas.text(top + DVec2{0, line_height},
                is_ready ? std::string{key} : fmt::format("{:.1f}", ticks_left / client.tick_hz()),
                {is_ready ? palette::faint : palette::fire, 0.5});
    top.x += 88;
  }
}

void draw_orders(const Canvas& canvas, DVec2 top, Order given) {
  constexpr std::array<std::string_view, 8> names{"follow", "move",  "stop",    "defend",
                                                  "attack", "build", "retreat", "recruit"};
  static_assert(names.size() == static_cast<std::size_t>(Order::roam));
  for (std::size_t index = 0; index < names.size(); ++index) {
    const std::string label = fmt::format("{} {}", index + 1, names[index]);
    top.x +=
        canvas.text(top, label, {static_cast<Order>(index) == given ? palette::follower : palette::faint}) +
        18;
  }
}

void draw_footer(const Canvas& canvas, const Scene::Body& own, const Client& client,
                 const Predictor& prediction) {
  const DVec2 size = canvas.size();
  const double top = size.y - footer_height;
  canvas.box({0, top}, {size.x, footer_height}, palette::panel);
  canvas.text({10, top + 10}, fmt::format("health {}", own.points.value), {palette::text});
  canvas.bar({10, top + 10 + line_height}, {180, 10}, own.health(), palette::of(own.team));
  draw_abilities(canvas, {(size.x / 2) - 176, top + 10}, client, prediction);
  canvas.text({size.x - 10, top + 10}, fmt::format("squad of {}", own.badge.followers),
              {palette::follower, 1});
  draw_orders(canvas, {10, top + 48}, own.badge.order);
  canvas.text({10, top + 48 + line_height}, "WASD move  Q summon  E swap  T team  G server outline  Esc quit",
              {palette::faint});
}

}  // namespace

void draw_hud(const Canvas& canvas, const Scene& scene, const Client& client, const Predictor& prediction) {
  draw_scores(canvas, scene.scores);
  draw_link(canvas, client, prediction);
  const Scene::Body* own = scene.find(scene.avatar);
  if (own == nullptr) return;
  draw_footer(canvas, *own, client, prediction);
  if (client.pace() == 0) {
    draw_notice(canvas, "the server stands still");
  } else if (own->is_dead || own->is_frozen) {
    draw_notice(canvas, own->is_dead ? "you are down" : "frozen");
  }
}

void draw_notice(const Canvas& canvas, std::string_view words) {
  const double top = canvas.size().y - footer_height - 80;
  canvas.box({0, top}, {canvas.size().x, 40}, palette::panel);
  canvas.text({canvas.size().x / 2, top + 10}, words, {palette::text, 0.5, 4});
}

}  // namespace arena
