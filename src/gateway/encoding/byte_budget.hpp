#pragma once

#include "protocol/packet_bytes.hpp"

#include <algorithm>

namespace shardless::gateway {

/// How many bytes of state one client may be sent.
class ByteBudget {
 public:
  void earn(double per_frame, std::uint32_t frames) {
    const double most = std::max<double>(per_frame, protocol::max_payload);
    const double earned = per_frame * frames;
    // Half is kept for the others, so that one large entity never stops them.
    const double repaid = std::min(debt_, std::max(earned / 2, credit_ + earned - most));
    debt_ -= repaid;
    credit_ = std::min(credit_ + earned - repaid, most);
  }

  double credit() const { return credit_; }
  void spend(std::size_t bytes) { credit_ -= static_cast<double>(bytes); }
  /// For an entity that is too large for a packet. Returns whether it may go, which can be on credit.
  bool borrow(std::size_t bytes) {
    if (credit_ <= 0 || debt_ > 0) return false;
    const auto size = static_cast<double>(bytes);
    // The others may need what is left of this round's.
    debt_ = std::max(size - (credit_ / 2), 0.0);
    credit_ -= size - debt_;
    return true;
  }

 private:
  double credit_ = 0;
  double debt_ = 0;
};

}  // namespace shardless::gateway
