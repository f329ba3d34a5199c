#include "cluster/wire/wire_interconnect.hpp"

#include <shardless/detail/base/codec.hpp>

namespace shardless::cluster {

/// The round and the kind come last, so that a large batch need not be moved to make room for them.
void WireInterconnect::post(WorkerIndex to, std::uint64_t round, Kind kind, Bytes bytes) {
  std::ranges::copy(encode(std::pair{round, kind}), std::back_inserter(bytes));
  wire_->send(to, lane_, std::move(bytes));
}

void WireInterconnect::take_in(Wire::Message message) {
  constexpr std::size_t trailer = sizeof(std::uint64_t) + sizeof(Kind);
  if (message.bytes.size() < trailer) throw InputError("damaged data: a message of a round is too short");
  const auto [round, kind] = decode<std::pair<std::uint64_t, Kind>>(std::span{message.bytes}.last(trailer));
  message.bytes.resize(message.bytes.size() - trailer);
  Progress& progress = rounds_[round];
  if (kind == Kind::batch) {
    progress.batches.push_back(std::move(message));
  } else if (kind == Kind::upward) {
    auto part = decode<Summary>(message.bytes);
    for (const auto& [worker, batches] : part.batches_for) progress.summary.batches_for[worker] += batches;
    progress.summary.notes.merge(part.notes);
    count_contribution(round);
  } else {
    progress.summary = decode<Summary>(message.bytes);
    pass_down(round);
  }
}

void WireInterconnect::take_in_all() {
  while (auto message = wire_->poll(lane_)) take_in(std::move(*message));
}

void WireInterconnect::send(std::uint64_t round, WorkerIndex to, Bytes batch) {
  ++rounds_[round].summary.batches_for[to];
  post(to, round, Kind::batch, std::move(batch));
}

void WireInterconnect::reduce(std::uint64_t round, Bytes note) {
  rounds_.erase(rounds_.begin(), rounds_.lower_bound(round));
  if (!note.empty()) rounds_[round].summary.notes.emplace(self(), std::move(note));
  count_contribution(round);
}

void WireInterconnect::count_contribution(std::uint64_t round) {
  Progress& progress = rounds_[round];
  if (++progress.contributions <= tree_.children()) return;
  self() == 0 ? pass_down(round)
              : post(ReductionTree::parent_of(self()), round, Kind::upward, encode(progress.summary));
}

void WireInterconnect::pass_down(std::uint64_t round) {
  Progress& progress = rounds_[round];
  progress.reduced = true;
  for (WorkerIndex child = tree_.first_child; child < tree_.end_of_children; ++child) {
    Summary part{.notes = progress.summary.notes};
    for (const auto& entry : progress.summary.batches_for) {
      if (ReductionTree::is_below(entry.first, child)) part.batches_for.insert(entry);
    }
    post(child, round, Kind::downward, encode(part));
  }
}

std::optional<Interconnect::Reduction> WireInterconnect::poll_reduction(std::uint64_t round) {
  take_in_all();
  Progress& progress = rounds_[round];
  if (!progress.reduced) return std::nullopt;
  Reduction reduction{progress.summary.batches_for[self()], std::vector<Bytes>(workers())};
  for (auto& [worker, note] : progress.summary.notes) reduction.notes.at(worker) = std::move(note);
  return reduction;
}

std::optional<Interconnect::Batch> WireInterconnect::poll_batch(std::uint64_t round) {
  take_in_all();
  std::deque<Batch>& batches = rounds_[round].batches;
  if (batches.empty()) return std::nullopt;
  Batch batch = std::move(batches.front());
  batches.pop_front();
  return batch;
}

}  // namespace shardless::cluster
