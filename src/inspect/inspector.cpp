#include "inspect/inspector.hpp"

#include "inspect/answers.hpp"
#include "inspect/metrics.hpp"
#include "json/reading.hpp"
#include "storage/premises.hpp"

#include <fmt/core.h>

namespace shardless::inspect {
namespace {

std::uint64_t steps_asked(const Question& question) {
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

Inspector::Inspector(Subject subject, Office& office)
    : subject_(std::move(subject)), office_(&office), hours_(office.desk) {}

const World& Inspector::world() const {
  return subject_.live != nullptr ? subject_.live->world() : subject_.replay->world();
}

std::uint64_t Inspector::durable_tick() const {
  return subject_.live != nullptr ? subject_.live->durable_tick() : subject_.replay->last_tick();
}

void Inspector::attend() {
  office_->desk.attend([this](Request& request) { take(request); });
}

void Inspector::after_tick(Duration took) {
  const double seconds = in_seconds(took);
  office_->ticks.add(world(), seconds, seconds * plan_of(world()).world.tick_hz > 1);
  office_->desk.grant(from_seconds(seconds * share_for_answers));
}

void Inspector::take(Request& request) {
  const Question& question = request.question();
  if (question.kind == Question::Kind::get && question.is_about_the_past() && !subject_.location.empty()) {
    if (!archive_) archive_.emplace(subject_.game, subject_.location, subject_.replaying);
    return archive_->ask(std::move(request), durable_tick());
  }
  request.answer([&] {
    if (question.kind == Question::Kind::metrics) return world_metrics(world(), *office_, durable_tick());
    return question.kind == Question::Kind::post ? obey(question) : read(question);
  });
}

void Inspector::need_saved_world() const {
  if (subject_.location.empty()) throw Refusal(409, "this world is not kept; run it with --world FILE");
}

std::string Inspector::read(const Question& question) const {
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
  if (is("queues")) return queues_answer(world(), queues_of(world(), read_gauges(world()), durable_tick()));
  if (is("gateways"))
    return JsonObject{}.add("gateways", json_array(subject_.gateways(), gateway_json)).json();
  return state_answer(world(), question);
}

std::string Inspector::obey(const Question& question) {
  const std::string& path = question.path;
  check_parameters(question, {});
  if (path == "pause" || path == "resume" || path == "step") {
    office_->steps_left = path == "step" ? office_->steps_left + steps_asked(question) : 0;
    office_->paused = path != "resume";
    return status(std::nullopt);
  }
  if (path != "snapshot" && !path.starts_with("entities/")) refuse_path(question);
  if (subject_.live == nullptr) throw Refusal(409, "a replay cannot be changed");
  if (path != "snapshot") {
    subject_.live->submit({.bytes = requested_edit(world(), question)});
    edited_tick_ = world().tick() + 1;
    return JsonObject{}.add("tick", edited_tick_).json();
  }
  need_saved_world();
  if (LiveAccess::is_saving(*subject_.live)) throw Refusal(409, "a snapshot is still being written");
  subject_.live->snapshot();
  return JsonObject{}.add("tick", world().tick()).json();
}

std::string Inspector::status(std::optional<std::uint64_t> since) const {
  const auto& recent = office_->ticks.recent;
  const std::uint64_t after = since.value_or(std::max<std::uint64_t>(world().tick(), 1) - 1);
  const std::vector<TickLog::Entry> ticks{std::ranges::upper_bound(recent, after, {}, &TickLog::Entry::tick),
                                          recent.end()};
  return JsonObject{}
      .add("tick", world().tick())
      .add("entities", world().size())
      .add("cells", world().statistics().cells)
      .add("workers", world().options().workers)
      .add("paused", office_->paused)
      .add("steps_left", office_->steps_left)
      .add("is_replay", subject_.replay != nullptr)
      .add("is_kept", !subject_.location.empty())
      .add("durable_tick", durable_tick())
      .add("ticks", json_array(ticks, tick_json))
      .json();
}

}  // namespace shardless::inspect
