#pragma once

#include "sim/cell_data.hpp"

namespace shardless {

/// For the entities that have failed in this tick and go back to its start: takes back what they sent, and
/// makes what they got unclaimed. Whatever travels in a message is then neither lost nor doubled. Call it
/// while the cell still has its mail.
void recall_messages_of_failed(CellData& cell);

}  // namespace shardless
