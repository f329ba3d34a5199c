// AVX2 packs lanes slowly, and `filter` does that for every column of every candidate. This lists only where
// the neighbours are, and then fetches those, four columns in one load.
//
// Many hosts forbid a load to pass a store whose address is not yet known. The steps are therefore apart, so
// that no store's address waits for a long computation.

#include "space/filter_avx2.hpp"

#ifdef __x86_64__

#include <immintrin.h>

#include <bit>
#include <cstring>
#include <utility>

// NOLINTBEGIN(portability-simd-intrinsics, *-avoid-c-arrays)
namespace shardless {
namespace {

constexpr std::uint32_t lanes = 8;
/// A record is four columns of one candidate.
constexpr std::uint32_t record_words = 4;
constexpr std::size_t owners_at_once = 16;

/// A pick is the place of a record, in pairs of words: the most that an address can be scaled by.
constexpr std::uint32_t pick_step = record_words / 2;
static_assert(most_shared_candidates * pick_step <= UINT16_MAX);

/// By mask, the picks of its lanes. `transpose` leaves the records of lanes 0 and 4 side by side.
alignas(64) constexpr auto picks_by_mask = [] {
  std::array<std::array<std::uint16_t, lanes>, 256> table{};
  for (std::uint32_t mask = 0; mask < table.size(); ++mask) {
    for (std::uint32_t rest = mask, kept = 0; rest != 0; rest &= rest - 1) {
      const std::uint32_t lane = std::countr_zero(rest);
      table[mask][kept++] = ((lane % 4 * 2) + (lane / 4)) * pick_step;
    }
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

/// One bit for each candidate, in so many words for each searcher. At least the last is left 0.
std::size_t words_of_bits(std::size_t candidates) { return (candidates / 32) + 2; }

template <std::size_t Dimensions>
[[SHARDLESS_AVX2]] void mark(const FilterJob& job, std::span<const Searcher> searchers, std::uint32_t* bits) {
  const std::size_t count = job.count;
  const std::size_t words = words_of_bits(count);
  std::uint32_t self = job.count;
  for (const Searcher& searcher : searchers) {
    const Ball<Dimensions> ball{job, searcher};
    self = find_self(job, ball, searcher.self, self + 1);
    bits[words - 2] = bits[words - 1] = 0;
    auto* const bytes = reinterpret_cast<std::uint8_t*>(bits);
    for (std::size_t vector = 0; vector * lanes < count; vector += 2) {
      bytes[vector] = _mm256_movemask_ps(ball.holds(vector * lanes));
      bytes[vector + 1] = _mm256_movemask_ps(ball.holds((vector + 1) * lanes));
    }
    bytes[self / lanes] &= ~(1U << (self % lanes));
    bits += words;
  }
}

[[SHARDLESS_AVX2, gnu::always_inline]] inline void store_picks(std::uint16_t* to, __m128i picks) {
  _mm_storeu_si128(reinterpret_cast<__m128i*>(to), picks);
}

/// Lists each searcher's neighbours, padded to whole blocks with its first. `owners` gets the searcher of
/// each block. Returns the number of blocks.
[[SHARDLESS_AVX2]] std::size_t pick(std::size_t candidates, std::span<Searcher> searchers,
                                    const std::uint32_t* bits, std::uint16_t* picks, std::uint8_t* owners) {
  const std::size_t words = words_of_bits(candidates);
  const std::size_t used_words = (candidates + 31) / 32;
  std::size_t blocks = 0;
  for (std::size_t owner = 0; owner < searchers.size(); ++owner, bits += words) {
    std::uint16_t* const first = picks + (blocks * column_padding);
    std::uint16_t* next = first;
    __m128i start = _mm_setzero_si128();
    std::uint32_t coming = bits[0];
    for (std::size_t word = 0; word < used_words; ++word) {
      const std::uint32_t masks = std::exchange(coming, bits[word + 1]);
      for (std::uint32_t shift = 0; shift < 32; shift += lanes) {
        const std::uint32_t mask = (masks >> shift) & 0xffU;
        const auto* listed = reinterpret_cast<const __m128i*>(picks_by_mask[mask].data());
        store_picks(next, _mm_add_epi16(start, _mm_load_si128(listed)));
        next += std::popcount(mask);
        start = _mm_add_epi16(start, _mm_set1_epi16(lanes * pick_step));
      }
    }
    const __m128i padding = _mm_set1_epi16(static_cast<std::int16_t>(*first));
    store_picks(next, padding);
    store_picks(next + lanes, padding);
    const auto count = static_cast<std::uint32_t>(next - first);
    searchers[owner].first = static_cast<std::uint32_t>(blocks * column_padding);
    searchers[owner].count = count;
    const std::size_t end = blocks + ((count + column_padding - 1) / column_padding);
    do {
      std::memset(owners + blocks, static_cast<int>(owner), owners_at_once);
    } while ((blocks += owners_at_once) < end);
    blocks = end;
  }
  return blocks;
}

/// Four columns of the output, of which the first `Axes` become offsets.
template <std::size_t Axes, std::size_t Words>
[[SHARDLESS_AVX2]] void fetch(const Searcher* searchers, std::span<const std::uint8_t> owners,
                              const std::uint16_t* picks, const std::uint32_t* records, Columns out) {
  const auto* const floats = reinterpret_cast<const float*>(records);
  std::size_t slot = 0;
  for (const std::uint8_t owner : owners) {
    __m256 centre[3];
    for (std::size_t axis = 0; axis < Axes; ++axis)
      centre[axis] = _mm256_set1_ps(searchers[owner].centre[axis]);
    for (std::size_t half = 0; half < column_padding / lanes; ++half, slot += lanes) {
      const auto record = [&](std::size_t lane) { return floats + (2 * std::size_t{picks[slot + lane]}); };
      __m256 rows[record_words];
      for (std::size_t row = 0; row < record_words; ++row)
        rows[row] = _mm256_loadu2_m128(record(4 + row), record(row));
      transpose(rows);
      for (std::size_t word = 0; word < Words; ++word)
        store(out[word] + slot, word < Axes ? rows[word] - centre[word] : rows[word]);
    }
  }
}

#undef SHARDLESS_AVX2

template <std::size_t Dimensions>
void filter_each_in(const FilterJob& job, std::span<Searcher> searchers, FilterMemory& memory) {
  if (memory.columns < job.wanted_columns) make_records(job, memory);
  const std::size_t stride = stride_for(job.count);
  std::uint32_t* const bits = memory.bits.take(words_of_bits(job.count) * searchers.size()).data();
  std::uint16_t* const picks = memory.picks.take((stride * searchers.size()) + column_padding).data();
  const auto room = memory.owners.take((stride / column_padding * searchers.size()) + owners_at_once);
  mark<Dimensions>(job, searchers, bits);
  const auto owners = room.first(pick(job.count, searchers, bits, picks, room.data()));
  const auto fetch_first = job.wanted_columns == 2   ? fetch<2, 2>
                           : job.wanted_columns == 3 ? fetch<Dimensions, 3>
                                                     : fetch<Dimensions, 4>;
  fetch_first(searchers.data(), owners, picks, memory.records.data(), job.out);
  for (std::uint32_t column = record_words; column < job.wanted_columns; column += record_words) {
    constexpr std::array fetch_more{fetch<0, 1>, fetch<0, 2>, fetch<0, 3>, fetch<0, 4>};
    fetch_more[std::min(job.wanted_columns - column, record_words) - 1](
        searchers.data(), owners, picks, memory.records.data() + (column * stride),
        {job.out[column], job.out.stride});
  }
}

}  // namespace

void filter_each_avx2(const FilterJob& job, std::span<Searcher> searchers, FilterMemory& memory) {
  (job.layout.dimensions == 2 ? filter_each_in<2> : filter_each_in<3>)(job, searchers, memory);
}

}  // namespace shardless
// NOLINTEND(portability-simd-intrinsics, *-avoid-c-arrays)

#endif
