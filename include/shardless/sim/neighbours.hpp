#pragma once

#include <shardless/detail/cell/pair_function.hpp>
#include <shardless/detail/cell/searches.hpp>

#include <iterator>

namespace shardless {

/// The neighbours of one entity, itself excluded, as they were at the start of the tick. It is a range of
/// `(id, offset, components...)` in an order that is the same on every layout.
template <int Dimensions, class... Terms>
class Neighbours {
  using Reader = detail::NeighbourReader<Dimensions, detail::TermList<Terms...>>;

 public:
  using Item = typename Reader::Item;

  class Iterator {
   public:
    Iterator(Reader reader, const detail::NeighbourColumns& found) : reader_(reader), found_(found) {}
    Item operator*() const { return reader_.item(found_, index_); }
    Iterator& operator++() {
      ++index_;
      return *this;
    }
    bool operator==(std::default_sentinel_t /*end*/) const { return index_ == found_.count; }

   private:
    Reader reader_;
    detail::NeighbourColumns found_;
    std::size_t index_ = 0;
  };

  /// The search waits for first use, since a sum may not need it.
  Neighbours(const detail::NearState& near, detail::Row row, float radius)
      : near_(&near), row_(row), radius_(radius) {}
  Neighbours(const detail::NearState& near, const detail::SearchResult& result)
      : near_(&near), count_(result.found.count), has_searched_(true), result_(result) {}
  Neighbours(const Neighbours&) = delete;
  Neighbours& operator=(const Neighbours&) = delete;
  ~Neighbours() { result_.release(); }

  Iterator begin() const { return {reader(), found()}; }
  std::default_sentinel_t end() const { return {}; }
  bool empty() const { return size() == 0; }
  std::size_t size() const {
    if (count_ != unknown) return count_;
    const void* counts =
        !has_searched_ && radius_ >= 0 ? detail::count_ahead(*near_, row_, radius_) : nullptr;
    return count_ = counts != nullptr
                        ? static_cast<const detail::Summed<std::uint32_t>*>(counts)[row_.index].count
                        : found().count;
  }

  /// Adds up `function(offset, components...)` over the neighbours, in their order. The result is a number, a
  /// vector, or a struct or array of them. The function must have no side effects: it may run more than once
  /// for a neighbour, and for the neighbours of entities that have not asked yet.
  template <class Function>
  auto sum(const Function& function) const {
    static_assert(Reader::template accepts<Function>,
                  "shardless: sum() takes a function of the offset and each component of the Near, all "
                  "by value or const reference, and not a mutable lambda");
    static_assert(!std::is_void_v<typename Reader::template ResultOf<Function>>,
                  "shardless: the function of sum() must return what is to be added");
    using Pairs = detail::PairFunction<Reader, Function>;
    const Pairs pairs{reader(), &function};
    if constexpr (may_sum_ahead<Function>()) {
      if (const void* results = radius_ >= 0 ? summed_ahead(pairs) : nullptr) {
        const auto& summed = static_cast<const detail::Summed<typename Pairs::Result>*>(results)[row_.index];
        count_ = summed.count;
        return summed.sum;
      }
    }
    return pairs.sum(found(), 0);
  }

  /// The neighbour with this id, if it is one.
  std::optional<Item> find(EntityId id) const {
    const detail::NeighbourColumns& all = found();
    for (std::size_t index = 0; index < all.count; ++index) {
      if (reader().id(all.entry(index)) == id) return reader().item(all, index);
    }
    return std::nullopt;
  }

  /// One of the neighbours, each with the same chance. It draws from `random` unless there is none.
  std::optional<Item> pick(Random& random) const {
    const detail::NeighbourColumns& all = found();
    if (all.count == 0) return std::nullopt;
    return reader().item(all, random.below(all.count));
  }
  // NOLINTNEXTLINE(cppcoreguidelines-rvalue-reference-param-not-moved): a stream is used up by drawing
  std::optional<Item> pick(Random&& stream) const { return pick(stream); }

 private:
  static constexpr std::uint32_t unknown = UINT32_MAX;

  /// Equal bytes make an equal function only if they hold no address, which the alignment rules out.
  template <class Function>
  static constexpr bool may_sum_ahead() {
    if constexpr (Reader::suits_lanes && detail::is_plain<Function>) {
      return alignof(Function) < alignof(void*) && sizeof(Function) <= detail::max_compared_captures;
    } else {
      return false;
    }
  }

  template <class Function>
  const void* summed_ahead(const detail::PairFunction<Reader, Function>& pairs) const {
    static constinit thread_local detail::SumMemo memo;
    constexpr std::size_t size = std::is_empty_v<Function> ? 0 : sizeof(Function);
    const std::span<const std::byte> captures{reinterpret_cast<const std::byte*>(pairs.function), size};
    if (memo.has_results_for(*near_, row_, radius_) &&
        (size == 0 || std::memcmp(memo.captures.data(), captures.data(), size) == 0))
      return memo.results;
    return detail::sum_ahead(
        memo,
        {near_, radius_, &detail::lane_kernels<detail::LaneSum<detail::PairFunction<Reader, Function>>>,
         &pairs},
        row_, captures);
  }

  Reader reader() const { return Reader{near_->arrays}; }

  const detail::NeighbourColumns& found() const {
    if (!has_searched_) result_ = detail::search(*near_, row_, radius_);
    has_searched_ = true;
    return result_.found;
  }

  const detail::NearState* near_;
  detail::Row row_{};
  float radius_ = detail::no_radius;
  mutable std::uint32_t count_ = unknown;
  mutable bool has_searched_ = false;
  mutable detail::SearchResult result_;
};

}  // namespace shardless
