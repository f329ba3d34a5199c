#include "gateway/interest/compiled_interest.hpp"

#include <fmt/format.h>

#include <numbers>

namespace shardless::gateway {
namespace {

using detail::ConstraintNode;

std::uint32_t game_component(const ReplicationSchema& schema, std::uint64_t name) {
  const Schema& components = schema.plan.components;
  for (std::uint32_t index = 0; index < components.size(); ++index) {
    if (content_hash(components[static_cast<TypeIndex>(index)].type->name) == name) return index;
  }
  throw InputError("it names a component that the game lacks; add game.component<T>()");
}

std::uint32_t wire_component(const ReplicationSchema& schema, std::uint64_t name) {
  const auto component = static_cast<TypeIndex>(game_component(schema, name));
  const auto found = std::ranges::find(schema.components, component);
  if (found != schema.components.end()) return static_cast<std::uint32_t>(found - schema.components.begin());
  throw InputError(
      fmt::format("it needs {0} in the protocol; add replicate<{0}>(), with server_only to hide it",
                  schema.plan.components[component].type->name));
}

void resolve_field(const ReplicationSchema& schema, const ConstraintNode& given,
                   CompiledInterest::Node& node) {
  node.component = wire_component(schema, given.key);
  const std::vector<protocol::Leaf>& leaves = schema.layout.components[node.component].leaves;
  node.leaf = static_cast<std::uint32_t>(std::ranges::find(leaves, given.field, &protocol::Leaf::field) -
                                         leaves.begin());
  node.leaves = static_cast<std::uint32_t>(std::ranges::count(leaves, given.field, &protocol::Leaf::field));
  if (node.leaves == 0 || (node.leaves > 1 && node.kind != NodeKind::referenced)) {
    throw InputError(fmt::format("it compares a field of {} that is not one number, id or string",
                                 schema.wire_schema.components[node.component].name));
  }
  const protocol::Leaf& leaf = leaves[node.leaf];
  if (const protocol::Quantiser* quantiser = leaf.quantiser();
      quantiser != nullptr && quantiser->is_continuous()) {
    const std::uint64_t sign = std::uint64_t{1} << (quantiser->bits() - 1);
    if (quantiser->has_deltas() && quantiser->value_of(sign) == 0 && std::signbit(quantiser->value_of(sign)))
      node.negative_zero = sign;
  }
  if (node.kind != NodeKind::equals) return;
  ByteReader value{given.value};
  protocol::BitWriter blob;
  if (leaf.quantiser() == nullptr) leaf.packer.pack(value, blob);
  node.value =
      leaf.quantiser() != nullptr ? node.compared(leaf.quantiser()->pack(value)) : content_hash(blob.bytes());
}

/// Any larger one holds no more than this does.
double checked_size(double size, std::string_view name) {
  if (!(size >= 0)) throw InputError(fmt::format("a shape's {} is negative or not finite", name));
  return std::min(size, 32 * max_coordinate);
}

void resolve_cone(const ReplicationSchema& schema, const ConstraintNode& given,
                  CompiledInterest::Node& node) {
  // Angles and orientations are floats, whose rounding must not hide what lies just on the edge.
  constexpr double rounding = 1e-6;
  if (!std::isfinite(length(DVec3{given.extent}))) throw InputError("a cone's direction is not finite");
  node.extent = schema.direction(given.extent).value_or(DVec3{});
  node.half_angle = std::min(checked_size(given.half_angle, "angle"), std::numbers::pi);
  node.cosine = node.half_angle + rounding < std::numbers::pi ? std::cos(node.half_angle + rounding) : -2;
}

void resolve_shape(const ReplicationSchema& schema, const ConstraintNode& given,
                   CompiledInterest::Node& node) {
  constexpr double farthest_centre = 4 * max_coordinate;
  node.radius = checked_size(given.radius, "distance");
  if (given.margin < 0) throw InputError("a shape is left sooner than it is entered");
  node.margin = checked_size(given.margin, "margin");
  if (node.kind == NodeKind::cone) resolve_cone(schema, given, node);
  const DVec3 extent = given.value.empty() ? DVec3{given.extent} : decode<DVec3>(given.value);
  for (int axis = 0; axis < schema.plan.world.dimensions; ++axis) {
    if (node.kind == NodeKind::box) node.extent[axis] = checked_size(extent[axis], "side");
    node.centre[axis] = given.centre[axis];
    if (!(std::abs(node.centre[axis]) <= farthest_centre))
      throw InputError(fmt::format("a shape's centre is not finite, or beyond {:.0f}", farthest_centre));
  }
}

/// Appends the node that follows those in `nodes`, with its operands.
void resolve_node(const ReplicationSchema& schema, std::span<const ConstraintNode> given, int depth,
                  std::vector<CompiledInterest::Node>& nodes) {
  const std::size_t index = nodes.size();
  if (depth > Interest::max_depth || given.size() > Interest::max_nodes) {
    throw InputError(fmt::format("a constraint has over {} nodes, or nests over {} deep", Interest::max_nodes,
                                 Interest::max_depth));
  }
  if (index == given.size() || given[index].kind > NodeKind::negation)
    throw InputError("a constraint is malformed");
  const ConstraintNode& source = given[index];
  CompiledInterest::Node& node = nodes.emplace_back(CompiledInterest::Node{source.kind, source.is_relative});
  if (node.kind == NodeKind::entity) node.value = source.key;
  if (node.kind == NodeKind::has) node.component = game_component(schema, source.key);
  if (node.kind >= NodeKind::equals && node.kind <= NodeKind::referenced) resolve_field(schema, source, node);
  if (node.is_shape()) resolve_shape(schema, source, node);
  if (node.kind < NodeKind::all_of) return;
  for (std::uint64_t left = node.kind == NodeKind::negation ? 1 : source.key; left > 0; --left)
    resolve_node(schema, given, depth + 1, nodes);
  nodes[index].size = static_cast<std::uint32_t>(nodes.size() - index);
}

/// A guess at how many entities the sources list, good enough to rank them.
double estimated_count(const std::vector<CompiledInterest::Node>& sources) {
  double estimate = 0;
  for (const CompiledInterest::Node& node : sources) {
    if (node.is_shape()) estimate += 1e3 + node.outer_radius();
    if (node.kind == NodeKind::equals || node.kind == NodeKind::same) estimate += 1e12;
    if (node.kind == NodeKind::has) estimate += 1e16;
    if (node.kind == NodeKind::everything) estimate += 1e20;
  }
  return estimate;
}

std::vector<CompiledInterest::Node> sources_of(const CompiledInterest::Node* node) {
  if (node->kind < NodeKind::all_of) return {*node};
  std::vector<CompiledInterest::Node> sources;
  if (node->kind != NodeKind::any_of) sources.emplace_back();
  if (node->kind == NodeKind::negation) return sources;
  for (const CompiledInterest::Node* operand = node + 1; operand != node + node->size;
       operand += operand->size) {
    std::vector<CompiledInterest::Node> own = sources_of(operand);
    if (node->kind == NodeKind::any_of) {
      sources.insert(sources.end(), own.begin(), own.end());
    } else if (estimated_count(own) < estimated_count(sources)) {
      sources = std::move(own);
    }
  }
  return sources;
}

CompiledInterest::Watch resolve_watch(const ReplicationSchema& schema, const Watch& given) {
  const WatchOptions& options = given.options;
  if (!(options.hz == 0 || options.hz >= Interest::min_hz) ||
      !(options.priority > 0 && options.priority < 1e6))
    throw InputError(fmt::format(
        "a watch needs an hz of 0 or at least {}, and a priority above 0 and below 1e6", Interest::min_hz));
  const double period =
      options.hz == 0 ? 1 : std::clamp(std::round(schema.plan.world.tick_hz / options.hz), 1.0, 1e6);
  CompiledInterest::Watch watch{.parts = given.components.empty() ? ~PartMask{} : 0,
                                .period = static_cast<std::uint32_t>(period),
                                .weight = options.priority / static_cast<float>(period),
                                .nearest = options.nearest};
  for (const std::uint64_t name : given.components)
    watch.parts |= schema.layout.components[wire_component(schema, name)].parts;
  resolve_node(schema, given.constraint.nodes, 0, watch.nodes);
  if (watch.nodes.size() != given.constraint.nodes.size()) throw InputError("a constraint is malformed");
  const CompiledInterest::Node& root = watch.nodes.front();
  watch.sources = sources_of(&root);
  watch.is_band =
      root.kind == NodeKind::sphere && root.is_relative && root.centre == Position{} && watch.nearest == 0;
  watch.has_margins =
      std::ranges::any_of(watch.nodes, [](const CompiledInterest::Node& node) { return node.margin != 0; });
  return watch;
}

}  // namespace

CompiledInterest::CompiledInterest(const ReplicationSchema& schema, const Interest& interest) {
  if (interest.watches.size() > Interest::max_watches)
    throw InputError(
        fmt::format("it has {} watches; max_watches is {}", interest.watches.size(), Interest::max_watches));
  for (const shardless::Watch& given : interest.watches) {
    const Watch& watch = watches.emplace_back(resolve_watch(schema, given));
    for (const Node& node : watch.nodes) {
      const std::pair field{node.component, node.leaf};
      const auto is_field = [&](const Node& other) {
        return std::pair{other.component, other.leaf} == field;
      };
      if (node.kind == NodeKind::referenced && std::ranges::none_of(referenced, is_field))
        referenced.push_back(node);
    }
    has_nearest = has_nearest || watch.nearest != 0;
    has_margins = has_margins || watch.has_margins;
  }
  std::ranges::stable_sort(watches, {},
                           [](const Watch& watch) { return std::pair{watch.period, -watch.weight}; });
  divide_into_scans(schema);
}

}  // namespace shardless::gateway
