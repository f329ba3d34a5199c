#pragma once

#include "protocol/netcode/token.hpp"

#include <deque>

namespace shardless::protocol {

/// The tag of a token's sealed part. It tells tokens apart, and is no secret.
using TokenTag = std::array<std::byte, tag_size>;

/// Keeps the latest spent tokens across a restart. They would look new to a server that restarts before their
/// time of issue, as it does if the minter's clock is ahead or its own has been set back.
class SpentTokens {
 public:
  struct Entry {
    UnixTime issued;
    TokenTag tag;
  };

  /// Throws `Error` if it cannot be stored.
  virtual void add(const Entry& entry) = 0;
  virtual const std::deque<Entry>& entries() const = 0;

 protected:
  ~SpentTokens() = default;
};

}  // namespace shardless::protocol
