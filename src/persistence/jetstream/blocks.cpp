#include "persistence/jetstream/blocks.hpp"

#include "persistence/jetstream/log_record.hpp"

#include <shardless/core/hash.hpp>

#include <fmt/format.h>

namespace shardless::persistence {

void put_stream_block(RetryingStream& blocks, SnapshotId snapshot, std::uint64_t key, const Bytes& sealed) {
  const std::string subject = fmt::format("{}.{}", snapshot, key);
  const std::size_t most = blocks.chunk_size();
  BlockChunk chunk{.snapshot = snapshot, .hash = content_hash(sealed), .size = sealed.size()};
  do {
    const auto bytes = std::span{sealed}.subspan(chunk.offset, std::min(most, chunk.size - chunk.offset));
    chunk.bytes.assign(bytes.begin(), bytes.end());
    blocks.append(subject, encode_record(chunk), 0);
    chunk.offset += bytes.size();
  } while (chunk.offset < chunk.size);
}

std::optional<Bytes> find_stream_block(RetryingStream& blocks, SnapshotId snapshot, std::uint64_t key) {
  const std::string subject = fmt::format("{}.{}", snapshot, key);
  // By hash. A chunk is sent once the one before is stored, so any that is out of order is a duplicate.
  std::map<std::uint64_t, Bytes> runs;
  for (auto stored = blocks.next(subject, 1); stored; stored = blocks.next(subject, stored->sequence + 1)) {
    const BlockChunk chunk = decode_block_chunk(stored->bytes);
    Bytes& run = runs[chunk.hash];
    if (chunk.offset > run.size() || chunk.offset + chunk.bytes.size() < run.size()) continue;
    run.resize(chunk.offset);
    run.insert(run.end(), chunk.bytes.begin(), chunk.bytes.end());
    if (run.size() == chunk.size) return std::move(run);
  }
  return std::nullopt;
}

void drop_stream_blocks(RetryingStream& blocks, SnapshotId snapshot) {
  blocks.purge(fmt::format("{}.>", snapshot), 0);
}

void drop_late_blocks(RetryingStream& blocks, detail::FunctionRef<bool(SnapshotId)> is_dropped) {
  for (auto oldest = blocks.next(">", 1); oldest; oldest = blocks.next(">", oldest->sequence + 1)) {
    const SnapshotId snapshot = decode_block_chunk(oldest->bytes).snapshot;
    if (!is_dropped(snapshot)) return;
    drop_stream_blocks(blocks, snapshot);
  }
}

}  // namespace shardless::persistence
