#pragma once

#include <shardless/detail/cell/neighbour_reader.hpp>

#include <iterator>
#include <optional>

namespace shardless {
/// The neighbours of one entity, itself excluded, as they were at the start of the tick. It is a range of
/// `(id, offset, components...)` in an order that is the same on every layout.
template <int Dimensions, class... Terms>
class Neighbours {
  using Reader = detail::NeighbourReader<Dimensions, Terms...>;

 public:
  class Iterator {
   public:
    explicit Iterator(const detail::SearchResult& found) : reader_(found), count_(found.count) {}
    auto operator*() const { return reader_.item(index_); }
    Iterator& operator++() {
      ++index_;
      return *this;
    }
    bool operator==(std::default_sentinel_t /*end*/) const { return index_ == count_; }

   private:
    Reader reader_;
    std::size_t index_ = 0;
    std::size_t count_;
  };

  Neighbours(const detail::NearState& near, detail::Row row, float radius)
      : near_(&near), row_(row), radius_(radius) {}
  Neighbours(const Neighbours&) = delete;
  Neighbours& operator=(const Neighbours&) = delete;
  ~Neighbours() { release(); }

  Iterator begin() const { return Iterator{found(true)}; }
  std::default_sentinel_t end() const { return {}; }
  std::size_t size() const { return found(false).count; }
  bool empty() const { return size() == 0; }

  /// Adds up `function(offset, components...)` over the neighbours, in vector lanes. The result is a
  /// number, a vector, or a struct or array of them. The function may be called more than once for a
  /// neighbour, so it must have no side effects.
  template <class Function>
  auto sum(const Function& function) const {
    const detail::SearchResult& neighbours = found(false);
    const Reader reader{neighbours};
    return detail::sum_items(neighbours.simd, neighbours.count, [reader, &function](std::size_t neighbour) {
      return reader.call(function, neighbour);
    });
  }

  /// The neighbour with this id, if it is one.
  auto find(EntityId id) const {
    const detail::SearchResult& neighbours = found(true);
    const Reader reader{neighbours};
    using Item = decltype(reader.item(0));
    for (std::size_t neighbour = 0; neighbour < neighbours.count; ++neighbour) {
      if (reader.id(neighbour) == id) return std::optional<Item>{reader.item(neighbour)};
    }
    return std::optional<Item>{};
  }

 private:
  // The search waits for first use, because a sum is quicker without the ids.
  const detail::SearchResult& found(bool with_ids) const {
    if (found_ == nullptr || (with_ids && !has_ids_)) {
      release();
      found_ = &detail::search(*near_, *row_.batch, row_.index, radius_, with_ids);
      has_ids_ = with_ids;
    }
    return *found_;
  }

  void release() const {
    if (found_ != nullptr) found_->in_use = false;
    found_ = nullptr;
  }

  const detail::NearState* near_;
  detail::Row row_;
  float radius_;
  mutable bool has_ids_ = false;
  mutable detail::SearchResult* found_ = nullptr;
};

/// Read access to other entities, whichever cells they are in. Name it as `Near` or `Near3`.
template <int Dimensions, class... Terms>
class NearIn {
  static_assert((!detail::TermTraits<Terms>::writes && ...),
                "shardless: neighbours are read-only; write Near<const T>");

 public:
  NearIn(const detail::NearState& state, double reach) : state_(&state), reach_(reach) {}

  /// Those that the entity sees at most `radius` from its start-of-tick position. A radius wider than
  /// the reach declared for these components throws `UsageError`.
  Neighbours<Dimensions, Terms...> within(const Entity& entity, double radius) const {
    // In float, so that a reach of 0.1 admits a radius of 0.1F.
    const auto narrowed = static_cast<float>(radius);
    if (!(narrowed >= 0 && narrowed <= static_cast<float>(reach_))) detail::refuse_radius(*state_, radius);
    return {*state_, entity.row(), narrowed};
  }

  /// All whose box holds the entity's start-of-tick position.
  Neighbours<Dimensions, Terms...> seen_by(const Entity& entity) const {
    return {*state_, entity.row(), detail::no_radius};
  }

  /// `(id, offset, components...)` of another entity, if `seen_by(entity)` has it.
  auto find(const Entity& entity, EntityId id) const {
    const detail::Row row = entity.row();
    if (!detail::is_crowded(*state_, *row.batch, row.index)) return seen_by(entity).find(id);
    const detail::SearchResult found = detail::search_id(*state_, *row.batch, row.index, id);
    const detail::NeighbourReader<Dimensions, Terms...> reader{found};
    using Item = decltype(reader.item(0));
    return found.count != 0 ? std::optional<Item>{reader.item(0)} : std::optional<Item>{};
  }

 private:
  const detail::NearState* state_;
  double reach_;
};

/// Neighbours in a 2D world. Offsets are `Vec2`.
template <class... Terms>
using Near = NearIn<2, Terms...>;

/// Neighbours in a 3D world. Offsets are `Vec3`.
template <class... Terms>
using Near3 = NearIn<3, Terms...>;

}  // namespace shardless
