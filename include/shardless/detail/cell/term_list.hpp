#pragma once

#include <shardless/detail/base/value_type.hpp>
#include <shardless/sim/terms.hpp>

#include <tuple>

/// Turns the template arguments of a `Query`, `Near` or `Inbox` into types and into plain data.
namespace shardless::detail {

enum class Use : std::uint8_t { read, write, with, without };

/// One template argument of a `Query` or `Near`, at run time.
struct QueryTerm {
  const ValueType* type = nullptr;
  Use use = Use::read;
  bool optional = false;
};

template <class Declared, Use How, bool IsOptional = false>
struct TermOf {
  static_assert(!std::is_reference_v<Declared> && !std::is_pointer_v<Declared>,
                "shardless: name a component as `T`, `const T` or `Optional<T>`, without & or *");
  using Component = std::remove_const_t<Declared>;
  using Pointer = Declared*;
  using Yield = std::conditional_t<IsOptional, Declared*, Declared&>;
  static constexpr bool yields = How == Use::read || How == Use::write;
  static constexpr bool writes = How == Use::write;
  static constexpr bool optional = IsOptional;
  static constexpr QueryTerm term{&value_type<Component>, How, IsOptional};

  static Yield at(void* column, std::size_t row) {
    auto* const values = static_cast<Pointer>(column);
    if constexpr (!IsOptional) {
      return values[row];
    } else {
      return values == nullptr || Tag<Component> ? values : values + row;
    }
  }
};

template <class T>
inline constexpr Use access_to = std::is_const_v<T> || Tag<T> ? Use::read : Use::write;

template <class T>
struct TermTraits : TermOf<T, Tag<T> ? Use::with : access_to<T>> {};
template <class T>
struct TermTraits<Optional<T>> : TermOf<T, access_to<T>, true> {};
template <class T>
struct TermTraits<With<T>> : TermOf<T, Use::with> {};
template <class T>
struct TermTraits<Without<T>> : TermOf<T, Use::without> {};

template <class... Terms>
struct TermList {
  static_assert(all_different<typename TermTraits<Terms>::Component...>,
                "shardless: a query names each component at most once");

  static constexpr std::size_t size = sizeof...(Terms);

  template <std::size_t Index>
  using At = TermTraits<std::tuple_element_t<Index, std::tuple<Terms...>>>;

  /// The indices of the terms that yield a value, as an `index_sequence`.
  template <std::size_t Next = 0, std::size_t... Kept>
  static constexpr auto yielding() {
    if constexpr (Next == size) {
      return std::index_sequence<Kept...>{};
    } else if constexpr (At<Next>::yields) {
      return yielding<Next + 1, Kept..., Next>();
    } else {
      return yielding<Next + 1, Kept...>();
    }
  }

  /// The index of the term that yields the component, or `size`.
  template <class Component>
  static constexpr std::size_t index_of() {
    std::size_t index = 0;
    static_cast<void>(
        ((TermTraits<Terms>::yields && std::is_same_v<typename TermTraits<Terms>::Component, Component>
              ? true
              : (++index, false)) ||
         ...));
    return index;
  }

  static std::vector<QueryTerm> terms() { return {TermTraits<Terms>::term...}; }
};

}  // namespace shardless::detail
