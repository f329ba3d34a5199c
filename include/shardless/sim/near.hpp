#pragma once

#include <shardless/sim/neighbours.hpp>
#include <shardless/sim/sums.hpp>

#include <concepts>

namespace shardless {

/// Read access to other entities, whichever cells they are in. Name it as `Near` or `Near3`. Distances are
/// from an entity's start-of-tick position. A radius wider than the reach declared for these components
/// throws `UsageError`.
template <int Dimensions, class... Terms>
class NearIn {
  static_assert((!detail::TermTraits<Terms>::writes && ...),
                "shardless: neighbours are read-only; write Near<const T>");
  using Reader = detail::NeighbourReader<Dimensions, detail::TermList<Terms...>>;

 public:
  /// `(id, offset, components...)`
  using Item = typename Reader::Item;

  explicit NearIn(const detail::NearState& state) : state_(&state) {}

  /// All whose box holds the entity.
  Neighbours<Dimensions, Terms...> seen_by(const Entity& entity) const {
    return {*state_, entity.row(), detail::no_radius};
  }

  /// Those of them at most `radius` away.
  Neighbours<Dimensions, Terms...> within(const Entity& entity, double radius) const {
    return {*state_, entity.row(), checked(radius)};
  }

  /// Another entity, if `seen_by(entity)` has it.
  std::optional<Item> find(const Entity& entity, EntityId id) const {
    detail::Neighbour found;
    if (!detail::search_id(*state_, entity.row(), id, found)) return std::nullopt;
    return reader().item(found);
  }

  /// The nearest of `within(entity, radius)`. A tie goes by a hash of both ids, so it favours nobody.
  std::optional<Item> nearest(const Entity& entity, double radius) const {
    static constinit thread_local detail::SumMemo memo;
    const float narrowed = checked(radius);
    const detail::Row row = entity.row();
    const auto* const ahead = memo.has_results_for(*state_, row, narrowed)
                                  ? static_cast<const detail::NearestAhead*>(memo.results)
                                  : detail::nearest_ahead(memo, *state_, row, narrowed);
    if (ahead != nullptr && ahead[row.index].is_known) {
      if (ahead[row.index].neighbour.entry == detail::no_entry) return std::nullopt;
      return reader().item(ahead[row.index].neighbour);
    }
    detail::Neighbour found;
    if (!detail::search_nearest(*state_, row, narrowed, found)) return std::nullopt;
    return reader().item(found);
  }

  /// At most the `count` nearest of them, nearest first.
  Neighbours<Dimensions, Terms...> nearest(const Entity& entity, double radius,
                                           std::integral auto count) const {
    const std::size_t most = count > 0 ? static_cast<std::size_t>(count) : 0;
    return {*state_, detail::search_nearest(*state_, entity.row(), checked(radius), most)};
  }

  /// `within(entity, radius).sum(function)` for every entity of the query, on all threads. After the
  /// neighbour's components, the function may take all of the query's, which are the entity's own as they are
  /// now.
  template <class... Own, class Function>
  auto sums(const Query<Own...>& query, double radius, const Function& function) const {
    using List =
        std::conditional_t<Reader::template accepts<Function>, detail::TermList<>, detail::TermList<Own...>>;
    static_assert(
        accepts_own<Function, List>(List::yielding()),
        "shardless: sums() takes a function of the offset, each component of the Near, and then each "
        "or none of the Query, all by value or const reference");
    using Pairs = detail::PairFunction<Reader, Function, List>;
    return Sums<typename Pairs::Result>{*state_, query.state(), checked(radius), Pairs{reader(), &function},
                                        std::bool_constant<Reader::suits_lanes>{}};
  }

 private:
  template <class Function, class List, std::size_t... Index>
  static constexpr bool accepts_own(std::index_sequence<Index...> /*yielding*/) {
    return Reader::template accepts<Function, detail::ReadOnly<typename List::template At<Index>>...>;
  }

  float checked(double radius) const {
    // In float, so that a reach of 0.1 admits a radius of 0.1F.
    const auto narrowed = static_cast<float>(radius);
    if (!(narrowed >= 0 && narrowed <= state_->reach)) detail::refuse_radius(*state_, radius);
    return narrowed;
  }

  Reader reader() const { return Reader{state_->arrays}; }

  const detail::NearState* state_;
};

/// Neighbours in a 2D world. Offsets are `Vec2`.
template <class... Terms>
using Near = NearIn<2, Terms...>;

/// Neighbours in a 3D world. Offsets are `Vec3`.
template <class... Terms>
using Near3 = NearIn<3, Terms...>;

}  // namespace shardless
