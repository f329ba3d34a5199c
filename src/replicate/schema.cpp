#include "replicate/schema.hpp"

#include "replicate/part_layout.hpp"

#include <shardless/sim/attached.hpp>

#include <fmt/core.h>

namespace shardless::replicate {
namespace {

constexpr std::size_t max_fields = 4096;
constexpr std::uint32_t max_array = 65'536;

struct WirePosition {
  double x = 0;
  double y = 0;
  double z = 0;
  std::uint8_t teleports = 0;

  static void describe(auto& field) {
    field("x", &WirePosition::x);
    field("y", &WirePosition::y);
    field("z", &WirePosition::z);
    field("teleports", &WirePosition::teleports, flags(4));
  }
};

void write_shape(const Shape& shape, ByteWriter& out) {
  encode(out, shape.kind);
  encode(out, shape.name);
  out.count(shape.size);
  const bool is_packed = shape.packing != Packing{};
  encode(out, is_packed ? std::optional{shape.packing} : std::nullopt);
  out.count(shape.parts.size());
  for (const Shape& part : shape.parts) write_shape(part, out);
}

/// Whether it takes no bytes, so that a list of it could be of any length.
bool is_hollow(const Shape& shape) {
  if (shape.kind == Shape::Kind::array) return shape.size == 0;
  return shape.kind == Shape::Kind::record && std::ranges::all_of(shape.parts, is_hollow);
}

bool is_sound(const Shape& shape) {
  using enum Shape::Kind;
  if (shape.packing.audience > Audience::nobody || shape.kind > record) return false;
  if (shape.kind == record) return true;
  if (shape.kind >= array) {
    return shape.parts.size() == 1 && shape.size <= max_array &&
           (shape.kind == optional || !is_hollow(shape.parts[0]));
  }
  if (!shape.parts.empty()) return false;
  if (shape.kind == boolean || shape.kind == entity) return shape.size == (shape.kind == boolean ? 1 : 8);
  return shape.kind == string ||
         (std::has_single_bit(shape.size) && shape.size <= 8 && (shape.kind != floating || shape.size >= 4));
}

Shape read_shape(ByteReader& in, int depth, std::size_t& fields) {
  if (depth > max_shape_depth || ++fields > max_fields)
    throw InputError(
        fmt::format("a type has over {} fields, or nests over {} deep", max_fields, max_shape_depth));
  Shape shape{.kind = decode<Shape::Kind>(in), .name = decode<std::string>(in)};
  shape.size = static_cast<std::uint32_t>(std::min<std::uint64_t>(in.count(), UINT32_MAX));
  shape.packing = decode<std::optional<Packing>>(in).value_or(Packing{});
  for (std::size_t left = in.length(); left > 0; --left)
    shape.parts.push_back(read_shape(in, depth + 1, fields));
  if (!is_sound(shape))
    throw InputError(fmt::format("the field '{}' cannot be sent; an array has at most {} items, none empty",
                                 shape.name, max_array));
  return shape;
}

bool is_position(const Shape& shape) {
  const Shape expected = shape_of<WirePosition>();
  return shape.same_as(expected) && shape.packing == quantised(shape.packing.step) &&
         std::ranges::equal(shape.parts, expected.parts, {}, &Shape::packing, &Shape::packing);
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

/// Packings may differ, since the client goes by the server's.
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

WireType component_type(const detail::ValueType& type, const Packing& packing) {
  WireType wire{std::string{type.name}, type.shape()};
  wire.shape.packing = (&type == &detail::value_type<Orientation> ? quaternion() : Packing{}).with(packing);
  std::vector<std::byte> storage(type.size + detail::max_value_alignment);
  void* value = storage.data();
  std::size_t room = storage.size();
  std::align(detail::max_value_alignment, type.size, value, room);
  ByteWriter initial;
  type.construct(value, 1);
  type.encode(initial, value, 1);
  type.destroy(value, 1);
  wire.initial = initial.take();
  return wire;
}

void order_by_name(std::span<WireType> types, std::string_view method) {
  std::ranges::sort(types, {}, &WireType::name);
  if (const auto twice = std::ranges::adjacent_find(types, {}, &WireType::name); twice != types.end())
    throw InputError(fmt::format("{} names {} twice", method, twice->name));
}

std::vector<WireType> message_types(std::span<const detail::ProtocolDefinition::Message> messages,
                                    const ProtocolOptions& protocol, std::string_view method) {
  std::vector<WireType> types;
  for (const auto& [type, options] : messages) {
    if (options.max_bytes > protocol.max_message || !(options.per_second > 0)) {
      throw InputError(
          fmt::format("{} needs a per_second above 0, and a max_bytes of at most max_message, which is {}",
                      type->name, protocol.max_message));
    }
    types.push_back({std::string{type->name},
                     type->shape(),
                     {},
                     options.reliability,
                     options.max_bytes != 0 ? options.max_bytes : protocol.max_message});
    refuse_audiences(types.back().shape,
                     fmt::format("since {} is a message, which is sent whole", type->name));
  }
  order_by_name(types, method);
  return types;
}

WireSchema describe_protocol(const detail::ProtocolDefinition& protocol) {
  constexpr std::size_t largest_message = std::size_t{512} << 10U;
  if (protocol.options.max_message > largest_message)
    throw InputError(fmt::format("max_message is {}; it can be at most {}", protocol.options.max_message,
                                 largest_message));
  WireSchema schema{
      {component_type(detail::value_type<WirePosition>, quantised(protocol.options.position_step))},
      message_types(protocol.from_clients, protocol.options, "from_clients"),
      message_types(protocol.to_clients, protocol.options, "to_clients")};
  schema.components.front().name = "Position";
  for (const auto& [type, packing] : protocol.components) {
    if (type != &detail::value_type<Position>) {
      schema.components.push_back(component_type(*type, packing));
    } else if (packing != Packing{}) {
      throw InputError("Position takes no packing; set ProtocolOptions::position_step");
    }
  }
  order_by_name(std::span{schema.components}.subspan(1), "replicate");
  return schema;
}

}  // namespace

std::optional<std::size_t> find_type(std::span<const WireType> types, std::string_view name) {
  const auto found = std::ranges::find(types, name, &WireType::name);
  return found == types.end() ? std::nullopt : std::optional<std::size_t>{found - types.begin()};
}

WireSchema WireSchema::of(const Protocol& protocol) {
  try {
    // What a client would refuse is then refused here.
    ByteWriter out;
    describe_protocol(protocol.definition()).write(out);
    ByteReader in{out.bytes()};
    WireSchema schema = read(in);
    [[maybe_unused]] const PartLayout checked{schema.components};
    return schema;
  } catch (const InputError& error) {
    throw UsageError(fmt::format("in the protocol, {}", error.what()));
  }
}

void WireSchema::write(ByteWriter& out) const {
  for (const auto* types : {&components, &from_clients, &to_clients}) {
    out.count(types->size());
    for (const WireType& type : *types) {
      encode(out, type.name);
      write_shape(type.shape, out);
      encode(out, type.initial);
      encode(out, type.reliability);
      out.count(type.max_bytes);
    }
  }
}

WireSchema WireSchema::read(ByteReader& in) {
  WireSchema schema;
  for (auto* types : {&schema.components, &schema.from_clients, &schema.to_clients}) {
    const std::size_t count = in.length();
    if (count > max_types)
      throw InputError(fmt::format("there are {} types of one kind; {} is the most", count, max_types));
    while (types->size() < count) {
      std::size_t fields = 0;
      types->push_back({decode<std::string>(in), read_shape(in, 0, fields), decode<Bytes>(in),
                        decode<Reliability>(in), in.count()});
    }
  }
  if (schema.components.empty() || !is_position(schema.components.front().shape))
    throw InputError("the first component is not Position");
  return schema;
}

std::optional<std::string> WireSchema::mismatch(const WireSchema& server) const {
  using List = std::vector<WireType> WireSchema::*;
  constexpr std::array<std::pair<List, std::string_view>, 3> lists{
      {{&WireSchema::components, "replicate"},
       {&WireSchema::from_clients, "take from clients"},
       {&WireSchema::to_clients, "send to clients"}}};
  for (const auto& [list, verb] : lists) {
    for (const WireType& type : this->*list) {
      const auto index = find_type(server.*list, type.name);
      if (!index && type.shape.packing.audience == Audience::nobody) continue;
      if (!index) return fmt::format("the server does not {} {}", verb, type.name);
      if (auto found = difference(type.shape, (server.*list)[*index].shape, type.name)) return found;
    }
  }
  return std::nullopt;
}

}  // namespace shardless::replicate
