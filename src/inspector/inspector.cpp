#include "inspector/inspector.hpp"

#include "base/json/reading.hpp"
#include "base/process/this_process.hpp"
#include "base/system/activity.hpp"
#include "base/system/entropy.hpp"
#include "inspector/monitoring/metrics.hpp"
#include "inspector/monitoring/watchdog.hpp"
#include "persistence/world_backend.hpp"

#include <fmt/core.h>

namespace shardless::inspector {
namespace {

std::uint64_t steps_asked(const ApiRequest& question) {
  constexpr std::uint64_t max_steps = 100'000;
  const JsonNode root = parse_json(question.body.empty() ? "{}" : question.body);
  const Json body{root, ""};
  body.allow_only({"ticks"});
  return body.find("ticks") ? number_between(body["ticks"], 1, max_steps) : 1;
}

JsonObject tick_json(const TickLog::Entry& entry) {
  const TickStatistics& counts = entry.statistics;
  return JsonObject{}
      .add("tick", entry.tick)
      .add("ms", entry.seconds * 1000)
      .add("entities", counts.entities)
      .add("cells", counts.cells)
      .add("splits", counts.splits)
      .add("merges", counts.merges)
      .add("handovers", counts.handovers)
      .add("ghosts_sent", counts.ghosts_sent)
      .add("messages", counts.messages)
      .add("batch_bytes", counts.batch_bytes);
}

JsonObject gateway_json(const std::pair<const std::uint64_t, std::string>& gateway) {
  return JsonObject{}.add("id", EntityId{gateway.first}).add("label", gateway.second);
}

}  // namespace

Inspector::Inspector(InspectedWorld subject, InspectorState& inspector_state)
    : subject_(std::move(subject)),
      inspector_state_(&inspector_state),
      session_{unique_id()},
      opening_tick_(world().tick()),
      heartbeat_{.label = label_of_this_process(),
                 .seconds = in_seconds(stuck_after(plan_of(world()).world.tick_hz))},
      open_(inspector_state.request_queue, from_seconds(heartbeat_.seconds)) {
  inspector_state.ticks.forget_after(world().tick());
  const auto record = [&inspector_state](const std::shared_ptr<const Frame>& frame) {
    inspector_state.faults.add(*frame);
  };
  subject_.live != nullptr ? subject_.live->subscribe({}, record) : subject_.replay->subscribe({}, record);
  if (subject_.live != nullptr) {
    for (const WorldInput& input : LiveWorldAccess::pending_inputs(*subject_.live)) list_edit(input);
  }
  beat();
}

Inspector::~Inspector() {
  heartbeat_.seconds = 0;
  inspector_state_->request_queue.beat(heartbeat_);
}

const World& Inspector::world() const {
  return subject_.live != nullptr ? subject_.live->world() : subject_.replay->world();
}

std::uint64_t Inspector::durable_tick() const {
  return subject_.live != nullptr ? subject_.live->durable_tick() : subject_.replay->last_tick();
}

std::vector<ServiceGauge> Inspector::services() const {
  return subject_.live != nullptr ? LiveWorldAccess::service_gauges(*subject_.live)
                                  : std::vector<ServiceGauge>{};
}

void Inspector::beat() {
  constexpr std::chrono::milliseconds period{100};
  next_beat_ = system_clock().now() + period;
  inspector_state_->request_queue.beat(heartbeat_);
  if (history_reader_) history_reader_->set_last_tick(durable_tick());
}

void Inspector::attend() {
  if (system_clock().now() >= next_beat_) beat();
  inspector_state_->request_queue.attend([this](PendingRequest& request) { take(request); });
  // A world that runs must not wait for the disk.
  inspector_state_->paused ? finish_edits() : answer_stored_edits();
  // What has been timed so far is no part of the next tick.
  TimedActivity::take_times();
}

void Inspector::after_tick(Duration took) {
  const double seconds = in_seconds(took);
  inspector_state_->ticks.add(world(), seconds, seconds * plan_of(world()).world.tick_hz > 1);
  inspector_state_->request_queue.grant(from_seconds(seconds * share_for_answers));
}

void Inspector::take(PendingRequest& request) {
  const ApiRequest& question = request.question();
  if (question.kind == ApiRequest::Kind::get && question.is_about_the_past() && !subject_.location.empty())
    return ask_history_reader(request);
  if (question.is_edit()) return take_edit(request);
  request.answer([&]() -> ApiResponse {
    if (question.kind == ApiRequest::Kind::metrics)
      return {200, world_metrics(world(), *inspector_state_, durable_tick()) + service_metrics(services())};
    return {200, question.kind == ApiRequest::Kind::post ? obey(question) : read(question)};
  });
}

void Inspector::ask_history_reader(PendingRequest& request) {
  if (!history_reader_) history_reader_.emplace(subject_.game, subject_.location, subject_.replaying);
  history_reader_->set_last_tick(durable_tick());
  history_reader_->ask(std::move(request), std::max(world().tick(), durable_tick()));
}

void Inspector::need_saved_world() const {
  if (subject_.location.empty()) throw ApiError(409, "this world is not kept; run it with --world FILE");
}

LiveWorld& Inspector::need_live_world() const {
  if (subject_.live == nullptr) throw ApiError(409, "a replay cannot be changed");
  return *subject_.live;
}

std::string Inspector::read(const ApiRequest& question) const {
  const std::string& path = question.path;
  if (question.is_about_the_past()) need_saved_world();
  if (path == "status") return status(Parameters{question, {"since"}}.whole("since"));
  const auto is = [&](std::string_view name) {
    if (path == name) check_parameters(question, {});
    return path == name;
  };
  if (is("game")) return game_answer(subject_.name, subject_.game, world());
  if (is("workers")) return workers_answer(world());
  if (is("systems")) return systems_answer(world());
  if (is("services")) return services_answer(world(), services());
  if (is("faults")) return inspector_state_->faults.answer(world().tick());
  if (is("edits")) return edits_answer();
  if (is("queues")) return queues_answer(world(), queues_of(world(), read_gauges(world()), durable_tick()));
  if (is("gateways"))
    return JsonObject{}.add("gateways", json_array(subject_.gateways(), gateway_json)).json();
  return state_answer(world(), question);
}

std::string Inspector::obey(const ApiRequest& question) {
  const std::string& path = question.path;
  check_parameters(question, {});
  if (path == "pause" || path == "resume" || path == "step") {
    inspector_state_->steps_left = path == "step" ? inspector_state_->steps_left + steps_asked(question) : 0;
    inspector_state_->paused = path != "resume";
    return status(std::nullopt);
  }
  if (path != "snapshot") refuse_path(question);
  LiveWorld& live = need_live_world();
  need_saved_world();
  if (LiveWorldAccess::is_saving(live)) throw ApiError(409, "a snapshot is still being written");
  live.snapshot();
  return JsonObject{}.add("tick", world().tick()).json();
}

void Inspector::take_edit(PendingRequest& request) {
  ApiResponse answer = ApiResponse::of([&]() -> ApiResponse {
    check_parameters(request.question(), {});
    LiveWorld& live = need_live_world();
    const WorldInput& input =
        LiveWorldAccess::submit_durably(live, requested_edit(world(), request.question()));
    return {200, list_edit(input).members().add("session", session_).json()};
  });
  if (answer.status != 200) return request.reply(std::move(answer));
  unanswered_edits_.emplace_back(std::move(request), std::move(answer));
}

void Inspector::answer_stored_edits() {
  while (!unanswered_edits_.empty() &&
         unanswered_edits_.size() > LiveWorldAccess::unstored_inputs(*subject_.live)) {
    auto& [request, answer] = unanswered_edits_.front();
    request.reply(std::move(answer));
    unanswered_edits_.pop_front();
  }
}

void Inspector::finish_edits() {
  if (unanswered_edits_.empty()) return;
  LiveWorldAccess::wait_for_inputs(*subject_.live);
  answer_stored_edits();
}

const ListedEdit& Inspector::list_edit(const WorldInput& input) {
  if (edits_.size() == max_listed_edits) edits_.pop_front();
  ++edits_taken_;
  return edits_.emplace_back(listed_edit(world(), input));
}

JsonObject Inspector::opening() const {
  return JsonObject{}.add("tick", world().tick()).add("session", session_).add("opening_tick", opening_tick_);
}

std::string Inspector::edits_answer() const {
  return opening().add("edits", json_array(edits_, std::mem_fn(&ListedEdit::members))).json();
}

std::string Inspector::status(std::optional<std::uint64_t> since) const {
  const auto& recent = inspector_state_->ticks.recent;
  const std::uint64_t after = since.value_or(std::max<std::uint64_t>(world().tick(), 1) - 1);
  const std::vector<TickLog::Entry> ticks{std::ranges::upper_bound(recent, after, {}, &TickLog::Entry::tick),
                                          recent.end()};
  return opening()
      .add("entities", world().size())
      .add("cells", world().statistics().cells)
      .add("workers", world().options().workers)
      .add("paused", inspector_state_->paused)
      .add("steps_left", inspector_state_->steps_left)
      .add("is_replay", subject_.replay != nullptr)
      .add("is_kept", !subject_.location.empty())
      .add("durable_tick", durable_tick())
      .add("edits", edits_taken_)
      .add("faults", inspector_state_->faults.total())
      .add("ticks", json_array(ticks, tick_json))
      .json();
}

}  // namespace shardless::inspector
