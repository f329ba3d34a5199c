#include "protocol/format/wire_shape.hpp"

#include "base/fields/shape_rules.hpp"

#include <shardless/core/error.hpp>
#include <shardless/detail/base/codec.hpp>

#include <fmt/format.h>

namespace shardless::protocol {
namespace {

constexpr std::size_t max_fields = 4096;
constexpr std::uint32_t max_array = 65'536;

bool can_be_sent(const Shape& shape) {
  if (!is_sound(shape) || shape.packing.audience > Audience::nobody) return false;
  const bool has_items = shape.kind == Shape::Kind::array || shape.kind == Shape::Kind::list;
  return !has_items || (shape.size <= max_array && !takes_no_bytes(shape.parts[0]));
}

Shape read_nested(ByteReader& in, int depth, std::size_t& fields) {
  if (depth > max_shape_depth || ++fields > max_fields)
    throw InputError(
        fmt::format("a type has over {} fields, or nests over {} deep", max_fields, max_shape_depth));
  Shape shape{.kind = decode<Shape::Kind>(in), .name = decode<std::string>(in)};
  shape.size = static_cast<std::uint32_t>(std::min<std::uint64_t>(in.count(), UINT32_MAX));
  shape.packing = decode<std::optional<Packing>>(in).value_or(Packing{});
  for (std::size_t left = in.length(); left > 0; --left)
    shape.parts.push_back(read_nested(in, depth + 1, fields));
  if (!can_be_sent(shape))
    throw InputError(fmt::format("the field '{}' cannot be sent; an array has at most {} items, none empty",
                                 shape.name, max_array));
  return shape;
}

std::string kind_text(const Shape& shape) {
  constexpr std::array names{"bool",  "signed integer", "unsigned integer", "float", "entity id", "string",
                             "array", "list",           "optional",         "struct"};
  const std::string_view name = names.at(static_cast<std::size_t>(shape.kind));
  if (shape.kind == Shape::Kind::array) return fmt::format("an array of {}", shape.size);
  if (shape.kind == Shape::Kind::record) return fmt::format("a struct of {} fields", shape.parts.size());
  const bool has_width = shape.kind > Shape::Kind::boolean && shape.kind < Shape::Kind::entity;
  return has_width ? fmt::format("a {}-bit {}", 8 * shape.size, name) : fmt::format("of the kind {}", name);
}

}  // namespace

void write_shape(const Shape& shape, ByteWriter& out) {
  encode(out, shape.kind);
  encode(out, shape.name);
  out.count(shape.size);
  const bool is_packed = shape.packing != Packing{};
  encode(out, is_packed ? std::optional{shape.packing} : std::nullopt);
  out.count(shape.parts.size());
  for (const Shape& part : shape.parts) write_shape(part, out);
}

Shape read_shape(ByteReader& in) {
  std::size_t fields = 0;
  return read_nested(in, 0, fields);
}

bool has_packing(const Shape& shape) {
  return shape.packing.kind != Packing::Kind::exact || std::ranges::any_of(shape.parts, has_packing);
}

std::optional<std::string> difference(const Shape& client, const Shape& server, const std::string& path) {
  if (kind_text(client) != kind_text(server))
    return fmt::format("{} is {} on the client, and {} on the server", path, kind_text(client),
                       kind_text(server));
  for (std::size_t index = 0; index < client.parts.size(); ++index) {
    const std::string& name = client.parts[index].name;
    if (name != server.parts[index].name) {
      return fmt::format("field {} of {} is '{}' on the client, and '{}' on the server", index + 1, path,
                         name, server.parts[index].name);
    }
    if (auto found = difference(client.parts[index], server.parts[index],
                                name.empty() ? path + "[]" : fmt::format("{}.{}", path, name)))
      return found;
  }
  return std::nullopt;
}

}  // namespace shardless::protocol
