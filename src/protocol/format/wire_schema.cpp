#include "protocol/format/wire_schema.hpp"

#include "protocol/format/part_layout.hpp"
#include "protocol/format/wire_shape.hpp"

#include <shardless/sim/attached.hpp>

#include <fmt/format.h>

namespace shardless::protocol {
namespace {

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

bool is_position(const Shape& shape) {
  const Shape expected = shape_of<WirePosition>();
  return shape.same_as(expected) && shape.packing == quantised(shape.packing.step) &&
         std::ranges::equal(shape.parts, expected.parts, {}, &Shape::packing, &Shape::packing);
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
      types->push_back(
          {decode<std::string>(in), read_shape(in), decode<Bytes>(in), decode<Reliability>(in), in.count()});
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

}  // namespace shardless::protocol
