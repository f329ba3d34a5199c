#include "base/fields/shape_encoding.hpp"

#include "base/fields/shape_rules.hpp"

#include <shardless/core/error.hpp>
#include <shardless/detail/base/codec.hpp>

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>

namespace shardless {
namespace {

using ShapeKind = Shape::Kind;

void write_shape(ByteWriter& out, const Shape& shape) {
  encode(out, shape.kind);
  encode(out, shape.name);
  out.count(shape.size);
  out.count(shape.parts.size());
  for (const Shape& part : shape.parts) write_shape(out, part);
}

Shape read_shape(ByteReader& in, int depth) {
  // Lists and numbers below the deepest struct count here too.
  if (depth > 2 * max_shape_depth) throw InputError("damaged data: a type nests too deep");
  Shape shape{.kind = decode<ShapeKind>(in), .name = decode<std::string>(in), .size = read_small_count(in)};
  for (std::size_t left = in.length(); left > 0; --left) shape.parts.push_back(read_shape(in, depth + 1));
  if (!is_sound(shape)) throw InputError("damaged data: a type makes no sense");
  return shape;
}

}  // namespace

Bytes encode_shape(const Shape& shape) {
  ByteWriter out;
  write_shape(out, shape);
  return out.take();
}

Shape decode_shape(std::span<const std::byte> bytes) {
  ByteReader in{bytes};
  Shape shape = read_shape(in, 0);
  expect_end(in);
  return shape;
}

bool holds_items(const Shape& shape) {
  return shape.kind == ShapeKind::array || shape.kind == ShapeKind::list || shape.kind == ShapeKind::optional;
}

void write_item_count(const Shape& items, std::size_t count, ByteWriter& out) {
  if (items.kind == ShapeKind::list) out.count(count);
  if (items.kind == ShapeKind::optional) out.number(count != 0);
}

void expect_end(const ByteReader& in) {
  if (in.remaining() != 0) throw InputError("damaged data: a part has bytes after its end");
}

std::uint32_t read_small_count(ByteReader& in) {
  const std::uint64_t count = in.count();
  if (count > UINT32_MAX) throw InputError("damaged data: a count is too large");
  return static_cast<std::uint32_t>(count);
}

std::string shape_text(const Shape& shape) {
  switch (shape.kind) {
    case ShapeKind::boolean:
      return "bool";
    case ShapeKind::signed_integer:
      return fmt::format("int{}", 8 * shape.size);
    case ShapeKind::unsigned_integer:
      return fmt::format("uint{}", 8 * shape.size);
    case ShapeKind::floating:
      return fmt::format("float{}", 8 * shape.size);
    case ShapeKind::entity:
      return "entity";
    case ShapeKind::string:
      return "string";
    case ShapeKind::array:
      return fmt::format("array of {} {}", shape.size, shape_text(shape.parts.front()));
    case ShapeKind::list:
      return "list of " + shape_text(shape.parts.front());
    case ShapeKind::optional:
      return "optional " + shape_text(shape.parts.front());
    case ShapeKind::record:
      break;
  }
  std::vector<std::string_view> names;
  names.reserve(shape.parts.size());
  for (const Shape& part : shape.parts) names.push_back(part.name);
  return fmt::format("struct of {{{}}}", fmt::join(names, ", "));
}

}  // namespace shardless
