#include "world/round.hpp"

#include <algorithm>

namespace shardless {

void Round::send(Bytes note, TickStatistics& statistics) {
  for (auto& [worker, batch] : outgoing_) {
    ++statistics.batches;
    statistics.batch_bytes += batch.size();
    transport_->send(number_, worker, batch.take());
  }
  transport_->reduce(number_, std::move(note));
}

bool Round::poll() {
  if (!reduced_) {
    auto reduction = transport_->poll_reduction(number_);
    if (!reduction) return false;
    reduction_ = std::move(*reduction);
    reduced_ = true;
  }
  while (incoming_.size() < reduction_.batches) {
    auto batch = transport_->poll_batch(number_);
    if (!batch) return false;
    incoming_.push_back(std::move(*batch));
  }
  std::ranges::sort(incoming_, {}, &Transport::Batch::from);
  return true;
}

}  // namespace shardless
