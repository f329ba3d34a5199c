#pragma once

#include "persistence/storage/storage.hpp"

#include <map>

/// The messages of a world in JetStream. Any change to these structs needs a new `record_version`, and a
/// reader for the old one.
namespace shardless::persistence {

inline constexpr std::uint64_t record_version = 1;

/// Stands for the sequence of the record that holds it, which is known only once that is stored.
inline constexpr std::uint64_t this_record = UINT64_MAX;

struct SegmentLink {
  /// 0 for none.
  std::uint64_t sequence = 0;
  std::uint64_t last_tick = 0;

  static void describe(auto& field) {
    field("sequence", &SegmentLink::sequence);
    field("last_tick", &SegmentLink::last_tick);
  }
};

/// A world is what the root in the log's last record leads to, and all else is garbage. One fenced write thus
/// makes any change, and it does not matter if a deletion comes late, never, or is undone by a crash.
struct LogRoot {
  /// Sequences in the log, or 0.
  std::uint64_t term = 0;
  std::uint64_t snapshot_index = 0;
  /// The snapshot that is being written.
  SnapshotId begun = 0;
  /// The newest segment. Each links to the one before.
  SegmentLink journal{};
  /// Segments that end at or before this tick are gone.
  std::uint64_t pruned_up_to = 0;

  bool holds(const SegmentLink& link) const { return link.sequence != 0 && link.last_tick > pruned_up_to; }
  /// With `this_record` filled in.
  LogRoot at(std::uint64_t sequence) const;

  static void describe(auto& field) {
    field("term", &LogRoot::term);
    field("catalogue", &LogRoot::snapshot_index);
    field("begun", &LogRoot::begun);
    field("journal", &LogRoot::journal);
    field("pruned_up_to", &LogRoot::pruned_up_to);
  }
};

/// A large body goes out as parts, and then a head with the last of its bytes. Nothing leads to the parts of
/// a body whose head was never written.
struct LogRecord {
  /// The one kind of record that is written with no fence, since an empty log can have none. It means
  /// nothing.
  bool is_opening = false;
  std::uint64_t writer = 0;
  LogRoot root{};
  /// In a head. The sequence is 0 if there are no parts.
  std::uint64_t first_part = 0;
  std::uint64_t body_size = 0;
  Bytes bytes{};

  static void describe(auto& field) {
    field("is_opening", &LogRecord::is_opening);
    field("writer", &LogRecord::writer);
    field("root", &LogRecord::root);
    field("first_part", &LogRecord::first_part);
    field("body_size", &LogRecord::body_size);
  }
};

/// The body of a segment's record.
struct LinkedSegment {
  SegmentLink previous{};
  std::uint64_t first_tick = 0;
  std::uint64_t last_tick = 0;
  Bytes bytes{};

  static void describe(auto& field) {
    field("previous", &LinkedSegment::previous);
    field("first_tick", &LinkedSegment::first_tick);
    field("last_tick", &LinkedSegment::last_tick);
  }
};

/// For each complete snapshot, the sequence of its manifest.
using SnapshotIndex = std::map<SnapshotId, std::uint64_t>;

/// A message of the blocks' stream.
struct BlockChunk {
  SnapshotId snapshot = 0;
  /// Of the whole block.
  std::uint64_t hash = 0;
  std::uint64_t size = 0;
  std::uint64_t offset = 0;
  Bytes bytes{};

  static void describe(auto& field) {
    field("snapshot", &BlockChunk::snapshot);
    field("hash", &BlockChunk::hash);
    field("size", &BlockChunk::size);
    field("offset", &BlockChunk::offset);
  }
};

/// Each is stored as the version, the fields that it describes, and then its `bytes`.
Bytes encode_record(const LogRecord& record);
Bytes encode_record(const LinkedSegment& segment);
Bytes encode_record(const SnapshotIndex& snapshot_index);
Bytes encode_record(const BlockChunk& chunk);

/// These throw `InputError`. All links of what they return lead back from `sequence`, so no walk is endless.
LogRecord decode_log_record(std::span<const std::byte> bytes, std::uint64_t sequence);
LinkedSegment decode_linked_segment(std::span<const std::byte> bytes, std::uint64_t sequence);
SnapshotIndex decode_snapshot_index(std::span<const std::byte> bytes, std::uint64_t sequence);
BlockChunk decode_block_chunk(std::span<const std::byte> bytes);

}  // namespace shardless::persistence
