#include "cluster/simulation/invariant_checker.hpp"

#include "persistence/jetstream/log_record.hpp"
#include "persistence/storage/history.hpp"

#include <fmt/format.h>

#include <algorithm>

namespace shardless::simulation {

InvariantChecker::InvariantChecker(SimulatedClock& clock, SimulatedNats& nats, const std::string& world)
    : clock_(&clock),
      broker_(nats.inspect()),
      jetstream_(*broker_, clock, world, 0, [](const nats::Unavailable& why) { throw Error(why.what()); }),
      storage_(jetstream_.storage()) {
  nats.watch([this, log = "shardless-log." + world + '.'](const std::string& subject, const auto& message) {
    if (problem_ || !subject.starts_with(log)) return;
    try {
      audit(std::string_view{subject}.substr(log.size()), message);
    } catch (const Error& error) {
      report_violation(fmt::format("the log cannot be read: {}", error.what()));
    }
  });
}

void InvariantChecker::report_violation(const std::string& problem) {
  if (!problem_) problem_ = problem;
}

void InvariantChecker::audit(std::string_view subject, const nats::Broker::Stored& message) {
  const persistence::LogRecord record = persistence::decode_log_record(message.bytes, message.sequence);
  if (subject == "term.head") return audit_term(record.writer);
  if (subject.starts_with("term.")) return;
  if (record.writer != claimant_)
    return report_violation(fmt::format("a fenced process has written to the log in epoch {}", term_.epoch));
  if (subject == "journal.head") audit_journal();
  if (subject != "catalogue.head") return;
  for (const auto& [id, manifest] : persistence::list_snapshots(*storage_))
    saw_hash(manifest.tick, manifest.state_hash, "a snapshot");
}

void InvariantChecker::audit_term(std::uint64_t writer) {
  const cluster::Term term = cluster::read_term(jetstream_.read_term().term);
  if (term.epoch < term_.epoch || (term.epoch == term_.epoch && writer != claimant_))
    return report_violation(fmt::format("a fenced process has written a term in epoch {}", term_.epoch));
  if (term.outcome && !term.outcome->problem.empty()) failures_.push_back(term);
  term_ = term;
  claimant_ = writer;
  claims_.try_emplace(term.epoch, clock_->now());
}

void InvariantChecker::audit_journal() {
  const std::vector<persistence::StoredSegment> added = storage_->journal_after(journal_end());
  if (added.size() != 1 || added.front().first_tick != journal_end() + 1)
    return report_violation(fmt::format("the journal does not go on from tick {}", journal_end()));
  const persistence::Segment segment = persistence::open_segment(added.front());
  std::vector<WorldInput> given;
  for (std::uint64_t tick = segment.first_tick; tick <= segment.last_tick; ++tick) {
    std::ranges::copy(ticks_[{term_.epoch, tick}].inputs, std::back_inserter(given));
    journal_.push_back(term_.epoch);
  }
  if (encode(given) != encode(segment.inputs))
    report_violation(
        fmt::format("the journal up to tick {} has other inputs than were given", journal_end()));
  for (const auto& [tick, hash] : segment.hashes) saw_hash(tick, hash, "the journal");
}

void InvariantChecker::saw_visit(std::uint64_t epoch, const Visit& visit, bool is_pinned) {
  Tick& tick = ticks_[{epoch, visit.tick}];
  std::ranges::copy(visit.entities, std::back_inserter(tick.visited.at(visit.layer)));
  if (!is_pinned) return;
  tick.visited_by_pinned += visit.entities.size();
  if (visit.layer == 0)
    report_violation(fmt::format("a pinned worker has run the base layer in tick {}", visit.tick));
}

void InvariantChecker::saw_inputs(std::uint64_t epoch, std::uint64_t tick, std::vector<WorldInput> inputs) {
  ticks_[{epoch, tick}].inputs = std::move(inputs);
}

void InvariantChecker::check_owners(std::uint64_t epoch, std::uint64_t tick, std::size_t entities,
                                    std::string_view noun) {
  const auto fail = [&](const std::string& problem) {
    report_violation(fmt::format("in {} {} of epoch {}, {}", noun, tick, epoch, problem));
  };
  auto& base = ticks_[{epoch, tick}].visited[0];
  std::ranges::sort(base);
  if (const auto twice = std::ranges::adjacent_find(base); twice != base.end())
    return fail(fmt::format("entity {} had two owners", to_string(*twice)));
  if (base.size() != entities)
    return fail(fmt::format("{} of {} entities had an owner", base.size(), entities));

  // The run that has just landed, unless it came out of a snapshot.
  const auto start = ticks_.find({epoch, tick + 1 - layer_period});
  if (tick % layer_period != 0 || start == ticks_.end()) return;
  auto& [in_base, in_layer] = start->second.visited;
  std::ranges::sort(in_base);
  std::ranges::sort(in_layer);
  if (in_layer != in_base)
    return fail(fmt::format("the layer had {} owners for {} entities", in_layer.size(), in_base.size()));
  if (const std::size_t pinned = start->second.visited_by_pinned; pinned != 0 && pinned != in_layer.size())
    fail("a pinned layer ran on other workers too");
}

void InvariantChecker::check_replay(std::uint64_t epoch, std::uint64_t opened_at) {
  const auto first = ticks_.lower_bound({epoch, 1});
  if (first == ticks_.end() || first->first.first != epoch) return;
  if (opened_at > journal_end())
    return report_violation(fmt::format("epoch {} has replayed past the journal", epoch));
  for (std::uint64_t tick = first->first.second; tick <= opened_at; ++tick, ++replayed_ticks_) {
    const std::vector<EntityId>& original = ticks_[{journal_[tick - 1], tick}].visited[0];
    check_owners(epoch, tick, original.size(), "replayed tick");
    if (!std::ranges::is_permutation(ticks_[{epoch, tick}].visited[0], original))
      report_violation(fmt::format("epoch {} has replayed tick {} for other entities", epoch, tick));
  }
}

void InvariantChecker::check_durable(std::uint64_t epoch, std::uint64_t tick) {
  if (tick > journal_end() || journal_[tick - 1] != epoch)
    report_violation(
        fmt::format("tick {} of epoch {} counts as durable, and is not in the journal", tick, epoch));
}

void InvariantChecker::saw_hash(std::uint64_t tick, const std::string& hash, const std::string& source) {
  hashes_[tick].try_emplace(hash, source);
}

std::size_t InvariantChecker::journalled_inputs() const {
  std::size_t count = 0;
  for (std::uint64_t tick = 1; tick <= journal_end(); ++tick)
    count += ticks_.at({journal_[tick - 1], tick}).inputs.size();
  return count;
}

void InvariantChecker::compare_with_unbroken_run(std::uint64_t seed, int walkers) {
  if (!hashes_.empty() && hashes_.rbegin()->first > journal_end())
    return report_violation(
        fmt::format("the journal ends before tick {}, which has a hash", hashes_.rbegin()->first));
  World world{make_game([](const Visit&) {}, {}, walkers), {.seed = seed, .threads = 1, .cells = 1}};
  while (!problem_) {
    for (const auto& [hash, source] : hashes_[world.tick()]) {
      if (hash != world.state_hash())
        report_violation(
            fmt::format("{} has another hash for tick {} than an unbroken run", source, world.tick()));
    }
    if (world.tick() == journal_end()) return;
    Tick& next = ticks_[{journal_[world.tick()], world.tick() + 1}];
    std::ranges::sort(next.visited[0]);
    if (next.visited[0] != world.entities())
      report_violation(
          fmt::format("tick {} ran for other entities than in an unbroken run", world.tick() + 1));
    for (const WorldInput& input : next.inputs) world.submit(input);
    world.step();
  }
}

}  // namespace shardless::simulation
