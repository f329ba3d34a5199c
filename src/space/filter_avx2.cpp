// AVX2 packs lanes slowly, and `filter` does that for every column of every candidate. This lists only where
// the neighbours are, and then fetches those, four columns in one load.

#include "space/filter_avx2.hpp"

#ifdef __x86_64__

#include <immintrin.h>

#include <bit>

// NOLINTBEGIN(portability-simd-intrinsics, *-avoid-c-arrays)
namespace shardless {
namespace {

constexpr std::uint32_t lanes = 8;
/// A record is four columns of one candidate.
constexpr std::uint32_t record_words = 4;

/// Where a lane's record lies among those of its eight, in words. `transpose` leaves them so.
constexpr std::uint32_t place_of_lane(std::uint32_t lane) {
  return ((lane % 4 * 2) + (lane / 4)) * record_words;
}

/// By mask, the places of its lanes.
alignas(32) constexpr auto places_by_mask = [] {
  std::array<std::array<std::uint32_t, lanes>, 256> table{};
  for (std::uint32_t mask = 0; mask < table.size(); ++mask) {
    for (std::uint32_t rest = mask, kept = 0; rest != 0; rest &= rest - 1)
      table[mask][kept++] = place_of_lane(std::countr_zero(rest));
  }
  return table;
}();

#define SHARDLESS_AVX2 gnu::target("avx2,popcnt")

[[SHARDLESS_AVX2, gnu::always_inline]] inline __m256 load(const std::uint32_t* from) {
  return _mm256_loadu_ps(reinterpret_cast<const float*>(from));
}

[[SHARDLESS_AVX2, gnu::always_inline]] inline __m256i load_integers(const std::uint32_t* from) {
  return _mm256_castps_si256(load(from));
}

[[SHARDLESS_AVX2, gnu::always_inline]] inline __m256i broadcast(std::uint32_t word) {
  return _mm256_set1_epi32(static_cast<int>(word));
}

[[SHARDLESS_AVX2, gnu::always_inline]] inline void store(std::uint32_t* to, __m256 words) {
  _mm256_storeu_ps(reinterpret_cast<float*>(to), words);
}

/// Within each half.
[[SHARDLESS_AVX2, gnu::always_inline]] inline void transpose(__m256 (&rows)[record_words]) {
  const __m256 low_front = _mm256_unpacklo_ps(rows[0], rows[1]);
  const __m256 high_front = _mm256_unpackhi_ps(rows[0], rows[1]);
  const __m256 low_back = _mm256_unpacklo_ps(rows[2], rows[3]);
  const __m256 high_back = _mm256_unpackhi_ps(rows[2], rows[3]);
  rows[0] = _mm256_shuffle_ps(low_front, low_back, 0x44);
  rows[1] = _mm256_shuffle_ps(low_front, low_back, 0xee);
  rows[2] = _mm256_shuffle_ps(high_front, high_back, 0x44);
  rows[3] = _mm256_shuffle_ps(high_front, high_back, 0xee);
}

/// The records of columns c to c + 3 start at `c * stride_for(job.count)`.
[[SHARDLESS_AVX2]] void make_records(const FilterJob& job, FilterMemory& memory) {
  const std::size_t stride = stride_for(job.count);
  const std::size_t count = job.count;
  std::uint32_t* const records = memory.records.take(stride * (job.wanted_columns + record_words)).data();
  for (std::uint32_t first = 0; first < job.wanted_columns; first += record_words) {
    const std::uint32_t* columns[record_words];
    for (std::uint32_t word = 0; word < record_words; ++word)
      columns[word] = job.candidates[std::min(first + word, job.wanted_columns - 1)];
    for (std::size_t slot = 0; slot < count; slot += lanes) {
      __m256 rows[]{load(columns[0] + slot), load(columns[1] + slot), load(columns[2] + slot),
                    load(columns[3] + slot)};
      transpose(rows);
      for (std::size_t row = 0; row < record_words; ++row)
        store(records + (first * stride) + (slot * record_words) + (row * lanes), rows[row]);
    }
  }
  memory.columns = job.wanted_columns;
}

template <std::size_t Dimensions>
struct Ball {
  [[SHARDLESS_AVX2, gnu::always_inline]] Ball(const FilterJob& job, const Searcher& searcher)
      : radius_squared(_mm256_set1_ps(job.radius_squared)) {
    for (std::size_t axis = 0; axis < Dimensions; ++axis) {
      centre[axis] = _mm256_set1_ps(searcher.centre[axis]);
      columns[axis] = job.candidates[axis];
    }
  }

  /// In the order of operations of `filter`.
  [[SHARDLESS_AVX2, gnu::always_inline]] __m256 holds(std::size_t slot) const {
    __m256 offset = load(columns[0] + slot) - centre[0];
    __m256 squared = offset * offset;
    for (std::size_t axis = 1; axis < Dimensions; ++axis) {
      offset = load(columns[axis] + slot) - centre[axis];
      squared += offset * offset;
    }
    return _mm256_cmp_ps(squared, radius_squared, _CMP_LE_OQ);
  }

  __m256 centre[Dimensions];
  __m256 radius_squared;
  const std::uint32_t* columns[Dimensions];
};

/// The searcher's own slot, or the count. Searchers mostly come in the order of the candidates.
template <std::size_t Dimensions>
[[SHARDLESS_AVX2, gnu::always_inline]] inline std::uint32_t find_self(const FilterJob& job,
                                                                      const Ball<Dimensions>& ball,
                                                                      std::uint64_t self,
                                                                      std::uint32_t guess) {
  const std::uint32_t* const low = job.candidates[job.layout.id()];
  const std::uint32_t* const high = job.candidates[job.layout.id() + 1];
  // An image of it across the edge of a small wrapping world is not within the radius.
  const auto is_self = [&](std::uint32_t slot) {
    return (low[slot] | (std::uint64_t{high[slot]} << 32U)) == self;
  };
  if (guess < job.count && is_self(guess) && (_mm256_movemask_ps(ball.holds(guess)) & 1) != 0) return guess;
  const __m256i wanted = broadcast(static_cast<std::uint32_t>(self));
  for (std::uint32_t slot = 0; slot < job.count; slot += lanes) {
    auto alike = static_cast<unsigned>(
        _mm256_movemask_ps(_mm256_castsi256_ps(_mm256_cmpeq_epi32(load_integers(low + slot), wanted))));
    if (alike == 0) continue;
    for (alike &= _mm256_movemask_ps(ball.holds(slot)); alike != 0; alike &= alike - 1) {
      if (is_self(slot + std::countr_zero(alike))) return slot + std::countr_zero(alike);
    }
  }
  return job.count;
}

/// Lists the places of each searcher's neighbours, padded with that of its first.
template <std::size_t Dimensions>
[[SHARDLESS_AVX2]] void pick(const FilterJob& job, std::span<Searcher> searchers, std::uint32_t* picks) {
  const std::size_t count = job.count;
  const __m256i lane_starts = _mm256_setr_epi32(0, 4, 8, 12, 16, 20, 24, 28);
  std::uint32_t first = 0;
  std::uint32_t self = job.count;
  for (Searcher& searcher : searchers) {
    const Ball<Dimensions> ball{job, searcher};
    self = find_self(job, ball, searcher.self, self + 1);
    const __m256i start_of_self = _mm256_sub_epi32(broadcast(self * record_words), lane_starts);
    __m256i start = _mm256_setzero_si256();
    std::uint32_t* next = picks + first;
    for (std::size_t slot = 0; slot < count; slot += lanes) {
      const __m256 is_self = _mm256_castsi256_ps(_mm256_cmpeq_epi32(start, start_of_self));
      const auto mask =
          static_cast<unsigned>(_mm256_movemask_ps(_mm256_andnot_ps(is_self, ball.holds(slot))));
      store(next, _mm256_castsi256_ps(_mm256_add_epi32(start, load_integers(places_by_mask[mask].data()))));
      next += std::popcount(mask);
      start = _mm256_add_epi32(start, broadcast(lanes * record_words));
    }
    store(next, _mm256_castsi256_ps(broadcast(picks[first])));
    searcher.first = first;
    searcher.count = static_cast<std::uint32_t>(next - picks) - first;
    first += (searcher.count + column_padding - 1) / column_padding * column_padding;
  }
}

/// Four columns of the output, of which the first `Axes` become offsets.
template <std::size_t Axes, std::size_t Words>
[[SHARDLESS_AVX2]] void fetch(std::span<const Searcher> searchers, const std::uint32_t* picks,
                              const std::uint32_t* records, Columns out) {
  const auto* const floats = reinterpret_cast<const float*>(records);
  for (const Searcher& searcher : searchers) {
    if (searcher.count == 0) continue;
    __m256 centre[3];
    for (std::size_t axis = 0; axis < Axes; ++axis) centre[axis] = _mm256_set1_ps(searcher.centre[axis]);
    const std::size_t first = searcher.first;
    const std::size_t end = first + searcher.count;
    std::size_t slot = first;
    for (; slot < end; slot += lanes) {
      __m256 rows[record_words];
      for (std::size_t row = 0; row < record_words; ++row)
        rows[row] = _mm256_loadu2_m128(floats + picks[slot + 4 + row], floats + picks[slot + row]);
      transpose(rows);
      for (std::size_t word = 0; word < Words; ++word)
        store(out[word] + slot, word < Axes ? rows[word] - centre[word] : rows[word]);
    }
    // If this is not needed, the next searcher's neighbours replace it.
    for (std::size_t word = 0; word < Words; ++word)
      store(out[word] + slot, _mm256_castsi256_ps(broadcast(out[word][first])));
  }
}

#undef SHARDLESS_AVX2

template <std::size_t Dimensions>
void filter_each_in(const FilterJob& job, std::span<Searcher> searchers, FilterMemory& memory) {
  if (memory.columns < job.wanted_columns) make_records(job, memory);
  const std::size_t stride = stride_for(job.count);
  std::uint32_t* const picks = memory.picks.take(stride * searchers.size()).data();
  pick<Dimensions>(job, searchers, picks);
  const auto fetch_first = job.wanted_columns == 2   ? fetch<2, 2>
                           : job.wanted_columns == 3 ? fetch<Dimensions, 3>
                                                     : fetch<Dimensions, 4>;
  fetch_first(searchers, picks, memory.records.data(), job.out);
  for (std::uint32_t column = record_words; column < job.wanted_columns; column += record_words) {
    constexpr std::array fetch_more{fetch<0, 1>, fetch<0, 2>, fetch<0, 3>, fetch<0, 4>};
    fetch_more[std::min(job.wanted_columns - column, record_words) - 1](
        searchers, picks, memory.records.data() + (column * stride), {job.out[column], job.out.stride});
  }
}

}  // namespace

void filter_each_avx2(const FilterJob& job, std::span<Searcher> searchers, FilterMemory& memory) {
  (job.layout.dimensions == 2 ? filter_each_in<2> : filter_each_in<3>)(job, searchers, memory);
}

}  // namespace shardless
// NOLINTEND(portability-simd-intrinsics, *-avoid-c-arrays)

#endif
