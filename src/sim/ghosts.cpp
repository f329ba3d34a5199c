#include "sim/ghosts.hpp"

namespace shardless {

Ghosts::Parcels::iterator Ghosts::remove(Parcels::iterator parcel) {
  parcel->second->gone = true;
  size_ -= parcel->second->rows.size();
  return parcels_.erase(parcel);
}

void Ghosts::replace(Source source, GhostParcel parcel) {
  if (const auto old = parcels_.find(source); old != parcels_.end()) remove(old);
  if (parcel.rows.empty()) return;
  size_ += parcel.rows.size();
  parcels_.emplace(source, news_.emplace_back(std::make_shared<GhostParcel>(std::move(parcel))));
}

void Ghosts::remove_if(detail::FunctionRef<bool(std::uint64_t)> source_is_gone) {
  for (auto parcel = parcels_.begin(); parcel != parcels_.end();) {
    parcel = source_is_gone(parcel->first.cell) ? remove(parcel) : std::next(parcel);
  }
}

}  // namespace shardless
