// A player calls to the squad's topic four times a second, and those who answer are its followers. So neither
// side needs to know where the other is, or whether it still lives.

#include "server/squad.hpp"

namespace arena {
namespace {

constexpr std::uint64_t ticks_between_calls = 15;

struct RollCall {
  UserId commander{};
  Team team{};
  Order order = Order::follow;
  Duty duty{};

  static void describe(auto& field) {
    field("commander", &RollCall::commander);
    field("team", &RollCall::team);
    field("order", &RollCall::order);
    field("duty", &RollCall::duty);
  }
};

struct Present {
  DVec2 place{};
  static void describe(auto& field) { field("place", &Present::place); }
};

struct Enlist {
  UserId commander{};
  static void describe(auto& field) { field("commander", &Enlist::commander); }
};

void hear_followers(Inbox<Present, Squad> answers, Inbox<Nominee, Squad, const Avatar> nominees,
                    const Time& time) {
  for (auto [answer, player, squad] : answers) {
    const auto follower = std::ranges::find(squad.followers, answer.sender().entity, &Squad::Follower::id);
    if (follower != squad.followers.end()) *follower = {follower->id, answer->place, time.tick};
  }
  for (auto [nominee, player, squad, avatar] : nominees) {
    if (squad.followers.size() == max_followers ||
        std::ranges::count(squad.followers, nominee->id, &Squad::Follower::id) != 0)
      continue;
    // It is nobody's first choice of a body until it has answered.
    squad.followers.push_back({nominee->id, DVec2{max_coordinate}, time.tick});
    player.send(nominee->id, Enlist{avatar.user});
  }
}

void command(Query<Squad, Badge, const Avatar, const Position, const Hands, const Status, const Team> players,
             const Time& time) {
  for (auto [player, squad, badge, avatar, position, hands, status, team] : players) {
    const Command& input = hands.input;
    std::erase_if(squad.followers, [&](const Squad::Follower& follower) {
      return time.tick > follower.heard_tick + (2 * ticks_between_calls);
    });
    if (input.pressed(Press::summon) && !status.is_dead && squad.followers.size() < max_followers) {
      const EntityId follower = spawn_body(player, position, team, {avatar.user, false, Order::follow});
      squad.followers.push_back({follower, position.xy(), time.tick});
    }
    for (Order order{}; order < Order::roam; order = static_cast<Order>(static_cast<int>(order) + 1)) {
      if (!input.pressed(order)) continue;
      squad.order = order;
      squad.point = position.xy() + input.aim();
      squad.given_tick = time.tick;
    }
    badge.order = squad.order;
    badge.followers = static_cast<std::uint8_t>(squad.followers.size());
    if (squad.given_tick == time.tick || (time.tick + avatar.user.value) % ticks_between_calls == 0)
      player.send(squad_of(avatar.user),
                  RollCall{avatar.user, team, squad.order, {squad.point, position.xy(), squad.given_tick}});
  }
}

void answer_calls(
    Inbox<RollCall, Duty, Badge, const Position, const Status, const Team, Without<Avatar>> calls) {
  for (auto [call, follower, duty, badge, position, status, team] : calls) {
    if (status.is_dead || badge.commander != call->commander) continue;
    duty = {call->duty.point, call->duty.leader, call->duty.given_tick, duty.is_summoned};
    badge.order = call->order;
    if (team != call->team) change_team(follower, status, call->team);
    follower.send(call->commander, Present{position.xy()});
  }
}

void enlist(Inbox<Enlist, Badge, Duty, const Position, const Status> offers) {
  for (auto [offer, body, badge, duty, position, status] : offers) {
    if (status.is_dead || badge.commander != UserId{}) continue;
    badge = {offer->commander, false, Order::stop};
    duty = {position.xy(), position.xy()};
    body.add(Subscriptions{{squad_of(offer->commander)}});
  }
}

}  // namespace

void add_squads(Game& game) {
  game.message<RollCall>({.needs_reader = false});
  game.system<hear_followers>().system<command>().system<answer_calls>().system<enlist>();
}

}  // namespace arena
