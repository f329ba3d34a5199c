#include "inspector/history_reader.hpp"

#include "base/text/number_text.hpp"
#include "inspector/api/responses.hpp"
#include "persistence/journal/playback.hpp"
#include "persistence/storage/location.hpp"

#include <fmt/format.h>

namespace shardless::inspector {
namespace {

/// Returns false if it had to answer with a 500.
bool reply_or_fail(PendingRequest& pending, detail::FunctionRef<std::string()> make) {
  try {
    pending.reply_with([&] { return ApiResponse{.body = make()}; });
    return true;
  } catch (const std::exception& error) {
    pending.reply(ApiResponse::error(500, error.what()));
    return false;
  }
}

}  // namespace

HistoryReader::HistoryReader(const Game& game, std::string location, ReplayOptions options)
    : game_(&game),
      location_(std::move(location)),
      options_(std::move(options)),
      thread_([this](const std::stop_token& stop) { work(stop); }) {}

void HistoryReader::set_last_tick(std::uint64_t tick) {
  const std::scoped_lock lock{mutex_};
  if (last_tick_.exchange(tick) != tick && !waiting_.empty()) submitted_.notify_one();
}

void HistoryReader::submit(PendingRequest pending, std::uint64_t latest) {
  const auto& query = pending.request().query;
  std::string viewer = query.contains("viewer") ? query.at("viewer") : "";
  std::optional<std::uint64_t> tick;
  if (pending.request().path != "history") {
    const std::string& text = query.at("at");
    tick = parse_number<std::uint64_t>(text);
    if (!tick || *tick > latest)
      return pending.reply(ApiResponse::error(
          400, fmt::format("at takes a tick up to {}, where the world ends, not '{}'", latest, text)));
  }
  const auto is_abandoned = [&](const Job& job) {
    return tick && job.tick && job.tick != tick && !viewer.empty() && job.viewer == viewer;
  };
  // Their replies must not be made under the lock.
  std::list<Job> dropped;
  const std::scoped_lock lock{mutex_};
  for (Job& job : running_) job.is_abandoned = job.is_abandoned || is_abandoned(job);
  for (auto next = waiting_.begin(); next != waiting_.end();) {
    const auto job = next++;
    if (is_abandoned(*job) || job->pending.has_expired()) dropped.splice(dropped.end(), waiting_, job);
  }
  if (waiting_.size() == max_waiting) return;
  waiting_.emplace_back(std::move(pending), tick, std::move(viewer));
  submitted_.notify_one();
}

void HistoryReader::work(const std::stop_token& stop) {
  const auto next_job = [&] {
    return std::ranges::find_if(waiting_, [&](const Job& job) { return job.tick.value_or(0) <= last_tick_; });
  };
  while (!stop.stop_requested()) {
    std::unique_lock lock{mutex_};
    running_.clear();
    if (!submitted_.wait_for(lock, stop, std::chrono::minutes{1},
                             [&] { return next_job() != waiting_.end(); })) {
      lock.unlock();
      replay_.reset();
      continue;
    }
    running_.splice(running_.end(), waiting_, next_job());
    Job& job = running_.front();
    lock.unlock();
    if (!reply_or_fail(job.pending, [&] { return run_job(job, stop); })) replay_.reset();
  }
}

void HistoryReader::reply_to_history() {
  std::unique_lock lock{mutex_};
  const auto found = std::ranges::find_if(waiting_, [](const Job& job) { return !job.tick; });
  if (found == waiting_.end()) return;
  PendingRequest pending = std::move(found->pending);
  waiting_.erase(found);
  lock.unlock();
  reply_or_fail(pending, [&] { return history(pending.request()); });
}

std::vector<std::uint64_t> HistoryReader::snapshots() const {
  const std::string build = persistence::build_of(*game_, options_.build, options_.flags);
  std::vector<std::uint64_t> ticks;
  for (const auto& [id, manifest] :
       persistence::list_snapshots(*persistence::open_location(location_, options_.nats))) {
    // Ticks that another build ran may follow one of its snapshots.
    if (manifest.build != build) ticks.clear();
    if (ticks.empty() || ticks.back() != manifest.tick) ticks.push_back(manifest.tick);
  }
  return ticks;
}

void HistoryReader::start_before(std::uint64_t tick) {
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

std::string HistoryReader::history(const ApiRequest& request) const {
  check_parameters(request, {});
  const std::vector<std::uint64_t> ticks = snapshots();
  if (ticks.empty()) throw ApiError(503, "the first snapshot is still being written");
  return JsonObject{}
      .add("first_tick", ticks.front())
      .add("last_tick", std::max(last_tick_.load(), ticks.back()))
      .add("snapshots", ticks)
      .json();
}

std::string HistoryReader::run_job(const Job& job, const std::stop_token& stop) {
  ApiRequest request = job.pending.request();
  if (!job.tick) return history(request);
  start_before(*job.tick);
  if (*job.tick > replay_->last_tick())
    throw InputError(fmt::format("this build can replay only up to tick {}", replay_->last_tick()));
  for (; replay_->world().tick() < *job.tick; replay_->step()) {
    if (stop.stop_requested() || job.pending.has_expired() || job.is_abandoned)
      throw ApiError(503, "the replay has not reached that tick");
    reply_to_history();
  }
  request.query.erase("viewer");
  return state_response(replay_->world(), request);
}

}  // namespace shardless::inspector
