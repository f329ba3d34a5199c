#pragma once

#include "persistence/storage/storage.hpp"

namespace shardless::persistence {

/// The same journal in fewer segments, since each that is appended costs a round trip or a sync. A segment
/// that is damaged stays as it is.
std::vector<StoredSegment> join_segments(std::span<const StoredSegment> journal);

}  // namespace shardless::persistence
