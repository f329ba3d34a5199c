#include "protocol/format/part_layout.hpp"

#include "protocol/format/exact_copies.hpp"

#include <shardless/core/hash.hpp>

#include <fmt/format.h>

namespace shardless::protocol {
namespace {

/// A longer array is one blob.
constexpr std::uint32_t max_spread_items = 32;

void add_leaves(const Shape& shape, const Packing& packing, std::uint64_t field, std::vector<Leaf>& leaves) {
  const bool is_word = Quantiser::fits(shape, packing);
  const bool is_spread = shape.kind == Shape::Kind::array && shape.size <= max_spread_items;
  if (is_word || (shape.kind != Shape::Kind::record && !is_spread)) {
    if (leaves.size() == PartLayout::max_leaves)
      throw InputError(fmt::format("it has over {} numbers outside lists", PartLayout::max_leaves));
    refuse_audiences(shape, "since it is in a list, optional, long array or quaternion; mark that instead");
    leaves.push_back({Packer{shape, packing}, packing.audience, field});
    return;
  }
  for (std::uint32_t repeats = is_spread ? shape.size : 1; repeats > 0; --repeats) {
    for (const Shape& part : shape.parts)
      add_leaves(part, packing.with(part.packing), field != 0 ? field : content_hash(part.name), leaves);
  }
}

}  // namespace

PartLayout::PartLayout(std::span<const WireType> types) {
  for (const WireType& type : types) {
    std::vector<Leaf>& leaves = components.emplace_back().leaves;
    try {
      add_leaves(type.shape, type.shape.packing, 0, leaves);
    } catch (const InputError& error) {
      throw InputError(fmt::format("{}: {}", type.name, error.what()));
    }
    ByteReader initial{type.initial};
    BitWriter unused;
    for (Leaf& leaf : leaves) {
      const ByteView rest = std::span{type.initial}.last(initial.remaining());
      leaf.packer.pack(initial, unused);
      leaf.initial.assign(rest.begin(), rest.end() - static_cast<std::ptrdiff_t>(initial.remaining()));
    }
    // Those who may see nothing in a component still learn that it is there, unless it is hidden as a whole.
    for (const Audience audience : {Audience::everyone, Audience::owner})
      add_part(audience, audience == type.shape.packing.audience);
  }
  pair_exact_copies(types);
}

void PartLayout::pair_exact_copies(std::span<const WireType> types) {
  for (std::size_t original = 0; original < types.size(); ++original) {
    const auto copy = find_type(types, exact_copy_name(types[original].name));
    if (!copy) continue;
    if (!types[*copy].shape.same_as(original == 0 ? shape_of<Position>() : types[original].shape))
      throw InputError(fmt::format("{} has other fields than its original", types[*copy].name));
    components[original].exact_copy = copy;
    components[original].parts |= components[*copy].parts;
    components[*copy].original = original;
    exact_parts |= components[*copy].parts;
  }
}

void PartLayout::add_part(Audience audience, bool even_if_empty) {
  Component& component = components.back();
  Part part{components.size() - 1, {}};
  for (unsigned index = 0; index < component.leaves.size(); ++index) {
    Leaf& leaf = component.leaves[index];
    if (leaf.audience != audience) continue;
    leaf.part = static_cast<unsigned>(parts.size());
    leaf.place = static_cast<unsigned>(part.leaves.size());
    part.leaves.push_back(index);
  }
  if (part.leaves.empty() && !even_if_empty) return;
  if (parts.size() == max_parts) {
    throw InputError(fmt::format(
        "at most {} components can be replicated, and one with owner_only fields counts twice", max_parts));
  }
  const PartMask bit = PartMask{1} << parts.size();
  component.parts |= bit;
  if (audience == Audience::owner) owner_parts |= bit;
  parts.push_back(std::move(part));
}

}  // namespace shardless::protocol
