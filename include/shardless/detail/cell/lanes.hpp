#pragma once

#include <shardless/core/simd.hpp>
#include <shardless/core/vec.hpp>
#include <shardless/detail/base/aggregate.hpp>

#include <array>
#include <cstring>
#include <tuple>

/// Runs a scalar function over vector lanes and adds up the results. Item i is added to lane i mod 16, and
/// the lanes are folded in halves, so the bits are the same at every hardware width.
namespace shardless::detail {

inline constexpr std::uint32_t sum_lanes = 16;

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

/// Sixteen running totals, held as vectors of the hardware's own width so that they stay in registers.
template <class Number, std::size_t VectorBytes>
class LaneTotals {
  // Unsigned, because a sum that overflows must wrap the same way everywhere.
  using Lane = typename std::conditional_t<std::is_integral_v<Number>, std::make_unsigned<Number>,
                                           std::type_identity<Number>>::type;
  using Mask = std::conditional_t<sizeof(Number) == 4, std::int32_t, std::int64_t>;
  template <class Item, std::size_t Bytes>
  struct VectorOf {
    using Type [[gnu::vector_size(Bytes)]] = Item;
  };
  using Vector = typename VectorOf<Lane, VectorBytes>::Type;
  using MaskVector = typename VectorOf<Mask, VectorBytes>::Type;
  static constexpr std::size_t width = VectorBytes / sizeof(Number);
  static constexpr std::size_t vectors = sum_lanes / width;

 public:
  using Items = std::array<Number, sum_lanes>;

  /// Adds the first `count` items.
  [[gnu::always_inline]] void add(const Items& items, std::int32_t count) {
    static constexpr std::array<Mask, sum_lanes> iota{0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15};
#pragma GCC unroll 8
    for (std::size_t part = 0; part < vectors; ++part) {
      Vector values;
      MaskVector lanes;
      std::memcpy(&values, items.data() + (part * width), VectorBytes);
      std::memcpy(&lanes, iota.data() + (part * width), VectorBytes);
      totals_[part] += lanes < static_cast<Mask>(count) ? values : Vector{};
    }
  }

  [[gnu::always_inline]] Number total() {
#pragma GCC unroll 8
    for (std::size_t half = vectors / 2; half > 0; half /= 2) {
#pragma GCC unroll 8
      for (std::size_t part = 0; part < half; ++part) totals_[part] += totals_[part + half];
    }
    return static_cast<Number>(fold(totals_[0], std::make_index_sequence<width / 2>{}));
  }

 private:
  template <class Wide, std::size_t... Index>
  [[gnu::always_inline]] static Lane fold(const Wide& wide, std::index_sequence<Index...> /*half*/) {
    constexpr std::size_t half = sizeof...(Index);
    if constexpr (half == 1) {
      return wide[0] + wide[1];
    } else {
      const typename VectorOf<Lane, half * sizeof(Lane)>::Type narrow =
          __builtin_shufflevector(wide, wide, Index...) +
          __builtin_shufflevector(wide, wide, (Index + half)...);
      return fold(narrow, std::make_index_sequence<half / 2>{});
    }
  }

  Vector totals_[vectors]{};  // NOLINT(*-avoid-c-arrays): std::array would drop the vector attribute
};

/// One number of the result, for each of the sixteen items in hand.
template <std::size_t Index, class Number>
struct LaneItems {
  alignas(64) std::array<Number, sum_lanes> items;
};

template <class... Parts>
struct LaneBlock : Parts... {};

template <class Result, std::size_t Index>
using NumberAt =
    std::remove_reference_t<std::tuple_element_t<Index, decltype(numbers_in(std::declval<Result&>()))>>;

/// `item(i)` is also called for the i that fill up the last sixteen.
template <std::size_t VectorBytes, class Result, class Item, std::size_t... Index>
[[gnu::always_inline]] inline Result sum_in_lanes(std::uint32_t count, const Item& item,
                                                  std::index_sequence<Index...> /*numbers*/) {
  std::tuple<LaneTotals<NumberAt<Result, Index>, VectorBytes>...> totals;
  for (std::size_t first = 0; first < count; first += sum_lanes) {
    LaneBlock<LaneItems<Index, NumberAt<Result, Index>>...> block;  // NOLINT(*-member-init): filled below
#ifdef __clang__
#pragma clang loop unroll(disable)
#else
#pragma GCC unroll 1
#endif
    for (std::size_t lane = 0; lane < sum_lanes; ++lane) {
      Result value = item(first + lane);
      const auto numbers = numbers_in(value);
      ((block.LaneItems<Index, NumberAt<Result, Index>>::items[lane] = std::get<Index>(numbers)), ...);
    }
    const auto left = static_cast<std::int32_t>(count - first);
    (std::get<Index>(totals).add(block.LaneItems<Index, NumberAt<Result, Index>>::items, left), ...);
  }
  Result result{};
  const auto numbers = numbers_in(result);
  ((std::get<Index>(numbers) = std::get<Index>(totals).total()), ...);
  return result;
}

template <class Result>
using NumberIndices =
    std::make_index_sequence<std::tuple_size_v<decltype(numbers_in(std::declval<Result&>()))>>;

template <class Result, class Item>
[[gnu::flatten, gnu::noinline]] Result sum_baseline(std::uint32_t count, const Item& item) {
  return sum_in_lanes<16, Result>(count, item, NumberIndices<Result>{});
}

#ifdef __x86_64__
template <class Result, class Item>
[[gnu::flatten, gnu::noinline, gnu::target("avx2")]] Result sum_avx2(std::uint32_t count, const Item& item) {
  return sum_in_lanes<32, Result>(count, item, NumberIndices<Result>{});
}

template <class Result, class Item>
[[gnu::flatten, gnu::noinline, gnu::target("avx512f,avx512vl,avx512dq,avx512bw")]] Result sum_avx512(
    std::uint32_t count, const Item& item) {
  return sum_in_lanes<64, Result>(count, item, NumberIndices<Result>{});
}
#endif

template <class Item>
auto sum_items([[maybe_unused]] Simd simd, std::uint32_t count, const Item& item) {
  using Result = std::remove_cvref_t<decltype(item(0))>;
#ifdef __x86_64__
  if (simd == Simd::avx512) return sum_avx512<Result>(count, item);
  if (simd == Simd::avx2) return sum_avx2<Result>(count, item);
#endif
  return sum_baseline<Result>(count, item);
}

}  // namespace shardless::detail
