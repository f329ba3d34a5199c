#include "persistence/world_backend.hpp"

#include "persistence/journal/playback.hpp"
#include "persistence/snapshot/snapshot.hpp"

#include <filesystem>

namespace shardless::persistence {

std::unique_ptr<Storage> WorldBackend::open(const KeepOptions& keep) {
  if (keep.file.empty()) return nullptr;
  return naming_file(keep.file, [&] {
    std::error_code ignored;
    if (keep.resume_before && !std::filesystem::exists(keep.file, ignored))
      throw InputError("there is no such file");
    return open_sqlite(keep.file, OpenMode::write);
  });
}

World WorldBackend::start(const Game& game, const RunOptions& options) { return World{game, options}; }

World WorldBackend::restore(const Game& game, Storage& storage, const Snapshot& snapshot,
                            const RunOptions& options, const RestoreOptions& restoring) {
  return restore_snapshot(game, storage, snapshot, options, restoring);
}

Capture WorldBackend::capture(const World& world) { return WorldAccess::capture(world); }

Manifest WorldBackend::write(const Capture& capture, const std::string& build, Storage& storage,
                             SnapshotId id) {
  return write_snapshot(capture, build,
                        [&](std::uint64_t key, const Bytes& block) { storage.put_block(id, key, block); });
}

}  // namespace shardless::persistence
