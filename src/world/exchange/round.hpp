#pragma once

#include "world/exchange/interconnect.hpp"

#include <shardless/detail/base/function_ref.hpp>
#include <shardless/world/frame.hpp>

#include <map>

namespace shardless {

/// The parts of a batch or of a note. Each is a run of records of one kind.
enum class RecordKind : std::uint8_t {
  handovers,
  new_cells,
  addresses,
  subscriptions_ended,
  subscriptions_begun,
  messages,
  timeouts,
  answered,
  calls,
  unconfirmed,
  unconfirmed_ids,
  client_replies,
  timers,
  receipts,
  tallies,
  globals,
  end_of_run,
  unresolved_links,
  roots,
  spaces,
  layer_changes,
  replacements,
  ghosts,
  proposal,
  samples,
  failure,
};

/// One round of the exchange, as one worker goes through it.
class Round {
 public:
  using Read = detail::FunctionRef<void(ByteReader& in, WorkerIndex from)>;

  Round(Interconnect& interconnect, std::uint64_t number) : interconnect_(&interconnect), number_(number) {}

  std::uint64_t number() const { return number_; }

  /// Only workers that this was called for are sent anything. What a worker tells itself skips the network.
  ByteWriter& batch_for(WorkerIndex worker, RecordKind section) { return outgoing_[worker][section]; }
  /// Goes to every worker, this one included.
  ByteWriter& note(RecordKind section) { return note_[section]; }

  void send(TickStatistics& statistics);

  /// Whether all has arrived.
  bool poll();

  /// Once `poll` is true: calls `read` for each record in the batches and notes, in order of sender.
  void each_record(RecordKind section, Read read) const;

 private:
  using Sections = std::map<RecordKind, ByteWriter>;

  Interconnect* interconnect_;
  std::uint64_t number_;
  std::map<WorkerIndex, Sections> outgoing_;
  Sections note_;
  bool reduced_ = false;
  std::size_t received_ = 0;
  Interconnect::Reduction reduction_;
  std::vector<Interconnect::Batch> incoming_;
};

}  // namespace shardless
