#pragma once

#include "cell/view_index.hpp"
#include "space/neighbours/search.hpp"

#include <shardless/detail/cell/searches.hpp>

namespace shardless {

/// One `Near` of one system in one cell.
class BoundNear : public detail::NearState {
 public:
  BoundNear(SystemRun& run, const ViewIndex& view);
  BoundNear(const BoundNear&) = delete;
  BoundNear& operator=(const BoundNear&) = delete;
  ~BoundNear();

  static const BoundNear& of(const detail::NearState& state) {
    return static_cast<const BoundNear&>(state);  // NOLINT(*-static-cast-downcast): there is no other kind
  }

  /// Call these before and after each call of the system.
  void bind();
  void release();

  SystemRun& run() const { return *run_; }
  const ViewIndex& view() const { return *view_; }
  const NeighbourIndex& index() const { return view_->index(); }

  /// `no_entry` if the view does not show the row.
  Entry entry_of(detail::Row row) const {
    const std::span<const ChunkId> chunks = view_->chunks_of(row.batch->table);
    if (chunks.empty()) return detail::no_entry;
    return (chunks[row.index / chunk_rows] << detail::entry_row_bits) + (row.index % chunk_rows);
  }
  /// The row, which has a position, and as many of the next as can search with it, up to `most` in all.
  Searchers searchers(detail::Row row, std::uint32_t most) const;

  /// The results of this sum for the batch's table, or null. Threads that ask for the same share the work.
  const void* sum_ahead(const detail::SumRequest& request, const detail::Batch& batch,
                        std::span<const std::byte> captures) const;

 private:
  struct Ahead;

  SystemRun* run_;
  const ViewIndex* view_;
  mutable std::vector<std::unique_ptr<Ahead>> ahead_;
  mutable std::mutex mutex_;
};

}  // namespace shardless
