#include "inspect/archive.hpp"

#include "core/number_text.hpp"
#include "inspect/answers.hpp"
#include "storage/location.hpp"
#include "storage/playback.hpp"

#include <fmt/core.h>

namespace shardless::inspect {

Archive::Archive(const Game& game, std::string location, ReplayOptions options)
    : game_(&game),
      location_(std::move(location)),
      options_(std::move(options)),
      thread_([this](const std::stop_token& stop) { work(stop); }) {}

void Archive::ask(Request request, std::uint64_t last_tick) {
  const std::scoped_lock lock{mutex_};
  if (waiting_.size() == max_waiting) return;
  waiting_.emplace_back(std::move(request), last_tick);
  asked_.notify_one();
}

void Archive::work(const std::stop_token& stop) {
  while (!stop.stop_requested()) {
    std::unique_lock lock{mutex_};
    if (!asked_.wait_for(lock, stop, std::chrono::minutes{1}, [&] { return !waiting_.empty(); })) {
      lock.unlock();
      replay_.reset();
      continue;
    }
    Request request = std::move(waiting_.front().first);
    const std::uint64_t last_tick = waiting_.front().second;
    waiting_.pop_front();
    lock.unlock();
    try {
      request.answer([&] { return answer(request, last_tick, stop); });
    } catch (const std::exception& error) {
      replay_.reset();
      request.reply(Answer::error(500, error.what()));
    }
  }
}

std::vector<std::uint64_t> Archive::snapshots() const {
  const std::string build = storage::build_of(*game_, options_.build);
  std::vector<std::uint64_t> ticks;
  for (const auto& [id, manifest] :
       storage::list_snapshots(*storage::open_location(location_, options_.nats))) {
    // Ticks that another build ran may follow one of its snapshots.
    if (manifest.build != build) ticks.clear();
    if (ticks.empty() || ticks.back() != manifest.tick) ticks.push_back(manifest.tick);
  }
  return ticks;
}

void Archive::start_before(std::uint64_t tick) {
  // A restore costs about as much as these.
  constexpr std::uint64_t few_ticks = 10;
  const bool can_go_on = replay_ && replay_->world().tick() <= tick && tick <= replay_->last_tick();
  if (can_go_on && tick - replay_->world().tick() <= few_ticks) return;
  const std::vector<std::uint64_t> ticks = snapshots();
  const auto after = std::ranges::upper_bound(ticks, tick);
  if (after == ticks.begin()) throw InputError(fmt::format("the saved world no longer has tick {}", tick));
  options_.from = *std::prev(after);
  if (!can_go_on || *options_.from > replay_->world().tick()) replay_.emplace(*game_, location_, options_);
}

std::string Archive::answer(const Request& request, std::uint64_t last_tick, const std::stop_token& stop) {
  const Question& question = request.question();
  if (question.path == "history") {
    check_parameters(question, {});
    const std::vector<std::uint64_t> ticks = snapshots();
    if (ticks.empty()) throw Refusal(503, "the first snapshot is still being written");
    return JsonObject{}
        .add("first_tick", ticks.front())
        .add("last_tick", std::max(last_tick, ticks.back()))
        .add("snapshots", ticks)
        .json();
  }
  const std::string& text = question.query.at("at");
  const auto tick = parse_number<std::uint64_t>(text);
  if (!tick || *tick > last_tick)
    throw InputError(
        fmt::format("at takes a tick up to {}, where the saved world ends, not '{}'", last_tick, text));
  start_before(*tick);
  if (*tick > replay_->last_tick())
    throw InputError(fmt::format("this build can replay only up to tick {}", replay_->last_tick()));
  for (; replay_->world().tick() < *tick; replay_->step()) {
    if (stop.stop_requested() || request.has_expired())
      throw Refusal(503, "the replay has not reached that tick");
  }
  return state_answer(replay_->world(), question);
}

}  // namespace shardless::inspect
