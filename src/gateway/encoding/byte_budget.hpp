#pragma once

#include "protocol/packet_bytes.hpp"

#include <algorithm>

namespace shardless::gateway {

/// How many bytes of state one client may be sent.
class ByteBudget {
 public:
  /// The avatar needs about `for_avatar` of it.
  void earn(double per_frame, std::uint32_t frames, double for_avatar) {
    // The largest entity that a packet takes must fit behind the largest avatar.
    const double most = std::max<double>(per_frame, 2 * protocol::max_payload);
    const double earned = per_frame * frames;
    // Half is kept for the others, so that one large entity never stops them.
    const double repaid =
        std::min(debt_, std::max({(earned - for_avatar) / 2, credit_ + earned - most, 0.0}));
    debt_ -= repaid;
    credit_ = std::min(credit_ + earned - repaid, most);
  }

  double credit() const { return credit_; }
  void spend(std::size_t bytes) { credit_ -= static_cast<double>(bytes); }
  /// For an entity that is too large for a packet. Returns whether it may go, which can be on credit.
  bool borrow(std::size_t bytes) {
    if (credit_ <= 0 || debt_ > 0) return false;
    const auto size = static_cast<double>(bytes);
    // The section that is being written is not paid for yet, and others may follow it.
    debt_ = size - std::clamp((credit_ / 2) - protocol::max_payload, 0.0, size);
    credit_ -= size - debt_;
    return true;
  }

 private:
  double credit_ = 0;
  double debt_ = 0;
};

}  // namespace shardless::gateway
