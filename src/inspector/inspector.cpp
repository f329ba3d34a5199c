#include "inspector/inspector.hpp"

#include "base/json/reading.hpp"
#include "base/process/this_process.hpp"
#include "base/system/activity.hpp"
#include "base/system/entropy.hpp"
#include "inspector/monitoring/metrics.hpp"
#include "inspector/monitoring/watchdog.hpp"
#include "persistence/world_backend.hpp"

#include <fmt/format.h>

namespace shardless::inspector {
namespace {

std::uint64_t requested_steps(const ApiRequest& request) {
  constexpr std::uint64_t max_steps = 100'000;
  const JsonNode root = parse_json(request.body.empty() ? "{}" : request.body);
  const Json body{root};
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

Inspector::Inspector(InspectedWorld inspected, InspectorState& inspector_state)
    : inspected_(std::move(inspected)),
      state_(&inspector_state),
      session_{unique_id()},
      opening_tick_(world().tick()),
      heartbeat_{.label = label_of_this_process(),
                 .seconds = in_seconds(stuck_after(plan_of(world()).world.tick_hz))},
      open_(inspector_state.request_queue, from_seconds(heartbeat_.seconds)) {
  inspector_state.ticks.forget_after(world().tick());
  const auto record = [&inspector_state](const std::shared_ptr<const Frame>& frame) {
    inspector_state.faults.add(*frame);
  };
  inspected_.live != nullptr ? inspected_.live->subscribe({}, record)
                             : inspected_.replay->subscribe({}, record);
  if (inspected_.live != nullptr) {
    for (const WorldInput& input : LiveWorldAccess::pending_inputs(*inspected_.live)) list_edit(input);
  }
  send_heartbeat();
}

Inspector::~Inspector() {
  heartbeat_.seconds = 0;
  state_->request_queue.send_heartbeat(heartbeat_);
}

const World& Inspector::world() const {
  return inspected_.live != nullptr ? inspected_.live->world() : inspected_.replay->world();
}

std::uint64_t Inspector::durable_tick() const {
  return inspected_.live != nullptr ? inspected_.live->durable_tick() : inspected_.replay->last_tick();
}

std::vector<ServiceGauge> Inspector::services() const {
  return inspected_.live != nullptr ? LiveWorldAccess::service_gauges(*inspected_.live)
                                    : std::vector<ServiceGauge>{};
}

void Inspector::send_heartbeat() {
  constexpr std::chrono::milliseconds period{100};
  next_heartbeat_ = system_clock().now() + period;
  state_->request_queue.send_heartbeat(heartbeat_);
  if (history_reader_) history_reader_->set_last_tick(durable_tick());
}

void Inspector::poll() {
  if (system_clock().now() >= next_heartbeat_) send_heartbeat();
  state_->request_queue.poll([this](PendingRequest& pending) { take(pending); });
  // A world that runs must not wait for the disk.
  state_->paused ? finish_edits() : reply_to_stored_edits();
  // What has been timed so far is no part of the next tick.
  TimedActivity::take_times();
}

void Inspector::after_tick(Duration took) {
  const double seconds = in_seconds(took);
  state_->ticks.add(world(), seconds, seconds * plan_of(world()).world.tick_hz > 1);
  state_->request_queue.add_budget(from_seconds(seconds * request_time_share));
}

void Inspector::take(PendingRequest& pending) {
  const ApiRequest& request = pending.request();
  if (request.kind == ApiRequest::Kind::get && request.is_about_the_past() && !inspected_.location.empty())
    return submit_to_history_reader(pending);
  if (request.is_edit()) return take_edit(pending);
  pending.reply_with([&]() -> ApiResponse {
    if (request.kind == ApiRequest::Kind::metrics)
      return {200, world_metrics(world(), *state_, durable_tick()) + service_metrics(services())};
    return {200, request.kind == ApiRequest::Kind::post ? run_command(request) : read(request)};
  });
}

void Inspector::submit_to_history_reader(PendingRequest& pending) {
  if (!history_reader_) history_reader_.emplace(inspected_.game, inspected_.location, inspected_.replaying);
  history_reader_->set_last_tick(durable_tick());
  history_reader_->submit(std::move(pending), std::max(world().tick(), durable_tick()));
}

void Inspector::need_saved_world() const {
  if (inspected_.location.empty()) throw ApiError(409, "this world is not kept; run it with --world FILE");
}

LiveWorld& Inspector::need_live_world() const {
  if (inspected_.live == nullptr) throw ApiError(409, "a replay cannot be changed");
  return *inspected_.live;
}

std::string Inspector::read(const ApiRequest& request) const {
  const std::string& path = request.path;
  if (request.is_about_the_past()) need_saved_world();
  if (path == "status") return status(Parameters{request, {"since"}}.whole("since"));
  const auto is = [&](std::string_view name) {
    if (path == name) check_parameters(request, {});
    return path == name;
  };
  if (is("game")) return game_response(inspected_.name, inspected_.game, world());
  if (is("workers")) return workers_response(world());
  if (is("systems")) return systems_response(world());
  if (is("services")) return services_response(world(), services());
  if (is("faults")) return state_->faults.json(world().tick());
  if (is("edits")) return edits_response();
  if (is("queues")) return queues_response(world(), queues_of(world(), read_gauges(world()), durable_tick()));
  if (is("gateways"))
    return JsonObject{}.add("gateways", json_array(inspected_.gateways(), gateway_json)).json();
  return state_response(world(), request);
}

std::string Inspector::run_command(const ApiRequest& request) {
  const std::string& path = request.path;
  check_parameters(request, {});
  if (path == "pause" || path == "resume" || path == "step") {
    state_->steps_left = path == "step" ? state_->steps_left + requested_steps(request) : 0;
    state_->paused = path != "resume";
    return status(std::nullopt);
  }
  if (path != "snapshot") refuse_path(request);
  LiveWorld& live = need_live_world();
  need_saved_world();
  if (LiveWorldAccess::is_saving(live)) throw ApiError(409, "a snapshot is still being written");
  live.snapshot();
  return JsonObject{}.add("tick", world().tick()).json();
}

void Inspector::take_edit(PendingRequest& pending) {
  ApiResponse response = ApiResponse::of([&]() -> ApiResponse {
    check_parameters(pending.request(), {});
    LiveWorld& live = need_live_world();
    const WorldInput input =
        LiveWorldAccess::submit_durably(live, requested_edit(world(), pending.request()));
    return {200, list_edit(input).members().add("session", session_).json()};
  });
  if (response.status != 200) return pending.reply(std::move(response));
  pending_edits_.emplace_back(std::move(pending), std::move(response));
}

void Inspector::reply_to_stored_edits() {
  while (!pending_edits_.empty() &&
         pending_edits_.size() > LiveWorldAccess::unstored_inputs(*inspected_.live)) {
    auto& [pending, response] = pending_edits_.front();
    pending.reply(std::move(response));
    pending_edits_.pop_front();
  }
}

void Inspector::finish_edits() {
  if (pending_edits_.empty()) return;
  LiveWorldAccess::wait_for_inputs(*inspected_.live);
  reply_to_stored_edits();
}

const ListedEdit& Inspector::list_edit(const WorldInput& input) {
  if (edits_.size() == max_listed_edits) edits_.pop_front();
  ++edits_taken_;
  return edits_.emplace_back(listed_edit(world(), input));
}

JsonObject Inspector::session_members() const {
  return JsonObject{}.add("tick", world().tick()).add("session", session_).add("opening_tick", opening_tick_);
}

std::string Inspector::edits_response() const {
  return session_members().add("edits", json_array(edits_, std::mem_fn(&ListedEdit::members))).json();
}

std::string Inspector::status(std::optional<std::uint64_t> since) const {
  const auto& recent = state_->ticks.recent;
  const std::uint64_t after = since.value_or(std::max<std::uint64_t>(world().tick(), 1) - 1);
  const std::vector<TickLog::Entry> ticks{std::ranges::upper_bound(recent, after, {}, &TickLog::Entry::tick),
                                          recent.end()};
  return session_members()
      .add("entities", world().size())
      .add("cells", world().statistics().cells)
      .add("workers", world().options().workers)
      .add("paused", state_->paused)
      .add("steps_left", state_->steps_left)
      .add("is_replay", inspected_.replay != nullptr)
      .add("is_kept", !inspected_.location.empty())
      .add("durable_tick", durable_tick())
      .add("edits", edits_taken_)
      .add("faults", state_->faults.total())
      .add("ticks", json_array(ticks, tick_json))
      .json();
}

}  // namespace shardless::inspector
