#pragma once

#include "base/system/clock.hpp"
#include "replication/replication_schema.hpp"

#include <absl/container/inlined_vector.h>

namespace shardless::gateway {

using replication::ReplicationSchema;

/// Checks one client's messages and calls, and makes inputs of them.
class InputValidator {
 public:
  /// `silence_limit` is its token's time-out.
  InputValidator(const ReplicationSchema& schema, UserId user, std::uint64_t connection,
                 Duration silence_limit, Instant now);

  /// For all that the client sends, even if it is then dropped. Throws `InputError` for a flood.
  void count_bytes(std::size_t bytes, Instant now);
  /// Reads what follows the kind, and appends an input. Returns false for a message that is dropped, and
  /// throws `InputError` for one that must end the connection. It appends nothing for either.
  bool take(bool is_call, ByteReader& in, Instant now, ByteWriter& input);
  Duration silence_limit() const { return silence_limit_; }
  /// A request's id is the connection's lower half, and then the client's own number for the call.
  bool has_made(std::uint64_t request) const {
    return request >> 32U == static_cast<std::uint32_t>(connection_);
  }

 private:
  static constexpr double flood_factor = 4;

  class RateLimiter {
   public:
    RateLimiter(double per_second, double least_burst, Instant now);
    bool spend(double amount, Instant now, Duration silence_limit);

   private:
    double per_second_;
    double most_;
    double left_;
    Instant filled_;
  };

  const ReplicationSchema* schema_;
  UserId user_;
  std::uint64_t connection_;
  std::uint32_t last_call_ = 0;
  Duration silence_limit_;
  RateLimiter bytes_;
  RateLimiter flood_;
  absl::InlinedVector<RateLimiter, 2> messages_;
};

}  // namespace shardless::gateway
