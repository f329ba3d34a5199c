#pragma once

#include "cell/faults/fault_policy.hpp"

/// An exception ends its system's call, so each try of a whole cell finds only one. These find the others in
/// linear time, by calling the system on small parts of the cell. The systems before it must have run, and
/// the cell must be rolled back afterwards.
namespace shardless {

/// Entities do not depend on each other, so each fails in a part of its cell just as in the whole.
void search_cell(CellData& cell, const SystemPlan& system, FaultPolicy& policy);

/// Gives the system one entity's messages in several calls, each of which goes on from where the last left
/// it.
void search_inbox(CellData& cell, const FaultPolicy::InboxToSearch& inbox, FaultPolicy& policy);

}  // namespace shardless
