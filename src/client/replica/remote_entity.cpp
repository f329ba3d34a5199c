#include "client/replica/replica.hpp"

#include <fmt/format.h>

namespace shardless {
namespace {

/// Goes the short way round a wrapping world, and not at all across a teleport.
Position position_between(const protocol::PartLayout& layout, const Box& wrap,
                          client_side::ValueHistory::InterpolationSpan between) {
  const auto& [from, to, share] = between;
  Position position;
  for (int axis = 0; axis < 3; ++axis) {
    const protocol::Quantiser& quantiser = *layout.components.front().leaves[axis].quantiser();
    position[axis] = quantiser.value_of(from[axis]);
    if (from[protocol::teleports_leaf] != to[protocol::teleports_leaf] || from[axis] == to[axis]) continue;
    const double side = wrap.max[axis] - wrap.min[axis];
    const double offset = quantiser.value_of(to[axis]) - position[axis];
    position[axis] += share * (side > 0 ? std::remainder(offset, side) : offset);
    if (side > 0) position[axis] -= side * std::floor((position[axis] - wrap.min[axis]) / side);
  }
  return position;
}

}  // namespace

std::optional<std::size_t> client_side::Replica::wire_index(const detail::ValueType& type) const {
  const auto found = components_.find(&type);
  if (found == components_.end())
    throw UsageError(fmt::format("{0} is not in the client's protocol; add replicate<{0}>()", type.name));
  return found->second;
}

protocol::PartMask client_side::Replica::parts_of(const detail::ValueType& type) const {
  const auto index = wire_index(type);
  return index ? schema_->layout.components[*index].parts : 0;
}

std::optional<Bytes> client_side::Replica::bytes_of(const ReplicaEntity& entity,
                                                    const detail::ValueType& type, double tick) const {
  const auto index = wire_index(type);
  return index ? bytes_of(entity, *index, tick) : std::nullopt;
}

std::optional<Bytes> client_side::Replica::bytes_of(const ReplicaEntity& entity, std::size_t index,
                                                    double tick) const {
  const auto& components = schema_->layout.components;
  if ((schema_->layout.own_parts(index) & entity.parts) == 0) return std::nullopt;
  // Only the packed one knows to glide the short way round.
  if (const auto exact = components[index].exact_copy;
      exact && tick == HUGE_VAL && (components[*exact].parts & entity.parts) != 0)
    index = *exact;
  if (index == 0)
    return encode(position_between(schema_->layout, welcome_.wrap, entity.histories.front().at(tick)));

  ByteWriter out;
  for (const protocol::Leaf& leaf : components[index].leaves) {
    if (leaf.audience == Audience::nobody || ((entity.parts >> leaf.part) & 1U) == 0) {
      out.raw(leaf.initial.data(), leaf.initial.size());
      continue;
    }
    const client_side::ValueHistory& history = entity.histories[leaf.part];
    const auto [from, to, share] = history.at(tick);
    if (leaf.quantiser() == nullptr) {
      out.raw(history.blob(leaf.place).data(), history.blob(leaf.place).size());
    } else if (leaf.quantiser()->is_continuous()) {
      leaf.quantiser()->unpack_between(from[leaf.place], to[leaf.place], share, out);
    } else {
      leaf.quantiser()->unpack(from[leaf.place], out);
    }
  }
  return out.take();
}

EntityId RemoteEntity::id() const { return entity_->id; }
std::uint64_t RemoteEntity::tick() const { return entity_->tick; }
double RemoteEntity::smooth_tick() const { return replica_->smooth_tick(entity_); }

bool RemoteEntity::has(const detail::ValueType& type, bool changed) const {
  return (replica_->parts_of(type) & (changed ? entity_->changed : entity_->parts)) != 0;
}

std::optional<Bytes> RemoteEntity::bytes_of(const detail::ValueType& type, bool is_smooth) const {
  return replica_->bytes_of(*entity_, type, is_smooth ? smooth_tick() : HUGE_VAL);
}

}  // namespace shardless
