#pragma once

#include "persistence/jetstream/retrying_stream.hpp"

#include <shardless/detail/base/function_ref.hpp>

/// The stream of snapshot blocks, which any process may add to. Each block has a subject of its own.
namespace shardless::persistence {

void put_stream_block(RetryingStream& blocks, SnapshotId snapshot, std::uint64_t key, const Bytes& sealed);
/// The first that was put whole.
std::optional<Bytes> find_stream_block(RetryingStream& blocks, SnapshotId snapshot, std::uint64_t key);
void drop_stream_blocks(RetryingStream& blocks, SnapshotId snapshot);
/// Drops blocks that came after their snapshot was dropped, once they are the oldest in the stream.
void drop_late_blocks(RetryingStream& blocks, detail::FunctionRef<bool(SnapshotId)> is_dropped);

}  // namespace shardless::persistence
