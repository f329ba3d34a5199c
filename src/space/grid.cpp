#include "space/grid.hpp"

#include "space/domain.hpp"

#include <algorithm>
#include <bit>
#include <cstring>

namespace shardless {
namespace {

using Slots = std::span<const std::uint32_t>;

void scatter(std::uint32_t* column, Slots slots, const auto& word_of_row) {
  for (std::uint32_t row = 0; row < slots.size(); ++row) column[slots[row]] = word_of_row(row);
}

void scatter_wide(Columns columns, Slots slots, const auto& wide_of_row) {
  for (std::uint32_t row = 0; row < slots.size(); ++row) {
    const std::uint64_t wide = wide_of_row(row);
    columns[0][slots[row]] = static_cast<std::uint32_t>(wide);
    columns[1][slots[row]] = static_cast<std::uint32_t>(wide >> 32U);
  }
}

void scatter_value(Columns columns, Slots slots, const ValueLayout& layout, const std::byte* values) {
  const std::size_t size = layout.size;
  if (layout.by_address) {
    scatter_wide(columns, slots, [&](std::uint32_t row) {
      return values == nullptr ? 0 : reinterpret_cast<std::uintptr_t>(values + (row * size));
    });
    return;
  }
  for (std::size_t word = 0; word < layout.words; ++word) {
    const auto scatter_bytes = [&](auto bytes) {
      scatter(columns[word], slots, [&](std::uint32_t row) {
        std::uint32_t bits = 0;
        std::memcpy(&bits, values + (row * size) + (word * 4), bytes);
        return bits;
      });
    };
    if (size >= (word + 1) * 4) {
      scatter_bytes(std::integral_constant<std::size_t, 4>{});
    } else {
      scatter_bytes(size % 4);
    }
  }
}

void scatter_boxes(Columns columns, Slots slots, const Piece& piece, const Grid::Contents& contents) {
  const ColumnLayout& layout = contents.layout;
  for (std::uint32_t row = 0; row < slots.size(); ++row) {
    const Reach box = piece.box(row);
    for (std::uint32_t axis = 0; axis < layout.dimensions; ++axis) {
      const auto index = static_cast<int>(axis);
      columns[layout.box() + axis][slots[row]] = std::bit_cast<std::uint32_t>(box.min[index]);
      columns[layout.box() + layout.dimensions + axis][slots[row]] =
          std::bit_cast<std::uint32_t>(box.max[index]);
    }
    columns[layout.level()][slots[row]] = level_of(box, *contents.base);
  }
}

void scatter_piece(Columns columns, Slots slots, const Piece& piece, const GridScale scale,
                   const Grid::Contents& contents) {
  const ColumnLayout& layout = contents.layout;
  const Position* positions = piece.points.positions;
  scatter(columns[0], slots, [&](std::uint32_t row) { return scale.fixed(positions[row].x); });
  scatter(columns[1], slots, [&](std::uint32_t row) { return scale.fixed(positions[row].y); });
  if (layout.dimensions == 3) {
    scatter(columns[2], slots, [&](std::uint32_t row) { return scale.fixed(positions[row].z); });
  }
  std::size_t column = layout.dimensions;
  for (std::size_t value = 0; value < contents.values.size(); ++value) {
    scatter_value({columns[column], columns.stride}, slots, contents.values[value],
                  static_cast<const std::byte*>(piece.values[value]));
    column += contents.values[value].words;
  }
  scatter_wide({columns[layout.id()], columns.stride}, slots,
               [ids = piece.points.ids](std::uint32_t row) { return ids[row].value; });
  if (layout.boxed) scatter_boxes(columns, slots, piece, contents);
  if (contents.tagged) scatter(columns[layout.count()], slots, [&](std::uint32_t) { return piece.tag; });
}

}  // namespace

std::uint32_t level_of(const Reach& box, const GridScale& scale) {
  const double extent = extent_of(box, scale.dimensions());
  std::uint32_t level = 0;
  for (double reach = static_cast<float>(scale.reach()); reach < extent; reach *= level_ratio) ++level;
  return level;
}

void Grid::build(const GridScale& scale, const Contents& contents) {
  absl::InlinedVector<Points, 32> runs;
  for (const Piece& piece : contents.pieces) runs.push_back(piece.points);
  const auto order = order_.sort(scale, {runs.data(), runs.size()});

  thread_local Scratch<std::uint32_t> slot_memory;
  const auto slots = slot_memory.take(order.size());
  for (std::uint32_t slot = 0; slot < order.size(); ++slot) slots[order[slot]] = slot;

  layout_ = contents.layout;
  size_ = static_cast<std::uint32_t>(order.size());
  stride_ = stride_for(size_);
  const Columns columns{words_.take(stride_ * (layout_.count() + (contents.tagged ? 1 : 0))).data(), stride_};
  std::size_t first = 0;
  for (const Piece& piece : contents.pieces) {
    scatter_piece(columns, slots.subspan(first, piece.points.count), piece, scale, contents);
    first += piece.points.count;
  }
}

}  // namespace shardless
