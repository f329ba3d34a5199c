#include "gateway/omissions.hpp"

#include "replicate/ticket.hpp"

#include <fmt/core.h>

namespace shardless::gateway {

bool Omissions::count(const char* reason, std::uint64_t amount) {
  return amount != 0 && (counts_[reason] += amount) == amount;
}

void Omissions::note_interest(EntityId avatar, std::string_view problem) {
  count("bad_interest", 1);
  (*log_)(fmt::format("the Interest of entity {} counts as empty: {}", to_string(avatar), problem));
}

void Omissions::note_mirror() {
  for (const SlotIndex slot : mirror_->newly_oversized()) {
    count("entity_too_large", 1);
    (*log_)(fmt::format("entity {} of {} bytes cannot be sent; {} is the most", to_string(mirror_->id(slot)),
                        mirror_->packed_size(slot, ~PartMask{}), replicate::max_engine_message));
  }
}

void Omissions::note(Workbench& bench) {
  if (count("view_full", std::exchange(bench.beyond_view, 0))) {
    (*log_)(fmt::format("a view has {} entities, the most, and others are left out; narrow its Interest",
                        replicate::max_in_view));
  }
  if (count("unreliable_message", std::exchange(bench.messages_dropped, 0)))
    (*log_)("unreliable messages to a client are dropped, since they come faster than it can be sent them");
}

}  // namespace shardless::gateway
