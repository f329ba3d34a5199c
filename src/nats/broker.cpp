#include "nats/broker.hpp"

#include <algorithm>

namespace shardless::nats {

std::uint64_t next_range_length(std::uint64_t length, std::span<const Broker::Stored> found) {
  constexpr std::size_t enough_bytes = std::size_t{2} << 20U;
  std::size_t bytes = 0;
  for (const Broker::Stored& message : found) bytes += message.bytes.size();
  const bool grows = 8 * found.size() > length && bytes < enough_bytes;
  return std::clamp<std::uint64_t>(grows ? 2 * length : length / 2, 1, Broker::longest_range);
}

}  // namespace shardless::nats
