// Players come, change bodies and teams, and go.

#include "server/squad.hpp"

namespace arena {
namespace {

struct Arrivals {
  std::uint32_t count = 0;
  static void describe(auto& field) { field("count", &Arrivals::count); }
};

struct Activity {
  std::uint64_t tick = 0;
  Command last{};

  static void describe(auto& field) {
    field("tick", &Activity::tick);
    field("last", &Activity::last);
  }
};

/// The new body takes the player before the old one lets go, so that there is an avatar in every tick.
struct Possess {
  UserId user{};
  Squad squad{};
  Activity activity{};

  static void describe(auto& field) {
    field("user", &Possess::user);
    field("squad", &Possess::squad);
    field("activity", &Possess::activity);
  }
};
struct Release {};
struct Disband {};

void admit(Mail<Unclaimed<Connected>> newcomers, Arrivals& arrivals, const Map& map, const Time& time) {
  for (const auto newcomer : newcomers) {
    const UserId user = newcomer.sender().user;
    spawn_body(newcomer, random_place(map, newcomer.random()),
               Team{static_cast<std::uint8_t>(arrivals.count++ % 2)}, {user, true, Order::follow},
               Avatar{user}, Predicted{}, Orientation{}, Squad{}, Activity{time.tick});
  }
}

void let_go(const Entity& body, Badge& badge) {
  badge.is_player = false;
  badge.followers = 0;
  body.remove<Avatar>();
  body.remove<Predicted>();
  body.remove<Orientation>();
  body.remove<Squad>();
  body.remove<Activity>();
}

void change_bodies(
    Query<Squad, const Avatar, const Position, const Hands, const Status, const Activity> players,
    const Time& time) {
  constexpr std::uint64_t ticks_to_answer = 3;
  for (auto [player, squad, avatar, position, hands, status, activity] : players) {
    if (!(status.is_dead || hands.input.pressed(Press::swap)) || squad.followers.empty() ||
        time.tick < squad.busy_until)
      continue;
    const DVec2 pointer = position.xy() + (status.is_dead ? DVec2{} : hands.input.aim());
    const auto nearest = std::ranges::min_element(squad.followers, {}, [&](const Squad::Follower& follower) {
      return distance(follower.place, pointer);
    });
    const EntityId next = nearest->id;
    squad.followers.erase(nearest);
    Possess possess{avatar.user, squad, activity};
    if (!status.is_dead) possess.squad.followers.push_back({player.id(), position.xy(), time.tick});
    player.send(next, std::move(possess));
    squad.busy_until = time.tick + ticks_to_answer;
  }
}

void take_over(Inbox<Possess, Badge, const Status, Without<Avatar>> offers,
               Inbox<Release, Badge, With<Avatar>> releases) {
  for (auto [offer, body, badge, status] : offers) {
    if (status.is_dead || badge.commander != offer->user) continue;
    badge.is_player = true;
    body.add(Avatar{offer->user});
    body.add<Predicted>();
    body.add<Orientation>();
    body.add(offer->squad);
    body.add(offer->activity);
    body.send(offer.sender().entity, Release{});
  }
  for (auto [release, body, badge] : releases) let_go(body, badge);
}

void defect(Query<const Hands, const Status, const Team, With<Avatar>> players) {
  for (auto [player, hands, status, team] : players) {
    if (hands.input.pressed(Press::defect)) change_team(player, status, team.other());
  }
}

void kick_idlers(Query<Activity, const Avatar, const Hands> players, const Match& match, const Time& time) {
  for (auto [player, activity, avatar, hands] : players) {
    const Command& input = hands.input;
    if (std::exchange(activity.last, input) != input || input.move() != DVec2{}) activity.tick = time.tick;
    if (static_cast<double>(time.tick - activity.tick) * time.step < match.idle_seconds) continue;
    player.send(client_of(avatar.user), Kick{"idle for too long"});
    activity.tick = time.tick;
  }
}

void see_off(Inbox<Disconnected, const Avatar> departures, Inbox<Disband, Badge, const Duty> disbandings) {
  for (auto [departure, player, avatar] : departures) player.send(squad_of(avatar.user), Disband{});
  for (auto [disband, body, badge, duty] : disbandings) {
    if (duty.is_summoned) body.despawn();
    let_go(body, badge);
    set_free(body, badge);
  }
}

}  // namespace

void add_players(Game& game) {
  game.global<Arrivals>().background<admit>();
  game.system<change_bodies>().system<take_over>().system<defect>().system<kick_idlers>().system<see_off>();
}

}  // namespace arena
