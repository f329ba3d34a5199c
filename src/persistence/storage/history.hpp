#pragma once

#include "persistence/journal/tick_record.hpp"
#include "persistence/snapshot/format.hpp"
#include "persistence/storage/storage.hpp"

#include <shardless/core/error.hpp>

/// What a storage holds, opened and checked. None of it needs the game.
namespace shardless::persistence {

/// What the journal has for a run of ticks. A change to it needs a new `format_version`.
struct Segment {
  std::uint64_t first_tick = 0;
  std::uint64_t last_tick = 0;
  std::string build{};
  /// Whether a fault was contained in one of the ticks.
  bool has_faults = false;
  /// By tick, and then in the order in which they were submitted.
  std::vector<WorldInput> inputs{};
  /// The state hashes after some of the ticks.
  std::map<std::uint64_t, std::string> hashes{};
  /// As in a manifest. Version 1 lacks it.
  std::set<std::uint64_t> resumed_before{};
  /// Ordered like `inputs`, and within a tick after `inputs`. Before version 3, those hold the gateways' too.
  std::vector<GatewayRecord> gateways{};

  std::size_t input_count() const {
    std::size_t count = inputs.size();
    for (const GatewayRecord& record : gateways) count += record.inputs.size();
    return count;
  }

  static void describe(auto& field) {
    field("first_tick", &Segment::first_tick);
    field("last_tick", &Segment::last_tick);
    field("build", &Segment::build);
    field("has_faults", &Segment::has_faults);
    field("inputs", &Segment::inputs);
    field("hashes", &Segment::hashes);
    field("resumed_before", &Segment::resumed_before);
    field("gateways", &Segment::gateways);
  }
};

StoredSegment seal_segment(const Segment& segment);
/// Throws `InputError`, naming the ticks.
Segment open_segment(const StoredSegment& stored);

/// A record of pending inputs is a segment without ticks. It can have `resumed_before` too, until a segment
/// with ticks does.
Bytes seal_pending_inputs(const Segment& record);
/// Throws `InputError`.
Segment open_pending_inputs(Bytes sealed);

struct Snapshot {
  SnapshotId id;
  Manifest manifest;
};

/// By id, and so by tick. Those whose manifest is damaged are left out, and listed in `damaged`.
std::vector<Snapshot> list_snapshots(Storage& storage, std::vector<SnapshotId>* damaged = nullptr);

/// Throws `InputError`, naming the snapshot.
Block read_block(Storage& storage, const Snapshot& snapshot, std::uint64_t index);

/// Reads all its blocks, and says what is wrong with the first that is damaged.
std::optional<std::string> find_damage(Storage& storage, const Snapshot& snapshot);

[[noreturn]] void refuse_journal_gap(std::uint64_t first, std::uint64_t last);

/// The segments that hold the ticks after `after` and up to `up_to`, still sealed. Throws `InputError` for a
/// gap.
std::vector<StoredSegment> read_journal(Storage& storage, std::uint64_t after,
                                        std::uint64_t up_to = UINT64_MAX);

/// Drops all that comes after the tick, and the snapshots in `dropped`.
void cut_history(Storage& storage, std::uint64_t after_tick, std::vector<SnapshotId> dropped = {});

/// Puts the file's name before any `InputError` that `action` throws.
auto naming_file(const std::string& file, const auto& action) {
  try {
    return action();
  } catch (const InputError& error) {
    throw InputError(file + ": " + error.what());
  }
}

}  // namespace shardless::persistence
