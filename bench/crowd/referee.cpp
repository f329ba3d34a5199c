#include "referee.hpp"

#include <numeric>

namespace crowd {
namespace {

constexpr std::size_t kept_ticks = 300;
/// Time enough to make up for a lost packet, and for the loss of the next two attempts.
constexpr std::uint64_t recovery_ticks = 30;

bool agrees(const Position& position, const Pose& pose) {
  return std::abs(position.x - pose.place.x) < 0.00501 && std::abs(position.y - pose.place.y) < 0.00501;
}

bool agrees(const Heading& heading, const Pose& pose) {
  return std::abs(std::remainder(heading.radians - pose.heading, full_turn)) < full_turn / 511;
}

bool has_all_of(const Rule& rule, const RemoteEntity& entity) {
  return (!rule.has_position || entity.has<Position>()) && (!rule.has_heading || entity.has<Heading>());
}

}  // namespace

void Referee::record(const World& world) {
  std::vector<Pose> poses;
  const std::scoped_lock lock{mutex_};
  world.each<const Position, const Heading, const Avatar>(
      [&](EntityId id, const Position& position, const Heading& heading, const Avatar& avatar) {
        const std::size_t index = indices_.try_emplace(id, indices_.size()).first->second;
        poses.resize(indices_.size());
        poses[index] = {position.xy(), heading.radians, team_of(avatar.user)};
      });
  ticks_.push_back(std::move(poses));
  last_tick_ = world.tick();
  if (ticks_.size() > kept_ticks) ticks_.pop_front();
}

void Referee::watch(Client& client) {
  watched_.push_back({&client, std::vector<std::uint64_t>(players_)});
  const auto check = [this, &watched = watched_.back()](const RemoteEntity& entity) {
    check_state(watched, entity);
  };
  client.on_enter(check);
  client.on_change(check);
}

void Referee::start_counting() {
  updates_ = 0;
  for (Watched& watched : watched_) watched.earlier_records = watched.client->statistics().updates;
}

void Referee::finish() {
  const std::scoped_lock lock{mutex_};
  std::vector<Punctuality> by_rule(scene_.rules.size());
  std::uint64_t records = 0;
  for (const Watched& watched : watched_) {
    const Client& client = *watched.client;
    records += client.statistics().updates - watched.earlier_records;
    const auto avatar = indices_.find(client.avatar());
    const bool has_view = avatar != indices_.end() && avatar->second < poses_at(client.tick()).size();
    count(has_view);
    if (!has_view) continue;
    check_view(client, by_rule);
    verdict_.updates_due_per_second += updates_due(client) / static_cast<double>(watched_.size());
  }
  verdict_.updates_per_record = static_cast<double>(updates_) / static_cast<double>(records);
  for (const auto& [due, on_time] : by_rule) {
    if (due != 0) verdict_.on_time = std::min(verdict_.on_time, on_time / due);
  }
}

std::span<const Pose> Referee::poses_at(std::uint64_t tick) const {
  if (last_tick_ - tick >= ticks_.size()) return {};
  return ticks_[ticks_.size() - 1 - (last_tick_ - tick)];
}

void Referee::count(bool is_right) {
  ++verdict_.checked;
  verdict_.mismatches += is_right ? 0 : 1;
}

template <class Component>
bool Referee::has_true_value(const RemoteEntity& entity, std::size_t player) const {
  const std::optional<Component> value = entity.get<Component>();
  // A component with a rate of its own comes and goes on its own, and the latest update may have left it out.
  if (!value) return scene_.has_rates_by_component();
  const bool may_be_older = scene_.has_rates_by_component() && !entity.changed<Component>();
  const std::uint64_t oldest = may_be_older ? scene_.rules.back().period() + recovery_ticks : 0;
  for (std::uint64_t age = 0; age <= oldest; ++age) {
    const std::span<const Pose> poses = poses_at(entity.tick() - age);
    if (player < poses.size() && agrees(*value, poses[player])) return true;
  }
  return false;
}

void Referee::check_state(Watched& watched, const RemoteEntity& entity) {
  const std::scoped_lock lock{mutex_};
  const std::size_t player = indices_.at(entity.id());
  count(has_true_value<Position>(entity, player) && has_true_value<Heading>(entity, player));
  if (std::exchange(watched.ticks[player], entity.tick()) != entity.tick()) ++updates_;
}

std::vector<Referee::MatchRange> Referee::recent_matches(const Rule& rule, std::size_t viewer,
                                                         std::uint64_t now) const {
  std::vector<MatchRange> ranges(players_);
  for (std::uint64_t age = 0; age <= rule.period() + recovery_ticks; ++age) {
    const std::span<const Pose> poses = poses_at(now - age);
    std::vector<Match> matches;
    if (viewer < poses.size()) matches = matches_of(rule, poses, viewer, side_);
    matches.resize(players_, Match::no);
    for (std::size_t player = 0; player < players_; ++player)
      ranges[player] = {std::min(ranges[player].least, matches[player]),
                        std::max(ranges[player].most, matches[player])};
  }
  return ranges;
}

/// Whom a rule has selected all along must be there and recent, and whom none has selected must not be there.
void Referee::check_view(const Client& client, std::span<Punctuality> by_rule) {
  std::vector<bool> may_be_seen(players_);
  for (std::size_t index = 0; index < scene_.rules.size(); ++index) {
    const Rule& rule = scene_.rules[index];
    const std::vector<MatchRange> ranges = recent_matches(rule, indices_.at(client.avatar()), client.tick());
    for (const auto& [id, player] : indices_) {
      if (ranges[player].most != Match::no) may_be_seen[player] = true;
      if (ranges[player].least != Match::yes) continue;
      const auto entity = client.find(id);
      const std::uint64_t age =
          entity && has_all_of(rule, *entity) ? client.tick() - entity->tick() : UINT64_MAX;
      count(age < rule.period() + recovery_ticks);
      by_rule[index].due += 1;
      by_rule[index].on_time += age < rule.period() ? 1 : 0;
    }
  }
  for (const RemoteEntity& entity : client.entities()) count(may_be_seen[indices_.at(entity.id())]);
}

double Referee::updates_due(const Client& client) const {
  std::vector<double> rates(players_);
  for (const Rule& rule : scene_.rules) {
    const std::vector<Match> matches =
        matches_of(rule, poses_at(client.tick()), indices_.at(client.avatar()), side_);
    for (std::size_t player = 0; player < matches.size(); ++player) {
      if (matches[player] != Match::no) rates[player] = std::max(rates[player], rule.hz);
    }
  }
  return std::reduce(rates.begin(), rates.end());
}

}  // namespace crowd
