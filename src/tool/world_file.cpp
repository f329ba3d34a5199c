#include "tool/world_file.hpp"

#include "base/text/number_text.hpp"
#include "persistence/journal/pending_inputs.hpp"
#include "persistence/storage/copying.hpp"
#include "tool/commands.hpp"
#include "tool/text.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <filesystem>
#include <ranges>

namespace shardless::tool {
namespace {

bool is_taken(const std::string& path) {
  std::error_code error;
  return std::filesystem::exists(std::filesystem::symlink_status(path, error));
}

persistence::Snapshot choose_snapshot(persistence::Storage& storage, std::optional<std::uint64_t> tick) {
  std::vector<persistence::SnapshotId> damaged;
  const std::vector<persistence::Snapshot> snapshots = persistence::list_snapshots(storage, &damaged);
  if (snapshots.empty())
    throw InputError(damaged.empty() ? "it holds no snapshot" : "every snapshot is damaged");
  if (!tick && !damaged.empty() && damaged.back() > snapshots.back().id) {
    throw InputError(fmt::format("its newest snapshot is damaged; add @{} to its name for the one before",
                                 snapshots.back().manifest.tick));
  }
  for (const persistence::Snapshot& snapshot : std::views::reverse(snapshots)) {
    if (!tick || snapshot.manifest.tick == *tick) return snapshot;
  }
  std::set<std::uint64_t> ticks;
  for (const persistence::Snapshot& snapshot : snapshots) ticks.insert(snapshot.manifest.tick);
  throw InputError(fmt::format("it has no snapshot of tick {}, only of {}", *tick, fmt::join(ticks, ", ")));
}

}  // namespace

SnapshotContents read_source(const std::string& source, const NatsOptions& nats) {
  const std::size_t at = source.rfind('@');
  const auto tick = at == std::string::npos || is_taken(source)
                        ? std::nullopt
                        : parse_number<std::uint64_t>(source.substr(at + 1));
  const auto storage = persistence::open_location(tick ? source.substr(0, at) : source, nats);
  return persistence::naming_file(storage->name(), [&] {
    const persistence::Snapshot snapshot = choose_snapshot(*storage, tick);
    SnapshotContents contents{*storage, snapshot};
    const auto later = storage->journal_after(snapshot.manifest.tick);
    if (!later.empty()) {
      warn(fmt::format(
          "{}: this is the snapshot of tick {}, but the journal goes on to tick {}{}", storage->name(),
          snapshot.manifest.tick, later.back().last_tick,
          tick ? "" : "; only the game can run those ticks, and it ends on a snapshot when it is stopped"));
    }
    if (!tick && later.empty()) {
      const std::size_t edits =
          persistence::read_pending_inputs(*storage, snapshot.manifest.tick).waiting.size();
      if (edits != 0)
        warn(fmt::format("{}: this leaves out {} for the next tick, which only the game can run",
                         storage->name(), counted(edits, "waiting edit")));
    }
    return contents;
  });
}

NewFile::NewFile(const std::string& path) {
  if (nats::is_nats_address(path)) return;
  if (path.empty()) throw InputError("the name of the new file is empty");
  const auto refuse_if_taken = [](const std::string& name, std::string_view advice) {
    if (is_taken(name)) throw InputError(fmt::format("{} already exists; {}", name, advice));
  };
  for (const char* suffix : {"-wal", "-shm", "-journal", "-partial", "-lock"}) {
    if (path.ends_with(suffix))
      throw InputError(
          fmt::format("{}: names that end in {} are kept for a world's side files", path, suffix));
  }
  refuse_if_taken(path, "name a new file");
  for (const char* suffix : {"-wal", "-shm", "-journal", "-partial"})
    refuse_if_taken(path + suffix, "remove it, or name another file");
  persistence::naming_file(path, [&] { lock_.emplace(path); });
  // A world may have come and gone before the lock was ours.
  refuse_if_taken(path, "name a new file");
}

void copy_world(const std::string& from, const std::string& to, const NatsOptions& nats) {
  const auto source = persistence::open_location(from, nats);
  const NewFile reserved{to};
  std::string name = to;
  if (nats::is_nats_address(to)) {
    name = persistence::make_world_at(to, nats, [&](persistence::Storage& target) {
      persistence::naming_file(source->name(), [&] { persistence::copy_world(*source, target); });
    });
  } else {
    persistence::naming_file(source->name(), [&] { source->back_up(to); });
  }
  print_line(fmt::format("copied {} to {}", source->name(), name));
}

}  // namespace shardless::tool
