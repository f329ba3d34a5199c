#include "persistence/storage/copying.hpp"

#include "base/process/scratch_folder.hpp"
#include "persistence/journal/joined_segments.hpp"
#include "persistence/storage/history.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <filesystem>

namespace shardless::persistence {
namespace {

Bytes unfinished_mark() {
  constexpr std::string_view text = "an unfinished copy";
  const auto bytes = std::as_bytes(std::span{text});
  return {bytes.begin(), bytes.end()};
}

void copy_blocks(Storage& from, const Snapshot& snapshot, Storage& to, SnapshotId id) {
  for (std::uint64_t index = 0; index < snapshot.manifest.blocks; ++index) {
    const std::uint64_t key = block_key(snapshot.manifest, index);
    Bytes block;
    try {
      block = from.block(snapshot.id, key);
    } catch (const InputError&) {
      // The copy lacks it too, which must not cost the rest of the world.
      continue;
    }
    to.put_block(id, key, block);
  }
}

std::vector<Bytes> readable_pending_inputs(Storage& from) {
  try {
    return from.pending_inputs();
  } catch (const InputError&) {
    // As with a block, damage here must not cost the rest of the world.
    return {};
  }
}

}  // namespace

bool marks_unfinished_copy(const StoredSnapshot& snapshot) { return snapshot.manifest == unfinished_mark(); }

void expect_no_world(Storage& storage) {
  const std::vector<StoredSnapshot> snapshots = storage.snapshots();
  if (std::ranges::any_of(snapshots, marks_unfinished_copy)) return;
  if (!snapshots.empty() || !storage.journal_after(0).empty())
    throw InputError("it already holds a world; name a new one");
}

void write_new_world(Storage& storage, detail::FunctionRef<void()> write) {
  expect_no_world(storage);
  std::vector<SnapshotId> left_over;
  for (const StoredSnapshot& snapshot : storage.snapshots()) left_over.push_back(snapshot.id);
  const SnapshotId mark = storage.begin_snapshot();
  storage.complete_snapshot({mark, unfinished_mark()});
  storage.cut(left_over, 0, std::nullopt);
  storage.drop_pending_inputs();
  write();
  storage.prune({&mark, 1}, 0);
}

void copy_world(Storage& from, Storage& to) {
  std::vector<SnapshotId> damaged;
  const std::vector<Snapshot> snapshots = list_snapshots(from, &damaged);
  if (snapshots.empty()) throw InputError("it holds no snapshot");
  // Before the journal, which has any that are dropped meanwhile.
  const std::vector<Bytes> pending = readable_pending_inputs(from);
  const std::vector<StoredSegment> journal = from.journal_after(0);
  // The journal reaches from the first to the last of those that were there both before and after it was
  // read.
  std::vector<StoredSnapshot> stored = from.snapshots();
  const SnapshotId newest = std::max(snapshots.back().id, damaged.empty() ? 0 : damaged.back());
  std::erase_if(stored, [&](const StoredSnapshot& later) { return later.id > newest; });
  if (stored.empty())
    throw Error(from.name() +
                ": the running world pruned its snapshots while they were being read; try again");

  write_new_world(to, [&] {
    for (const StoredSnapshot& snapshot : stored) {
      const auto sound = std::ranges::find(snapshots, snapshot.id, &Snapshot::id);
      const SnapshotId id = to.begin_snapshot();
      if (sound != snapshots.end()) copy_blocks(from, *sound, to, id);
      to.complete_snapshot({id, snapshot.manifest});
    }
    for (const StoredSegment& segment : join_segments(journal)) to.append(segment);
    for (const Bytes& inputs : pending) to.add_pending_inputs(inputs);
  });
}

void make_world_file(const std::string& path, detail::FunctionRef<void(Storage&)> fill) {
  const ScratchFolder scratch{path + "-draft"};
  const auto draft = open_sqlite(scratch.path() + "/world", OpenMode::write);
  fill(*draft);
  // Unlike the draft, its backup has no log beside it.
  draft->back_up(path);
}

}  // namespace shardless::persistence
