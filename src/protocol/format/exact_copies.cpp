#include "protocol/format/exact_copies.hpp"

#include "protocol/format/part_layout.hpp"
#include "protocol/format/wire_shape.hpp"

#include <shardless/sim/predicted.hpp>

#include <fmt/format.h>

namespace shardless::protocol {
namespace {

void remove_packings(Shape& shape) {
  shape.packing = {.audience = shape.packing.audience};
  for (Shape& part : shape.parts) remove_packings(part);
}

WireType exact_copy_of(WireType type) {
  if (type.name == "Position") {
    type.shape = shape_of<Position>();
    type.initial = encode(Position{});
  }
  type.name = exact_copy_name(type.name);
  remove_packings(type.shape);
  type.shape.packing = owner_only;
  return type;
}

}  // namespace

std::string exact_copy_name(std::string_view component) {
  return fmt::format("shardless.Exact<{}>", component);
}

WireSchema with_exact_copies(WireSchema schema, detail::FunctionRef<bool(std::string_view)> is_predicted) {
  if (!find_type(schema.components, detail::value_type<Predicted>.name)) return schema;
  for (const WireType& type : std::vector{schema.components}) {
    const bool is_sent = type.shape.packing.audience != Audience::nobody;
    if (type.name == "Position" || (is_sent && has_packing(type.shape) && is_predicted(type.name)))
      schema.components.push_back(exact_copy_of(type));
  }
  try {
    [[maybe_unused]] const PartLayout checked{schema.components};
  } catch (const InputError& error) {
    throw UsageError(fmt::format(
        "in the protocol, {}; Position and each packed component of a shared system count once more",
        error.what()));
  }
  return schema;
}

double predicted_position_step(const WireSchema& schema) {
  // The steps of any position still fit a 64-bit integer.
  constexpr double finest = 0x1p-32;
  return find_type(schema.components, exact_copy_name("Position"))
             ? finest
             : schema.components.front().shape.packing.step;
}

}  // namespace shardless::protocol
