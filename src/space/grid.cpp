#include "space/grid.hpp"

#include "space/domain.hpp"

#include <algorithm>
#include <bit>
#include <cstring>

namespace shardless {
namespace {

void stage(std::uint32_t* column, std::uint32_t rows, const auto& word_of_row) {
  for (std::uint32_t row = 0; row < rows; ++row) column[row] = word_of_row(row);
}

void stage_wide(Columns columns, std::uint32_t rows, const auto& wide_of_row) {
  for (std::uint32_t row = 0; row < rows; ++row) {
    const std::uint64_t wide = wide_of_row(row);
    columns[0][row] = static_cast<std::uint32_t>(wide);
    columns[1][row] = static_cast<std::uint32_t>(wide >> 32U);
  }
}

void stage_value(Columns columns, std::uint32_t rows, const ValueLayout& layout, const std::byte* values) {
  const std::size_t size = layout.size;
  if (layout.by_address) {
    stage_wide(columns, rows, [&](std::uint32_t row) {
      return values == nullptr ? 0 : reinterpret_cast<std::uintptr_t>(values + (row * size));
    });
    return;
  }
  for (std::size_t word = 0; word < layout.words; ++word) {
    const auto stage_bytes = [&](auto bytes) {
      stage(columns[word], rows, [&](std::uint32_t row) {
        std::uint32_t bits = 0;
        std::memcpy(&bits, values + (row * size) + (word * 4), bytes);
        return bits;
      });
    };
    if (size >= (word + 1) * 4) {
      stage_bytes(std::integral_constant<std::size_t, 4>{});
    } else {
      stage_bytes(size % 4);
    }
  }
}

void stage_boxes(Columns columns, std::uint32_t rows, const EntitySpan& span,
                 const Grid::Contents& contents) {
  const ColumnLayout& layout = contents.layout;
  for (std::uint32_t row = 0; row < rows; ++row) {
    const Reach box = span.box(row);
    for (std::uint32_t axis = 0; axis < layout.dimensions; ++axis) {
      const auto index = static_cast<int>(axis);
      columns[layout.box() + axis][row] = std::bit_cast<std::uint32_t>(box.min[index]);
      columns[layout.box() + layout.dimensions + axis][row] = std::bit_cast<std::uint32_t>(box.max[index]);
    }
    columns[layout.level()][row] = level_of(box, *contents.base);
  }
}

void stage_span(Columns columns, std::uint32_t rows, const EntitySpan& span, const GridScale scale,
                const Grid::Contents& contents) {
  const ColumnLayout& layout = contents.layout;
  const Position* positions = span.points.positions;
  stage(columns[0], rows, [&](std::uint32_t row) { return scale.fixed(positions[row].x); });
  stage(columns[1], rows, [&](std::uint32_t row) { return scale.fixed(positions[row].y); });
  if (layout.dimensions == 3) {
    stage(columns[2], rows, [&](std::uint32_t row) { return scale.fixed(positions[row].z); });
  }
  std::size_t column = layout.dimensions;
  for (std::size_t value = 0; value < contents.values.size(); ++value) {
    stage_value({columns[column], columns.stride}, rows, contents.values[value],
                static_cast<const std::byte*>(span.values[value]));
    column += contents.values[value].words;
  }
  stage_wide({columns[layout.id()], columns.stride}, rows,
             [ids = span.points.ids](std::uint32_t row) { return ids[row].value; });
  if (layout.boxed) stage_boxes(columns, rows, span, contents);
  if (contents.tagged) stage(columns[layout.count()], rows, [&](std::uint32_t) { return span.tag; });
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
  for (const EntitySpan& span : contents.spans) runs.push_back(span.points);
  const auto order = order_.sort(scale, {runs.data(), runs.size()});

  layout_ = contents.layout;
  size_ = static_cast<std::uint32_t>(order.size());
  stride_ = stride_for(size_);
  const std::size_t column_count = layout_.count() + (contents.tagged ? 1 : 0);
  // Stores to scattered places are slower than loads from them, so the words are first made in row order.
  thread_local Scratch<std::uint32_t> staging_memory;
  const Columns staged{staging_memory.take(stride_ * column_count).data(), stride_};
  std::size_t first = 0;
  for (const EntitySpan& span : contents.spans) {
    stage_span({staged.words + first, stride_}, span.points.count, span, scale, contents);
    first += span.points.count;
  }
  const Columns columns{words_.take(stride_ * column_count).data(), stride_};
  for (std::size_t column = 0; column < column_count; ++column) {
    const std::uint32_t* const from = staged[column];
    std::uint32_t* const to = columns[column];
#pragma GCC unroll 4
    for (std::size_t slot = 0; slot < order.size(); ++slot) to[slot] = from[order[slot]];
  }
}

}  // namespace shardless
