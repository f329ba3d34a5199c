#pragma once

#include "ecs/rows.hpp"

#include <shardless/detail/base/function_ref.hpp>

#include <atomic>
#include <map>
#include <memory>
#include <mutex>
#include <optional>

namespace shardless {

/// Start-of-tick copies of entities of one table elsewhere. Across a wrapping edge, positions are those
/// of the image that this cell sees.
struct GhostBatch {
  /// All that the entities have; `rows` holds only what neighbours read.
  ComponentSet components;
  Rows rows;
  /// The rest of that, as each ghost's address in its source's column; see `TableRole::shared_with_ghosts`.
  std::vector<std::pair<TypeIndex, std::vector<const void*>>> shared{};
  /// Set once another batch has taken its place.
  bool gone = false;
};

/// The ghosts of one cell. A batch stays until its source replaces it, so one that does not change
/// costs nothing.
class Ghosts {
 public:
  struct Source {
    std::uint64_t cell;
    std::uint32_t table;

    friend auto operator<=>(const Source&, const Source&) = default;
  };

  /// An empty batch just removes the old one.
  void replace(Source source, GhostBatch batch);
  void remove_if(detail::FunctionRef<bool(std::uint64_t cell)> source_is_gone);

  std::size_t size() const { return size_; }
  const auto& batches() const { return batches_; }
  /// Changes whenever a batch comes or goes.
  std::uint64_t version() const { return version_; }

  /// The rows that hold the ghost, or null, and its row. Threads may call it at the same time.
  std::pair<const Rows*, std::uint32_t> find(EntityId id) const;

  /// Those that came since `clear_added`. Some may be gone already.
  std::span<const std::shared_ptr<GhostBatch>> added() const { return added_; }
  /// Call it in each tick, once the views have let go of the batches that are gone.
  void clear_added();

  /// Empty rows with the memory of a batch that went in the last tick and had about this size, if there is
  /// one. In a large world, the allocator would miss the cache several times for each column.
  std::optional<Rows> take_spare(const ComponentSet& copied, std::size_t size);
  void drop_spares() { spares_.clear(); }

 private:
  using Batches = std::map<Source, std::shared_ptr<GhostBatch>>;

  Batches::iterator remove(Batches::iterator batch);

  Batches batches_;
  std::vector<std::shared_ptr<GhostBatch>> added_;
  std::vector<std::shared_ptr<GhostBatch>> gone_;
  std::vector<Rows> spares_;
  std::size_t size_ = 0;
  std::uint64_t version_ = 0;

  mutable absl::flat_hash_map<std::uint64_t, std::pair<const Rows*, std::uint32_t>> by_id_;
  mutable std::atomic<std::uint64_t> listed_version_ = 0;
  mutable std::mutex listing_;
};

}  // namespace shardless
