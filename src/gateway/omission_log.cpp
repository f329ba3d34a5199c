#include "gateway/omission_log.hpp"

#include "transport/ticket.hpp"

#include <fmt/format.h>

namespace shardless::gateway {

bool OmissionLog::count(const char* reason, std::uint64_t amount) {
  return amount != 0 && (counts_[reason] += amount) == amount;
}

void OmissionLog::note_interest(EntityId avatar, std::string_view problem) {
  count("bad_interest", 1);
  (*log_)(fmt::format("the Interest of entity {} counts as empty: {}", to_string(avatar), problem));
}

void OmissionLog::note_oversized() {
  for (const SlotIndex slot : entities_->newly_oversized()) {
    count("entity_too_large", 1);
    (*log_)(fmt::format("entity {} of {} bytes cannot be sent; {} is the most",
                        to_string(entities_->id(slot)), entities_->packed_size(slot, ~PartMask{}),
                        transport::max_engine_message));
  }
}

void OmissionLog::note(SendScratch& scratch) {
  if (count("view_full", std::exchange(scratch.plan.beyond_view, 0))) {
    (*log_)(fmt::format("a view has {} entities, the most, and others are left out; narrow its Interest",
                        protocol::max_in_view));
  }
  if (count("unreliable_message", std::exchange(scratch.messages_dropped, 0)))
    (*log_)("unreliable messages to a client are dropped, since they come faster than it can be sent them");
}

}  // namespace shardless::gateway
