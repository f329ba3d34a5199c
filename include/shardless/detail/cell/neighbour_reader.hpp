#pragma once

#include <shardless/detail/cell/lanes.hpp>
#include <shardless/sim/entity.hpp>

#include <bit>

namespace shardless::detail {

class NearState;

/// What one search found, as columns of 32-bit words: the offset, then the components, then the id.
/// Copies of the first neighbour fill each column up to a multiple of `sum_lanes`.
struct SearchResult {
  const std::uint32_t* words = nullptr;
  std::size_t stride = 0;
  std::uint32_t count = 0;
  Simd simd = Simd::scalar;
  bool in_use = false;
};

/// Marks a search for everything that an entity sees.
inline constexpr float no_radius = -1;

/// The result stays valid until the caller clears its `in_use`.
SearchResult& search(const NearState& near, const Batch& batch, std::uint32_t row, float radius,
                     bool with_ids);
/// Whether so many are near that `search_id` is quicker than a search, which shares work between rows.
bool is_crowded(const NearState& near, const Batch& batch, std::uint32_t row);
/// Only that entity, if a crowded row sees it. The result stays valid until the thread's next call.
SearchResult search_id(const NearState& near, const Batch& batch, std::uint32_t row, EntityId id);
[[noreturn]] void refuse_radius(const NearState& near, double radius);

/// Small plain components lie in the index word by word, so that lanes can load them. Others lie there
/// as a pointer to a copy.
constexpr bool lies_in_lanes(const QueryTerm& term) {
  return term.type->trivial && !term.optional && term.type->size <= 32;
}

constexpr std::size_t lane_words(const QueryTerm& term) {
  if (term.use != Use::read) return 0;
  return ((lies_in_lanes(term) ? term.type->size : sizeof(void*)) + 3) / 4;
}

/// Rebuilds one part of `whole` from its words. Compilers vectorise loads of single numbers, but not of
/// structs.
template <class Part>
[[gnu::always_inline]] inline void load_part(Part& part, const void* whole, const std::uint32_t* first,
                                             std::size_t stride) {
  const auto load = [&](auto& inner) { load_part(inner, whole, first, stride); };
  if constexpr (Described<Part>) {
    auto field = [&](std::string_view /*name*/, auto member, auto... /*packings*/) { load(part.*member); };
    Part::describe(field);
  } else if constexpr (is_glm_vector<Part>) {
    std::apply([&](auto&... numbers) { (load(numbers), ...); }, numbers_in(part));
  } else {
    const auto offset =
        static_cast<std::size_t>(reinterpret_cast<const char*>(&part) - static_cast<const char*>(whole));
    const std::uint32_t* word = first + (offset / 4 * stride);
    if constexpr (sizeof(Part) == 4 && alignof(Part) == 4) {
      part = std::bit_cast<Part>(*word);
    } else if constexpr (sizeof(Part) == 8 && alignof(Part) == 8) {
      part = std::bit_cast<Part>(word[0] | (std::uint64_t{word[stride]} << 32U));
    } else {
      std::array<std::uint32_t, (sizeof(Part) + 6) / 4> words{};
      for (std::size_t at = 0; at * 4 < (offset % 4) + sizeof(Part); ++at) words[at] = word[at * stride];
      std::memcpy(static_cast<void*>(&part), reinterpret_cast<const char*>(words.data()) + (offset % 4),
                  sizeof(Part));
    }
  }
}

template <class T>
[[gnu::always_inline]] inline T load_words(const std::uint32_t* first, std::size_t stride) {
  T value{};
  load_part(value, &value, first, stride);
  return value;
}

/// Reads neighbours out of a `SearchResult`.
template <int Dimensions, class... Terms>
class NeighbourReader {
  using List = TermList<Terms...>;
  using Offset = glm::vec<Dimensions, float>;

  static constexpr std::size_t column_of(std::size_t term) {
    constexpr std::array<std::size_t, List::size> words{lane_words(TermTraits<Terms>::term)...};
    std::size_t column = Dimensions;
    for (const std::size_t count : std::span{words}.first(term)) column += count;
    return column;
  }

  /// Const, so that writing to a neighbour does not compile.
  template <std::size_t Index, class Traits = typename List::template At<Index>,
            class Value = const typename Traits::Component>
  using Yield = std::conditional_t<lies_in_lanes(Traits::term), Value,
                                   std::conditional_t<Traits::optional, Value*, Value&>>;

  template <std::size_t Index>
  decltype(auto) component(std::size_t neighbour) const {
    using Traits = typename List::template At<Index>;
    constexpr std::size_t column = column_of(Index);
    const std::uint32_t* first = words_ + (column * stride_) + neighbour;
    if constexpr (lies_in_lanes(Traits::term)) {
      return load_words<typename Traits::Component>(first, stride_);
    } else if constexpr (Traits::optional) {
      return load_words<const typename Traits::Component*>(first, stride_);
    } else {
      return *load_words<const typename Traits::Component*>(first, stride_);
    }
  }

  Offset offset(std::size_t neighbour) const {
    const auto axis = [&](std::size_t column) {
      return std::bit_cast<float>(words_[(column * stride_) + neighbour]);
    };
    if constexpr (Dimensions == 2) return {axis(0), axis(1)};
    if constexpr (Dimensions == 3) return {axis(0), axis(1), axis(2)};
  }

 public:
  explicit NeighbourReader(const SearchResult& found) : words_(found.words), stride_(found.stride) {}

  EntityId id(std::size_t neighbour) const {
    constexpr std::size_t column = column_of(List::size);
    return load_words<EntityId>(words_ + (column * stride_) + neighbour, stride_);
  }

  auto item(std::size_t neighbour) const {
    return [&]<std::size_t... Index>(std::index_sequence<Index...>) {
      return std::tuple<EntityId, Offset, Yield<Index>...>{id(neighbour), offset(neighbour),
                                                           component<Index>(neighbour)...};
    }(List::yielding());
  }

  template <class Function>
  auto call(const Function& function, std::size_t neighbour) const {
    return [&]<std::size_t... Index>(std::index_sequence<Index...>) {
      static_assert(std::is_invocable_v<const Function&, Offset, Yield<Index>...>,
                    "shardless: sum() takes a function of the offset and each component of the Near, all "
                    "by value or const reference");
      return function(offset(neighbour), component<Index>(neighbour)...);
    }(List::yielding());
  }

 private:
  const std::uint32_t* words_;
  std::size_t stride_;
};

}  // namespace shardless::detail
