#include "cell/ghosts.hpp"

namespace shardless {

Ghosts::Batches::iterator Ghosts::remove(Batches::iterator batch) {
  ++version_;
  batch->second->gone = true;
  size_ -= batch->second->rows.size();
  return batches_.erase(batch);
}

void Ghosts::replace(Source source, GhostBatch batch) {
  if (const auto old = batches_.find(source); old != batches_.end()) remove(old);
  if (batch.rows.empty()) return;
  ++version_;
  size_ += batch.rows.size();
  batches_.emplace(source, added_.emplace_back(std::make_shared<GhostBatch>(std::move(batch))));
}

std::pair<const Rows*, std::uint32_t> Ghosts::find(EntityId id) const {
  if (listed_version_ != version_) {
    const std::scoped_lock lock{listing_};
    if (listed_version_ != version_) {
      by_id_.clear();
      for (const auto& [source, batch] : batches_) {
        for (std::uint32_t row = 0; row < batch->rows.size(); ++row)
          by_id_.try_emplace(batch->rows.ids()[row].value, &batch->rows, row);
      }
      listed_version_ = version_;
    }
  }
  const auto found = by_id_.find(id.value);
  return found != by_id_.end() ? found->second : std::pair<const Rows*, std::uint32_t>{};
}

void Ghosts::remove_if(detail::FunctionRef<bool(std::uint64_t)> source_is_gone) {
  for (auto batch = batches_.begin(); batch != batches_.end();) {
    batch = source_is_gone(batch->first.cell) ? remove(batch) : std::next(batch);
  }
}

}  // namespace shardless
