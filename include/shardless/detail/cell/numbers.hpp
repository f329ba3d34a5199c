#pragma once

#include <shardless/core/vec.hpp>
#include <shardless/detail/base/aggregate.hpp>

#include <tuple>

/// Takes the result of a sum apart into its numbers.
namespace shardless::detail {

template <class T>
concept LaneNumber = std::is_arithmetic_v<T> && (sizeof(T) == 4 || sizeof(T) == 8);

template <class T>
inline constexpr bool is_glm_vector = false;
template <glm::length_t N, class Number>
inline constexpr bool is_glm_vector<glm::vec<N, Number>> = true;

template <class T>
constexpr auto members_of(T& value) {
  constexpr std::size_t count = member_count<T>();
  if constexpr (count == 1) {
    auto& [a] = value;
    return std::tie(a);
  } else if constexpr (count == 2) {
    auto& [a, b] = value;
    return std::tie(a, b);
  } else if constexpr (count == 3) {
    auto& [a, b, c] = value;
    return std::tie(a, b, c);
  } else if constexpr (count == 4) {
    auto& [a, b, c, d] = value;
    return std::tie(a, b, c, d);
  } else if constexpr (count == 5) {
    auto& [a, b, c, d, e] = value;
    return std::tie(a, b, c, d, e);
  } else if constexpr (count == 6) {
    auto& [a, b, c, d, e, f] = value;
    return std::tie(a, b, c, d, e, f);
  } else {
    static_assert(always_false<T>,
                  "shardless: sum() adds numbers of 4 or 8 bytes, vectors, arrays, and structs of up to six "
                  "of those");
  }
}

/// A tuple of references to every number inside the value.
template <class T>
constexpr auto numbers_in(T& value) {
  const auto flatten = [](auto&... parts) { return std::tuple_cat(numbers_in(parts)...); };
  if constexpr (LaneNumber<T>) {
    return std::tie(value);
  } else if constexpr (is_glm_vector<T>) {
    if constexpr (T::length() == 2) return flatten(value.x, value.y);
    if constexpr (T::length() == 3) return flatten(value.x, value.y, value.z);
    if constexpr (T::length() == 4) return flatten(value.x, value.y, value.z, value.w);
  } else if constexpr (requires { std::tuple_size<T>::value; }) {
    return std::apply(flatten, value);
  } else {
    return std::apply(flatten, members_of(value));
  }
}

template <class Result, std::size_t Index>
using NumberAt =
    std::remove_reference_t<std::tuple_element_t<Index, decltype(numbers_in(std::declval<Result&>()))>>;

template <class Result>
using NumberIndices =
    std::make_index_sequence<std::tuple_size_v<decltype(numbers_in(std::declval<Result&>()))>>;

/// Integers add as unsigned, because a sum that overflows must wrap the same way everywhere.
template <class Number>
using Wrapping = typename std::conditional_t<std::is_integral_v<Number>, std::make_unsigned<Number>,
                                             std::type_identity<Number>>::type;

/// Zero even if the type's members have other defaults.
template <class Result>
[[gnu::always_inline]] inline Result zero_of() {
  Result zero{};
  std::apply([](auto&... numbers) { ((numbers = 0), ...); }, numbers_in(zero));
  return zero;
}

template <class Result>
[[gnu::always_inline]] inline void add_to(Result& total, Result item) {
  const auto add = []<class Number>(Number& sum, Number number) {
    sum = static_cast<Number>(static_cast<Wrapping<Number>>(sum) + static_cast<Wrapping<Number>>(number));
  };
  [&]<std::size_t... Index>(std::index_sequence<Index...>) {
    (add(std::get<Index>(numbers_in(total)), std::get<Index>(numbers_in(item))), ...);
  }(NumberIndices<Result>{});
}

/// The vector whose number on each axis is `along(axis)`.
template <class Offset>
[[gnu::always_inline]] inline Offset offset_at(const auto& along) {
  if constexpr (Offset::length() == 2) return {along(0), along(1)};
  if constexpr (Offset::length() == 3) return {along(0), along(1), along(2)};
}

}  // namespace shardless::detail
