#pragma once

#include <shardless/sim/entity.hpp>
#include <shardless/sim/lanes.hpp>

#include <bit>
#include <iterator>
#include <optional>

namespace shardless {
namespace detail {

class NearState;

/// What one search found, as columns of 32-bit words: the offset, then the components, then the id.
/// Copies of the first neighbour fill each column up to a multiple of `sum_lanes`.
struct Found {
  const std::uint32_t* words = nullptr;
  std::size_t stride = 0;
  std::uint32_t count = 0;
  Simd simd = Simd::scalar;
  bool in_use = false;
};

/// Marks a search for everything that an entity sees.
inline constexpr float no_radius = -1;

/// The result stays valid until the caller clears its `in_use`.
Found& search(const NearState& near, const Batch& batch, std::uint32_t row, float radius, bool with_ids);
[[noreturn]] void refuse_radius(const NearState& near, double radius);

/// Small plain components lie in the index word by word, so that lanes can load them. Others lie there
/// as a pointer to a copy.
constexpr bool lies_in_lanes(const Term& term) {
  return term.type->trivial && !term.optional && term.type->size <= 32;
}

constexpr std::size_t lane_words(const Term& term) {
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

/// Reads neighbours out of a `Found`.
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
  explicit NeighbourReader(const Found& found) : words_(found.words), stride_(found.stride) {}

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

}  // namespace detail

/// The neighbours of one entity, itself excluded, as they were at the start of the tick. It is a range of
/// `(id, offset, components...)` in an order that is the same on every layout.
template <int Dimensions, class... Terms>
class Neighbours {
  using Reader = detail::NeighbourReader<Dimensions, Terms...>;

 public:
  class Iterator {
   public:
    explicit Iterator(const detail::Found& found) : reader_(found), count_(found.count) {}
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
    const detail::Found& neighbours = found(false);
    const Reader reader{neighbours};
    return detail::sum_items(neighbours.simd, neighbours.count, [reader, &function](std::size_t neighbour) {
      return reader.call(function, neighbour);
    });
  }

  /// The neighbour with this id, if it is one.
  auto find(EntityId id) const {
    const detail::Found& neighbours = found(true);
    const Reader reader{neighbours};
    using Item = decltype(reader.item(0));
    for (std::size_t neighbour = 0; neighbour < neighbours.count; ++neighbour) {
      if (reader.id(neighbour) == id) return std::optional<Item>{reader.item(neighbour)};
    }
    return std::optional<Item>{};
  }

 private:
  // The search waits for first use, because a sum is quicker without the ids.
  const detail::Found& found(bool with_ids) const {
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
  mutable detail::Found* found_ = nullptr;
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
  auto find(const Entity& entity, EntityId id) const { return seen_by(entity).find(id); }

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
