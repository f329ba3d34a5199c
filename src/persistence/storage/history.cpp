#include "persistence/storage/history.hpp"

#include "base/fields/shape_encoding.hpp"
#include "persistence/storage/copying.hpp"
#include "persistence/storage/seal.hpp"

#include <shardless/core/hash.hpp>

#include <fmt/format.h>

#include <algorithm>

namespace shardless::persistence {
namespace {

Segment decode_segment(const StoredSegment& stored) {
  return decode_whole<Segment>(
      upgraded(unseal(stored.sealed, combine(stored.first_tick, stored.last_tick)), {1, 1}));
}

}  // namespace

StoredSegment seal_segment(const Segment& segment) {
  ByteWriter out;
  out.count(format_version);
  encode(out, segment);
  return {segment.first_tick, segment.last_tick,
          seal(out.bytes(), combine(segment.first_tick, segment.last_tick))};
}

Segment open_segment(const StoredSegment& stored) {
  try {
    return decode_segment(stored);
  } catch (const NewerFormat&) {
    throw;
  } catch (const InputError& error) {
    throw InputError(
        fmt::format("the journal of ticks {0} to {1}: {2}; --resume-before {0} goes on without it",
                    stored.first_tick, stored.last_tick, error.what()));
  }
}

Bytes seal_pending_inputs(const Segment& record) { return seal_segment(record).sealed; }

Segment open_pending_inputs(Bytes sealed) { return decode_segment({0, 0, std::move(sealed)}); }

std::vector<Snapshot> list_snapshots(Storage& storage, std::vector<SnapshotId>* damaged) {
  std::vector<Snapshot> snapshots;
  const std::vector<StoredSnapshot> stored = storage.snapshots();
  if (std::ranges::any_of(stored, marks_unfinished_copy))
    throw InputError("it is a copy that was never finished; copy the world again");
  for (const auto& [id, manifest] : stored) {
    try {
      snapshots.push_back({id, open_manifest(manifest)});
    } catch (const NewerFormat&) {
      throw;
    } catch (const InputError&) {
      if (damaged != nullptr) damaged->push_back(id);
    }
  }
  return snapshots;
}

Block read_block(Storage& storage, const Snapshot& snapshot, std::uint64_t index) {
  try {
    return open_block(storage.block(snapshot.id, block_key(snapshot.manifest, index)), snapshot.manifest,
                      index);
  } catch (const InputError& error) {
    throw InputError(fmt::format("the snapshot of tick {}: {}", snapshot.manifest.tick, error.what()));
  }
}

std::optional<std::string> find_damage(Storage& storage, const Snapshot& snapshot) {
  try {
    for (std::uint64_t index = 0; index < snapshot.manifest.blocks; ++index)
      read_block(storage, snapshot, index);
    return std::nullopt;
  } catch (const InputError& error) {
    return error.what();
  }
}

void refuse_journal_gap(std::uint64_t first, std::uint64_t last) {
  throw InputError(fmt::format(
      "damaged data: the journal lacks ticks {0} to {1}; --resume-before {0} goes on without the rest", first,
      last));
}

std::vector<StoredSegment> read_journal(Storage& storage, std::uint64_t after, std::uint64_t up_to) {
  std::vector<StoredSegment> segments;
  for (StoredSegment& segment : storage.journal_after(after)) {
    if (after >= up_to) break;
    if (segment.first_tick > after + 1) refuse_journal_gap(after + 1, segment.first_tick - 1);
    after = segment.last_tick;
    segments.push_back(std::move(segment));
  }
  return segments;
}

void cut_history(Storage& storage, std::uint64_t after_tick, std::vector<SnapshotId> dropped) {
  for (const Snapshot& snapshot : list_snapshots(storage)) {
    if (snapshot.manifest.tick > after_tick) dropped.push_back(snapshot.id);
  }
  std::optional<StoredSegment> last;
  const std::vector<StoredSegment> later = storage.journal_after(after_tick);
  if (!later.empty() && later.front().first_tick <= after_tick) {
    Segment kept = open_segment(later.front());
    kept.last_tick = after_tick;
    std::erase_if(kept.inputs, [&](const WorldInput& input) { return input.tick > after_tick; });
    std::erase_if(kept.gateways, [&](const GatewayRecord& record) { return record.tick > after_tick; });
    kept.hashes.erase(kept.hashes.upper_bound(after_tick), kept.hashes.end());
    last = seal_segment(kept);
  }
  storage.cut(dropped, after_tick, last);
}

}  // namespace shardless::persistence
