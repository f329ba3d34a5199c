#include "cluster/membership/control_messages.hpp"

#include <fmt/format.h>

namespace shardless::cluster {

Term read_term(const std::optional<Bytes>& bytes) {
  if (!bytes || bytes->empty()) return {};
  if (const int protocol = decode<std::array<std::uint8_t, 2>>(
          std::span{*bytes}.first(std::min<std::size_t>(bytes->size(), 2)))[1];
      protocol != protocol_version) {
    throw InputError(fmt::format(
        "the world was last run with cluster protocol {}, and this build has {}; use a newer build", protocol,
        protocol_version));
  }
  return decode<Term>(*bytes);
}

}  // namespace shardless::cluster
