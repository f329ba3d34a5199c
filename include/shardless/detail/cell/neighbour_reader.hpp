#pragma once

#include <shardless/detail/cell/numbers.hpp>
#include <shardless/detail/space/found.hpp>
#include <shardless/sim/entity.hpp>

#include <optional>
#include <utility>

namespace shardless::detail {

constexpr bool is_small(const QueryTerm& term) {
  return term.type->trivial && !term.optional && term.type->size <= 32;
}

/// A chunk of ghosts may have the addresses of such values in place of copies. The lowest bit of its array's
/// own address then says so.
constexpr bool is_costly_to_copy(const ValueType& type) { return !type.trivial || type.size > 128; }

inline const void* value_address(const void* values, std::uint32_t row, std::size_t size) {
  const auto* const bytes = static_cast<const std::byte*>(values);
  if ((reinterpret_cast<std::uintptr_t>(values) & 1U) == 0) return bytes + (row * size);
  return reinterpret_cast<const void* const*>(bytes - 1)[row];
}

/// How a component is handed to code that only reads it. Const, so that writing to it does not compile.
template <class Traits, class Value = const typename Traits::Component>
using ReadOnly =
    std::conditional_t<is_small(Traits::term), Value, std::conditional_t<Traits::optional, Value*, Value&>>;

/// Reads the id and the components behind an `Entry`.
template <int Dimensions, class List, class Yielding = decltype(List::yielding())>
class NeighbourReader;

template <int Dimensions, class List, std::size_t... Index>
class NeighbourReader<Dimensions, List, std::index_sequence<Index...>> {
  template <std::size_t Term>
  using Traits = typename List::template At<Term>;

 public:
  using Offset = glm::vec<Dimensions, float>;
  using Item = std::tuple<EntityId, Offset, ReadOnly<Traits<Index>>...>;

  template <class Function, class... More>
  static constexpr bool accepts =
      std::is_invocable_v<const Function&, Offset, ReadOnly<Traits<Index>>..., More...>;
  template <class Function, class... More>
  using ResultOf =
      std::remove_cvref_t<std::invoke_result_t<const Function&, Offset, ReadOnly<Traits<Index>>..., More...>>;

  /// Whether `copies` is cheap. Lanes gain nothing where each would follow a pointer.
  static constexpr bool suits_lanes =
      ((!is_costly_to_copy(*Traits<Index>::term.type) && !Traits<Index>::optional) && ...);

  /// For each chunk of the index: the ids, then the array of each term that yields a value.
  explicit NeighbourReader(const void* const* arrays) : arrays_(arrays) {}

  EntityId id(Entry entry) const { return static_cast<const EntityId*>(arrays_of(entry)[0])[row_of(entry)]; }

  static Offset offset(const NeighbourColumns& found, std::size_t index) {
    return offset_at<Offset>([&](std::size_t axis) { return found.offset(axis, index); });
  }

  Item item(const NeighbourColumns& found, std::size_t index) const {
    const Entry entry = found.entry(index);
    return {id(entry), offset(found, index), value<Index>(entry)...};
  }
  Item item(const Neighbour& neighbour) const {
    return Item{id(neighbour.entry),
                offset_at<Offset>([&](std::size_t axis) { return neighbour.offset[axis]; }),
                value<Index>(neighbour.entry)...};
  }

  std::tuple<ReadOnly<Traits<Index>>...> values([[maybe_unused]] Entry entry) const {
    return {value<Index>(entry)...};
  }
  std::tuple<typename Traits<Index>::Component...> copies([[maybe_unused]] Entry entry) const {
    return {value<Index>(entry)...};
  }

 private:
  const void* const* arrays_of(Entry entry) const {
    return arrays_ + (std::size_t{chunk_of(entry)} * (1 + sizeof...(Index)));
  }

  template <std::size_t Term>
  decltype(auto) value(Entry entry) const {
    constexpr std::size_t array = (1 + ... + (Index < Term ? 1 : 0));
    const void* values = arrays_of(entry)[array];
    std::uint32_t row = row_of(entry);
    if constexpr (is_costly_to_copy(*Traits<Term>::term.type)) {
      if (!Traits<Term>::optional || values != nullptr)
        values = value_address(values, std::exchange(row, 0), sizeof(typename Traits<Term>::Component));
    }
    // NOLINTNEXTLINE(cppcoreguidelines-pro-type-const-cast): the term's type restores it
    return Traits<Term>::at(const_cast<void*>(values), row);
  }

  const void* const* arrays_;
};

}  // namespace shardless::detail
