// One client's view of one band. Highway compiles this file once for each target, by including it again.
#include "crowd/baseline_band.hpp"

#include <bit>
#include <cstring>
#include <utility>

#define HWY_DISABLED_TARGETS (~(HWY_SCALAR | HWY_EMU128 | HWY_AVX2 | HWY_NEON))
#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "crowd/baseline_view.cpp"
#include <hwy/foreach_target.h>

#include <hwy/highway.h>

HWY_BEFORE_NAMESPACE();
namespace crowd::baseline::HWY_NAMESPACE {
namespace {

namespace hn = hwy::HWY_NAMESPACE;

constexpr hn::CappedTag<float, 8> floats;
constexpr hn::RebindToUnsigned<decltype(floats)> words;
constexpr unsigned lanes = hn::MaxLanes(floats);
using Floats = hn::Vec<decltype(floats)>;

/// For each mask, its lanes in order. Highway 1.0's `Compress` builds such a table anew in each call.
alignas(32) constexpr auto packing_orders = [] {
  std::array<std::array<std::int32_t, lanes>, 1U << lanes> orders{};
  for (unsigned mask = 0; mask < orders.size(); ++mask) {
    for (unsigned lane = 0, packed = 0; lane < lanes; ++lane) {
      if (((mask >> lane) & 1U) != 0) orders[mask][packed++] = static_cast<std::int32_t>(lane);
    }
  }
  return orders;
}();

/// Steps through the rows or the columns of tiles around a viewer.
struct Line {
  HWY_INLINE Line(const Band& band, float own)
      : tile(static_cast<unsigned>((own - band.radius + (2 * band.side)) / band.tile_size) %
             static_cast<unsigned>(band.across)),
        mask(tile % static_cast<unsigned>(band.window)) {}

  HWY_INLINE void advance(const Band& band) {
    tile = tile + 1 == band.across ? 0 : tile + 1;
    mask = mask + 1 == band.window ? 0 : mask + 1;
  }
  HWY_INLINE float square_of_gap(const Band& band, float own) const {
    const float way = std::abs(own - ((static_cast<float>(tile) + 0.5F) * band.tile_size));
    const float gap = std::max(std::min(way, band.side - way) - (band.tile_size / 2), 0.0F);
    return gap * gap;
  }

  unsigned tile;
  unsigned mask;
};

HWY_INLINE Floats squares_of_ways(const float* places, float own, float side) {
  const Floats way = hn::Abs(hn::Sub(hn::Load(floats, places), hn::Set(floats, own)));
  const Floats shortest = hn::Min(way, hn::Sub(hn::Set(floats, side), way));
  return hn::Mul(shortest, shortest);
}

struct Ring {
  float x;
  float y;
  float side;
  float inner_square;
  float outer_square;
};

/// Returns the seats within the ring, and appends their records.
HWY_INLINE std::uint64_t gather(const Tile& tile, const Ring& ring, std::uint32_t*& records) {
  std::uint64_t seen = 0;
  const std::uint64_t taken = tile.taken;
  for (unsigned seat = 0; seat < Tile::seats && (taken >> seat) != 0; seat += lanes) {
    const Floats squares = hn::Add(squares_of_ways(&tile.x[seat], ring.x, ring.side),
                                   squares_of_ways(&tile.y[seat], ring.y, ring.side));
    std::array<std::uint8_t, 8> bits{};
    hn::StoreMaskBits(floats,
                      hn::And(hn::Gt(squares, hn::Set(floats, ring.inner_square)),
                              hn::Le(squares, hn::Set(floats, ring.outer_square))),
                      bits.data());
    bits[0] &= taken >> seat;
    seen |= std::uint64_t{bits[0]} << seat;
    const auto order = hn::SetTableIndices(words, packing_orders[bits[0]].data());
    hn::StoreU(hn::TableLookupLanes(hn::Load(words, &tile.records[seat]), order), words, records);
    records += hwy::PopCount(bits[0]);
  }
  return seen;
}

/// One byte names a seat that has left the view, and three name one that has entered, with its player.
HWY_INLINE unsigned char* write_changes(const Tile& tile, std::uint64_t before, std::uint64_t seen,
                                        unsigned char* out) {
  for (std::uint64_t changed = (before ^ seen) | (seen & tile.newly_taken); changed != 0;
       changed &= changed - 1) {
    const unsigned seat = std::countr_zero(changed);
    const std::uint32_t change = seat | (tile.players[seat] << 10U);
    std::memcpy(out, &change, sizeof change);
    out += 1 + (2 * ((seen >> seat) & 1U));
  }
  return out;
}

std::size_t write_view_in_lanes(Band& band, std::size_t client, const Player& viewer, Payload& payload) {
  const Ring ring{viewer.x, viewer.y, band.side, band.inner_square, band.radius * band.radius};
  const Tile* const tiles = band.tiles();
  std::uint64_t* const masks = band.masks(client);
  unsigned char* out = &payload.bytes[payload.size];
  std::uint32_t* end = payload.records.data();
  const Line first_column{band, ring.x};
  Line row{band, ring.y};
  for (std::size_t rows = 0; rows < band.window; ++rows, row.advance(band)) {
    const float rest = ring.outer_square - row.square_of_gap(band, ring.y);
    Line column = first_column;
    for (std::size_t columns = 0; columns < band.window; ++columns, column.advance(band)) {
      const Tile& tile = tiles[(row.tile * band.across) + column.tile];
      const std::uint64_t seen = column.square_of_gap(band, ring.x) <= rest ? gather(tile, ring, end) : 0;
      out =
          write_changes(tile, std::exchange(masks[(row.mask * band.window) + column.mask], seen), seen, out);
    }
  }
  const std::span<const std::uint32_t> records{payload.records.data(), end};
  for (const unsigned size = band.record_bytes; const std::uint32_t record : records) {
    std::memcpy(out, &record, sizeof record);
    out += size;
  }
  payload.size = out - payload.bytes.data();
  return records.size();
}

}  // namespace
}  // namespace crowd::baseline::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace crowd::baseline {

HWY_EXPORT(write_view_in_lanes);

std::size_t write_view(Band& band, std::size_t client, const Player& viewer, Payload& payload) {
  return HWY_DYNAMIC_DISPATCH(write_view_in_lanes)(band, client, viewer, payload);
}

}  // namespace crowd::baseline
#endif
