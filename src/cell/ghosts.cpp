#include "cell/ghosts.hpp"

#include <algorithm>

namespace shardless {

Ghosts::Batches::iterator Ghosts::remove(Batches::iterator batch) {
  ++version_;
  batch->second->gone = true;
  size_ -= batch->second->rows.size();
  gone_.push_back(std::move(batch->second));
  return batches_.erase(batch);
}

void Ghosts::clear_added() {
  added_.clear();
  spares_.clear();
  for (const auto& batch : gone_) {
    if (batch.use_count() == 1) spares_.push_back(std::move(batch->rows));
  }
  gone_.clear();
}

std::optional<Rows> Ghosts::take_spare(const ComponentSet& copied, std::size_t size) {
  const auto misfit = [&](const Rows& rows) {
    const std::size_t held = rows.size();
    return rows.components() == copied ? std::max(held, size) - std::min(held, size) : SIZE_MAX;
  };
  const auto best = std::ranges::min_element(spares_, {}, misfit);
  if (best == spares_.end() || misfit(*best) > size) return std::nullopt;
  std::iter_swap(best, spares_.end() - 1);
  Rows spare = std::move(spares_.back());
  spares_.pop_back();
  spare.clear();
  return spare;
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
