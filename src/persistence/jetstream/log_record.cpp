#include "persistence/jetstream/log_record.hpp"

#include <shardless/core/error.hpp>
#include <shardless/detail/base/codec.hpp>

#include <fmt/format.h>

#include <algorithm>

namespace shardless::persistence {
namespace {

Bytes with_record_version(const auto& fields, std::span<const std::byte> rest) {
  ByteWriter out;
  out.count(record_version);
  encode(out, fields);
  out.raw(rest.data(), rest.size());
  return out.take();
}

void expect_sound_record(bool holds) {
  if (!holds) throw InputError("damaged data: a record in JetStream makes no sense");
}

template <class Record>
Record read_versioned(std::span<const std::byte> bytes) {
  ByteReader in{bytes};
  const std::uint64_t version = in.count();
  expect_sound_record(version != 0);
  if (version > record_version) {
    throw InputError(fmt::format("it has record version {}, and this build reads up to {}; use a newer build",
                                 version, record_version));
  }
  auto record = decode<Record>(in);
  if constexpr (requires { record.bytes; }) {
    const auto rest = in.raw(in.remaining());
    record.bytes.assign(rest.begin(), rest.end());
  }
  expect_sound_record(in.remaining() == 0);
  return record;
}

}  // namespace

LogRoot LogRoot::at(std::uint64_t sequence) const {
  LogRoot root = *this;
  for (std::uint64_t* link : {&root.term, &root.snapshot_index, &root.begun, &root.journal.sequence}) {
    if (*link == this_record) *link = sequence;
  }
  return root;
}

Bytes encode_record(const LogRecord& record) { return with_record_version(record, record.bytes); }
Bytes encode_record(const LinkedSegment& segment) { return with_record_version(segment, segment.bytes); }
Bytes encode_record(const SnapshotIndex& snapshot_index) { return with_record_version(snapshot_index, {}); }
Bytes encode_record(const BlockChunk& chunk) { return with_record_version(chunk, chunk.bytes); }

LogRecord decode_log_record(std::span<const std::byte> bytes, std::uint64_t sequence) {
  auto record = read_versioned<LogRecord>(bytes);
  const LogRoot& root = record.root = record.root.at(sequence);
  expect_sound_record(std::max({root.term, root.snapshot_index, root.begun, root.journal.sequence}) <=
                          sequence &&
                      record.first_part < sequence);
  return record;
}

LinkedSegment decode_linked_segment(std::span<const std::byte> bytes, std::uint64_t sequence) {
  auto segment = read_versioned<LinkedSegment>(bytes);
  expect_sound_record(segment.previous.sequence < sequence);
  return segment;
}

SnapshotIndex decode_snapshot_index(std::span<const std::byte> bytes, std::uint64_t sequence) {
  auto snapshot_index = read_versioned<SnapshotIndex>(bytes);
  for (const auto& [id, manifest] : snapshot_index) expect_sound_record(id < manifest && manifest < sequence);
  return snapshot_index;
}

BlockChunk decode_block_chunk(std::span<const std::byte> bytes) {
  auto chunk = read_versioned<BlockChunk>(bytes);
  expect_sound_record(chunk.offset <= chunk.size && chunk.bytes.size() <= chunk.size - chunk.offset);
  return chunk;
}

}  // namespace shardless::persistence
