#include "persistence/jetstream/jetstream_storage.hpp"

#include "persistence/jetstream/blocks.hpp"
#include "persistence/storage/copying.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <set>

namespace shardless::persistence {
namespace {

std::string manifest_kind(SnapshotId snapshot) { return fmt::format("manifest.{}", snapshot); }

/// An empty journal forgets how far it was pruned, so that it can start anew at any tick.
LogRoot ending_at(LogRoot root, const SegmentLink& newest) {
  const bool is_empty = !root.holds(newest);
  root.journal = is_empty ? SegmentLink{} : newest;
  if (is_empty) root.pruned_up_to = 0;
  return root;
}

/// Each write first changes the log's root, and then drops garbage that is older than that change.
class JetStreamStorage final : public Storage {
 public:
  explicit JetStreamStorage(WorldStreams& streams)
      : name_(streams.name), records_(&streams.records), blocks_(&streams.blocks), log_(&streams.log) {}

  const std::string& name() const override { return name_; }

  std::vector<StoredSnapshot> snapshots() override {
    std::set<SnapshotId> damaged;
    while (true) {
      std::vector<StoredSnapshot> found;
      SnapshotId being_read = 0;
      try {
        log_->read([&](const LogView& view) {
          found.clear();
          for (const auto& [id, manifest] : snapshot_index_of(view)) {
            being_read = id;
            found.push_back({id, damaged.contains(id) ? Bytes{} : log_->body(manifest_kind(id), manifest)});
          }
        });
        return found;
      } catch (const InputError&) {
        // One that is lost must not hide the others.
        if (being_read == 0 || !damaged.insert(being_read).second) throw;
      }
    }
  }

  Bytes block(SnapshotId snapshot, std::uint64_t index) override {
    if (auto found = find_stream_block(*blocks_, snapshot, index)) return std::move(*found);
    log_->read([&](const LogView& view) {
      if (!is_dropped(snapshot, view, snapshot_index_of(view))) return;
      throw Error(
          fmt::format("{}: the running world pruned snapshot number {} while it was being read; try again",
                      name_, snapshot));
    });
    // A server that is shutting down finds no message.
    if (auto found = find_stream_block(*blocks_, snapshot, index)) return std::move(*found);
    throw InputError("damaged data: a block is missing");
  }

  std::vector<StoredSegment> journal_after(std::uint64_t tick) override {
    std::vector<StoredSegment> found;
    log_->read([&](const LogView& view) {
      found.clear();
      walk_back(view.root, tick, [&](LinkedSegment segment) {
        found.push_back({segment.first_tick, segment.last_tick, std::move(segment.bytes)});
      });
    });
    std::ranges::reverse(found);
    return found;
  }

  SnapshotId begin_snapshot() override {
    SnapshotIndex snapshot_index;
    const LogView view = log_->write([&](FencedLog::Writer& writer) {
      snapshot_index = snapshot_index_of(writer.view());
      LogRoot root = writer.view().root;
      root.begun = this_record;
      writer.add("begun", {}, root);
    });
    drop_snapshots(view, snapshot_index);
    return view.root.begun;
  }

  void put_block(SnapshotId snapshot, std::uint64_t index, const Bytes& sealed) override {
    put_stream_block(*blocks_, snapshot, index, sealed);
  }

  void complete_snapshot(const StoredSnapshot& snapshot) override {
    change_snapshot_index({}, [&](FencedLog::Writer& writer, SnapshotIndex& snapshot_index, LogRoot& root) {
      if (snapshot.id == 0 || std::exchange(root.begun, 0) != snapshot.id)
        throw Error(fmt::format("snapshot number {} is not the one that is being written", snapshot.id));
      writer.add(manifest_kind(snapshot.id), snapshot.manifest, writer.view().root);
      snapshot_index.emplace(snapshot.id, writer.view().position);
    });
  }

  void append(const StoredSegment& segment) override {
    log_->write([&](FencedLog::Writer& writer) {
      LogRoot root = writer.view().root;
      const Bytes body = linked(segment, root.journal);
      root.journal = {this_record, segment.last_tick};
      writer.add("journal", body, root);
    });
  }

  std::vector<Bytes> pending_inputs() override {
    std::vector<Bytes> found;
    log_->read([&](const LogView&) {
      found.clear();
      for (auto head = records_->next("pending.head", 1); head;
           head = records_->next("pending.head", head->sequence + 1))
        found.push_back(log_->body("pending", head->sequence));
    });
    return found;
  }

  // The root does not lead to these. One that a deletion has missed names a tick that has passed.
  void add_pending_inputs(const Bytes& sealed) override {
    log_->write([&](FencedLog::Writer& writer) { writer.add("pending", sealed, writer.view().root); });
  }

  void drop_pending_inputs() override {
    records_->purge("pending.>", log_->write([](FencedLog::Writer&) {}).position);
  }

  void prune(std::span<const SnapshotId> snapshots, std::uint64_t journal_up_to) override {
    const LogView view =
        change_snapshot_index(snapshots, [&](FencedLog::Writer& writer, SnapshotIndex&, LogRoot& root) {
          // A replicated stream lists every gap after its oldest message, so that must not be an ageing term.
          constexpr std::uint64_t oldest_term = 4096;
          if (writer.view().position - root.term > oldest_term) {
            writer.add_term(log_->body("term", root.term));
            root = writer.view().root;
          }
          root.pruned_up_to = std::max(root.pruned_up_to, journal_up_to);
          root = ending_at(root, root.journal);
        });
    records_->purge("journal.>", end_of_pruned_journal(view));
  }

  void cut(std::span<const SnapshotId> snapshots, std::uint64_t after_tick,
           const std::optional<StoredSegment>& last) override {
    SegmentLink kept;
    std::uint64_t dropped_before = 0;
    change_snapshot_index(snapshots, [&](FencedLog::Writer& writer, SnapshotIndex&, LogRoot& root) {
      root = ending_at(root, walk_back(root, after_tick, [](const LinkedSegment&) {}));
      kept = root.journal;
      dropped_before = writer.view().position + 1;
      if (!last) return;
      // Nothing leads to it until the snapshot index's record makes the whole cut.
      writer.add("journal", linked(*last, kept), writer.view().root);
      root.journal = {writer.view().position, last->last_tick};
    });
    records_->erase_between("journal.>", kept.sequence + 1, dropped_before);
  }

  void back_up(const std::string& path) override {
    // A recovery that wakes up late takes its successor's ticks for some that it must drop, and saves them
    // first.
    log_->check_claim();
    make_world_file(path, [&](Storage& file) { copy_world(*this, file); });
  }

  void check_structure() override {
    log_->read_term();
    snapshots();
    log_->read([&](const LogView& view) { walk_back(view.root, 0, [](const LinkedSegment&) {}); });
  }

  /// See `JetStreamWorld`.
  void reclaim_space(std::span<const SnapshotId> snapshots, std::uint64_t journal_up_to) {
    LogView view;
    SnapshotIndex snapshot_index;
    log_->read([&](const LogView& latest) { snapshot_index = snapshot_index_of(view = latest); });
    drop_snapshots(view, snapshot_index);
    for (const SnapshotId id : snapshots) drop_stream_blocks(*blocks_, id);
    view.root.pruned_up_to = std::max(view.root.pruned_up_to, journal_up_to);
    records_->purge("journal.>", end_of_pruned_journal(view));
  }

 private:
  SnapshotIndex snapshot_index_of(const LogView& view) {
    const std::uint64_t sequence = view.root.snapshot_index;
    return sequence == 0 ? SnapshotIndex{}
                         : decode_snapshot_index(log_->body("catalogue", sequence), sequence);
  }

  static bool is_dropped(SnapshotId snapshot, const LogView& view, const SnapshotIndex& snapshot_index) {
    return snapshot <= view.position && snapshot != view.root.begun && !snapshot_index.contains(snapshot);
  }

  static Bytes linked(const StoredSegment& segment, const SegmentLink& previous) {
    if (segment.last_tick <= previous.last_tick) {
      throw Error(fmt::format("the journal has reached tick {}, so it takes no segment that ends at tick {}",
                              previous.last_tick, segment.last_tick));
    }
    return encode_record(LinkedSegment{previous, segment.first_tick, segment.last_tick, segment.sealed});
  }

  /// Visits the segments that end after the tick, newest first. Returns the link to the one before them.
  SegmentLink walk_back(const LogRoot& root, std::uint64_t tick,
                        detail::FunctionRef<void(LinkedSegment)> visit) {
    SegmentLink link = root.journal;
    FencedLog::BackwardReader reader{*log_, "journal"};
    while (root.holds(link) && link.last_tick > tick) {
      LinkedSegment segment = decode_linked_segment(reader.body(link.sequence), link.sequence);
      link = segment.previous;
      visit(std::move(segment));
    }
    return link;
  }

  LogView change_snapshot_index(
      std::span<const SnapshotId> dropped,
      detail::FunctionRef<void(FencedLog::Writer&, SnapshotIndex&, LogRoot&)> change) {
    SnapshotIndex snapshot_index;
    std::uint64_t start = 0;
    const LogView view = log_->write([&](FencedLog::Writer& writer) {
      snapshot_index = snapshot_index_of(writer.view());
      for (const SnapshotId id : dropped) snapshot_index.erase(id);
      LogRoot root = writer.view().root;
      change(writer, snapshot_index, root);
      root.snapshot_index = this_record;
      start = writer.add("catalogue", encode_record(snapshot_index), root);
    });
    records_->purge("catalogue.>", start);
    if (!dropped.empty()) drop_snapshots(view, snapshot_index);
    return view;
  }

  /// The record that began a snapshot goes last, so that the next call finishes what this one could not.
  void drop_snapshots(const LogView& view, const SnapshotIndex& snapshot_index) {
    const auto is_garbage = [&](SnapshotId snapshot) { return is_dropped(snapshot, view, snapshot_index); };
    for (auto begun = records_->next("begun.head", 1); begun && begun->sequence < view.position;
         begun = records_->next("begun.head", begun->sequence + 1)) {
      if (!is_garbage(begun->sequence)) continue;
      drop_stream_blocks(*blocks_, begun->sequence);
      records_->purge(manifest_kind(begun->sequence) + ".>", 0);
      records_->erase(begun->sequence);
    }
    drop_late_blocks(*blocks_, is_garbage);
  }

  /// A sequence before which no segment is needed. Any record will do at which the whole journal was no
  /// longer than what is now pruned, so those that a cut left behind cannot mislead the search.
  std::uint64_t end_of_pruned_journal(const LogView& view) {
    if (view.root.journal.sequence == 0) return view.position;
    std::uint64_t low = 1;
    for (std::uint64_t high = view.position; low < high;) {
      const std::uint64_t middle = low + ((high - low) / 2);
      const auto stored = records_->next("journal.head", middle);
      if (stored && stored->sequence < high &&
          decode_log_record(stored->bytes, stored->sequence).root.journal.last_tick <=
              view.root.pruned_up_to) {
        low = stored->sequence + 1;
      } else {
        high = middle;
      }
    }
    return low;
  }

  std::string name_;
  RetryingStream* records_;
  RetryingStream* blocks_;
  FencedLog* log_;
};

}  // namespace

std::unique_ptr<Storage> make_jetstream_storage(WorldStreams& streams) {
  return std::make_unique<JetStreamStorage>(streams);
}

void reclaim_space_in(WorldStreams& streams, std::span<const SnapshotId> snapshots,
                      std::uint64_t journal_up_to) {
  JetStreamStorage{streams}.reclaim_space(snapshots, journal_up_to);
}

}  // namespace shardless::persistence
