#include "protocol/format/roundings.hpp"

#include "protocol/format/packer.hpp"
#include "protocol/format/wire_shape.hpp"

namespace shardless::protocol {
namespace {

detail::Rounding rounding_of(const detail::ValueType& type, const Shape& shape, const Packing& packing) {
  return {&type, [packer = Packer{shape, packing}](ByteView exact, ByteWriter& rounded) {
            ByteReader in{exact};
            packer.round(in, rounded);
          }};
}

}  // namespace

std::vector<detail::Rounding> roundings_of(const Protocol& protocol, const WireSchema& schema) {
  std::vector roundings{rounding_of(detail::value_type<Position>, shape_of<Position>(),
                                    schema.components.front().shape.packing)};
  for (const auto& component : protocol.definition().components) {
    const std::size_t index = find_type(schema.components, component.type->name).value_or(0);
    const Shape& shape = schema.components[index].shape;
    if (index != 0 && has_packing(shape))
      roundings.push_back(rounding_of(*component.type, shape, shape.packing));
  }
  return roundings;
}

}  // namespace shardless::protocol
