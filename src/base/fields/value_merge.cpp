#include "base/fields/value_merge.hpp"

#include "base/fields/field_path.hpp"

#include <algorithm>

namespace shardless {
namespace {

struct Versions {
  ByteReader before;
  ByteReader winner;
  ByteReader other;
};

void append(ByteWriter& out, std::span<const std::byte> bytes) { out.raw(bytes.data(), bytes.size()); }

bool starts_with(ByteReader whole, ByteReader start) {
  return whole.remaining() >= start.remaining() &&
         std::ranges::equal(whole.raw(start.remaining()), ByteReader{start}.raw(start.remaining()));
}

/// Reads one value of each version.
void merge_next(const Shape& shape, Versions& in, ByteWriter& out) {
  const auto before = take_value(shape, in.before);
  const auto winner = take_value(shape, in.winner);
  const auto other = take_value(shape, in.other);
  if (std::ranges::equal(winner, before)) return append(out, other);
  if (shape.parts.empty()) return append(out, winner);
  Versions parts{ByteReader{before}, ByteReader{winner}, ByteReader{other}};
  if (shape.kind == Shape::Kind::record) {
    for (const Shape& field : shape.parts) merge_next(field, parts, out);
    return;
  }
  const std::size_t count = read_item_count(shape, parts.before);
  const bool keeps_places =
      read_item_count(shape, parts.other) == count || starts_with(parts.other, parts.before);
  if (read_item_count(shape, parts.winner) != count || !keeps_places) return append(out, winner);
  append(out, other.first(other.size() - parts.other.remaining()));
  for (std::size_t item = 0; item < count; ++item) merge_next(shape.parts.front(), parts, out);
  append(out, parts.other.raw(parts.other.remaining()));
}

}  // namespace

Bytes merge_values(const Shape& shape, std::span<const std::byte> before, std::span<const std::byte> winner,
                   std::span<const std::byte> other) {
  Versions in{ByteReader{before}, ByteReader{winner}, ByteReader{other}};
  ByteWriter out;
  merge_next(shape, in, out);
  return out.take();
}

}  // namespace shardless
