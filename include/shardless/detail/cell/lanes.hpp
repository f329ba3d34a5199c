#pragma once

#include <shardless/core/simd.hpp>
#include <shardless/detail/cell/numbers.hpp>
#include <shardless/detail/space/found.hpp>

#include <cstring>
#include <new>

/// Sums a scalar function for a group of entities at once, with one entity in each vector lane. The
/// candidates come one at a time, and a lane adds only those in its range. Each sum is thus that of a plain
/// loop.
namespace shardless::detail {

template <class Result>
struct Summed {
  Result sum;
  std::uint32_t count;
};

/// Writes `results[row]`, a `Summed`, for each row of the group.
using LaneKernel = void (*)(const void* pairs, const LaneGroup& group, void* results);

/// A function of pairs, compiled for each width.
struct LaneKernels {
  LaneKernel four;
  LaneKernel eight;
  LaneKernel sixteen;
  std::size_t result_size;
};

/// Running totals, in vectors of the hardware's own width so that they stay in registers.
template <class Number, std::size_t Lanes>
class LaneTotals {
  using Lane = Wrapping<Number>;
  using Vector [[gnu::vector_size(Lanes * 4)]] = Lane;
  static constexpr std::size_t vectors = sizeof(Number) / 4;

 public:
  [[gnu::always_inline]] void add(const std::array<Number, Lanes>& items) {
#pragma GCC unroll 2
    for (std::size_t part = 0; part < vectors; ++part) {
      Vector values;
      std::memcpy(&values, items.data() + (part * Lanes / vectors), sizeof values);
      totals_[part] += values;
    }
  }

  [[gnu::always_inline]] void store(std::array<Number, Lanes>& items) const {
#pragma GCC unroll 2
    for (std::size_t part = 0; part < vectors; ++part) {
      const Vector values = totals_[part];
      std::memcpy(items.data() + (part * Lanes / vectors), &values, sizeof values);
    }
  }

 private:
  Vector totals_[vectors]{};  // NOLINT(*-avoid-c-arrays): std::array would drop the vector attribute
};

/// One number of the result, for each lane.
template <std::size_t Index, class Number, std::size_t Lanes>
struct LaneItems {
  alignas(Lanes * 4) std::array<Number, Lanes> items;
};

template <class... Parts>
struct LaneBlock : Parts... {};

/// `Pairs` reads the arguments and calls the game's function; see `PairFunction`.
template <std::size_t Lanes, class Pairs, std::size_t... Index>
[[gnu::always_inline]] inline void sum_in_lanes(const Pairs& pairs, const LaneGroup& group, void* results,
                                                std::index_sequence<Index...> /*numbers*/) {
  using Result = Summed<typename Pairs::Result>;
  using Offset = typename Pairs::Offset;
  using Block = LaneBlock<LaneItems<Index, NumberAt<Result, Index>, Lanes>...>;
  const auto own = pairs.template own_values<Lanes>(group);
  const NeighbourColumns candidates = group.candidates;
  const float radius_squared = group.radius_squared;
  std::tuple<LaneTotals<NumberAt<Result, Index>, Lanes>...> totals;
  for (std::size_t candidate = 0; candidate < candidates.count; ++candidate) {
    const Entry entry = candidates.entry(candidate);
    const Offset place =
        offset_at<Offset>([&](std::size_t axis) { return candidates.offset(axis, candidate); });
    const auto others = pairs.other_values(entry);
    Block block;  // NOLINT(*-member-init): filled below
#ifdef __clang__
#pragma clang loop unroll(disable)
#else
#pragma GCC unroll 1
#endif
    for (std::size_t lane = 0; lane < Lanes; ++lane) {
      const Offset offset =
          place - offset_at<Offset>([&](std::size_t axis) { return group.offsets[axis][lane]; });
      const auto mine = own.at(lane);
      const bool is_other = group.selves[lane] != entry;
      const bool is_in_range = dot(offset, offset) <= radius_squared;
      // The function never sees a pair that is out of range. The compiler runs it in all lanes only where
      // that cannot be observed.
      Result value = zero_of<Result>();
      if ((static_cast<unsigned>(is_other) & static_cast<unsigned>(is_in_range)) != 0)
        value = {pairs.call(offset, others, mine), 1};
      const auto numbers = numbers_in(value);
      ((block.LaneItems<Index, NumberAt<Result, Index>, Lanes>::items[lane] = std::get<Index>(numbers)), ...);
    }
    (std::get<Index>(totals).add(block.LaneItems<Index, NumberAt<Result, Index>, Lanes>::items), ...);
  }
  Block block;  // NOLINT(*-member-init): filled next
  (std::get<Index>(totals).store(block.LaneItems<Index, NumberAt<Result, Index>, Lanes>::items), ...);
  for (std::size_t lane = 0; lane < group.size; ++lane) {
    const auto numbers = numbers_in(*::new (static_cast<Result*>(results) + group.rows[lane]) Result{});
    ((std::get<Index>(numbers) = block.LaneItems<Index, NumberAt<Result, Index>, Lanes>::items[lane]), ...);
  }
}

template <class Pairs>
struct LaneSum {
  using Result = Summed<typename Pairs::Result>;

  template <std::size_t Lanes>
  [[gnu::always_inline]] static void run(const void* pairs, const LaneGroup& group, void* results) {
    sum_in_lanes<Lanes>(*static_cast<const Pairs*>(pairs), group, results, NumberIndices<Result>{});
  }
};

template <class Work>
[[gnu::flatten]] void run_baseline(const void* pairs, const LaneGroup& group, void* results) {
  Work::template run<4>(pairs, group, results);
}

#ifdef __x86_64__
template <class Work>
[[gnu::flatten, gnu::target("avx2")]] void run_avx2(const void* pairs, const LaneGroup& group,
                                                    void* results) {
  Work::template run<8>(pairs, group, results);
}

template <class Work>
[[gnu::flatten, gnu::target("avx512f,avx512vl,avx512dq,avx512bw")]] void run_avx512(const void* pairs,
                                                                                    const LaneGroup& group,
                                                                                    void* results) {
  Work::template run<16>(pairs, group, results);
}

template <class Work>
inline constexpr LaneKernels lane_kernels{run_baseline<Work>, run_avx2<Work>, run_avx512<Work>,
                                          sizeof(typename Work::Result)};
#else
template <class Work>
inline constexpr LaneKernels lane_kernels{run_baseline<Work>, nullptr, nullptr,
                                          sizeof(typename Work::Result)};
#endif

}  // namespace shardless::detail
