#pragma once

#include "storage/patient_stream.hpp"

#include <shardless/core/function_ref.hpp>

/// The heap of snapshot blocks, which any process may add to. Each block has a subject of its own.
namespace shardless::storage {

void put_shared_block(PatientStream& blocks, SnapshotId snapshot, std::uint64_t key, const Bytes& sealed);
/// The first that was put whole.
std::optional<Bytes> find_shared_block(PatientStream& blocks, SnapshotId snapshot, std::uint64_t key);
void drop_shared_blocks(PatientStream& blocks, SnapshotId snapshot);
/// Drops blocks that came after their snapshot was dropped, once they are the oldest in the stream.
void drop_late_blocks(PatientStream& blocks, detail::FunctionRef<bool(SnapshotId)> is_dropped);

}  // namespace shardless::storage
