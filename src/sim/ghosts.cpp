#include "sim/ghosts.hpp"

namespace shardless {

Ghosts::Parcels::iterator Ghosts::remove(Parcels::iterator parcel) {
  ++version_;
  parcel->second->gone = true;
  size_ -= parcel->second->rows.size();
  return parcels_.erase(parcel);
}

void Ghosts::replace(Source source, GhostParcel parcel) {
  if (const auto old = parcels_.find(source); old != parcels_.end()) remove(old);
  if (parcel.rows.empty()) return;
  ++version_;
  size_ += parcel.rows.size();
  parcels_.emplace(source, news_.emplace_back(std::make_shared<GhostParcel>(std::move(parcel))));
}

std::pair<const Rows*, std::uint32_t> Ghosts::find(EntityId id) const {
  if (listed_version_ != version_) {
    const std::scoped_lock lock{listing_};
    if (listed_version_ != version_) {
      by_id_.clear();
      for (const auto& [source, parcel] : parcels_) {
        for (std::uint32_t row = 0; row < parcel->rows.size(); ++row)
          by_id_.try_emplace(parcel->rows.ids()[row].value, &parcel->rows, row);
      }
      listed_version_ = version_;
    }
  }
  const auto found = by_id_.find(id.value);
  return found != by_id_.end() ? found->second : std::pair<const Rows*, std::uint32_t>{};
}

void Ghosts::remove_if(detail::FunctionRef<bool(std::uint64_t)> source_is_gone) {
  for (auto parcel = parcels_.begin(); parcel != parcels_.end();) {
    parcel = source_is_gone(parcel->first.cell) ? remove(parcel) : std::next(parcel);
  }
}

}  // namespace shardless
