#include "client/replica/replica.hpp"

#include <fmt/core.h>

namespace shardless {
namespace {

/// Goes the short way round a wrapping world, and not at all across a teleport.
Position position_between(const protocol::PartLayout& layout, const Box& wrap,
                          client_side::ValueHistory::Between between) {
  const auto& [from, to, share] = between;
  Position position;
  for (int axis = 0; axis < 3; ++axis) {
    const protocol::Quantiser& word = *layout.components.front().leaves[axis].word();
    position[axis] = word.value_of(from[axis]);
    if (from[protocol::teleport_word] != to[protocol::teleport_word] || from[axis] == to[axis]) continue;
    const double side = wrap.max[axis] - wrap.min[axis];
    const double way = word.value_of(to[axis]) - position[axis];
    position[axis] += share * (side > 0 ? std::remainder(way, side) : way);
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
  return index ? decoding_schema_->layout.components[*index].parts : 0;
}

std::optional<Bytes> client_side::Replica::bytes_of(const ReplicaEntity& copy, const detail::ValueType& type,
                                                    double tick) const {
  const auto index = wire_index(type);
  return index ? bytes_of(copy, *index, tick) : std::nullopt;
}

std::optional<Bytes> client_side::Replica::bytes_of(const ReplicaEntity& copy, std::size_t index,
                                                    double tick) const {
  const auto& components = decoding_schema_->layout.components;
  if ((decoding_schema_->layout.own_parts(index) & copy.parts) == 0) return std::nullopt;
  // Only the packed one knows to glide the short way round.
  if (const auto exact = components[index].exact_copy;
      exact && tick == HUGE_VAL && (components[*exact].parts & copy.parts) != 0)
    index = *exact;
  if (index == 0)
    return encode(position_between(decoding_schema_->layout, welcome_.wrap, copy.histories.front().at(tick)));

  ByteWriter out;
  for (const protocol::Leaf& leaf : components[index].leaves) {
    if (leaf.audience == Audience::nobody || ((copy.parts >> leaf.part) & 1U) == 0) {
      out.raw(leaf.initial.data(), leaf.initial.size());
      continue;
    }
    const client_side::ValueHistory& history = copy.histories[leaf.part];
    const auto [from, to, share] = history.at(tick);
    if (leaf.word() == nullptr) {
      out.raw(history.blob(leaf.place).data(), history.blob(leaf.place).size());
    } else if (leaf.word()->is_continuous()) {
      leaf.word()->unpack_between(from[leaf.place], to[leaf.place], share, out);
    } else {
      leaf.word()->unpack(from[leaf.place], out);
    }
  }
  return out.take();
}

EntityId RemoteEntity::id() const { return copy_->id; }
std::uint64_t RemoteEntity::tick() const { return copy_->tick; }
double RemoteEntity::smooth_tick() const { return replica_->smooth_tick(copy_); }

bool RemoteEntity::has(const detail::ValueType& type, bool changed) const {
  return (replica_->parts_of(type) & (changed ? copy_->changed : copy_->parts)) != 0;
}

std::optional<Bytes> RemoteEntity::bytes_of(const detail::ValueType& type, bool is_smooth) const {
  return replica_->bytes_of(*copy_, type, is_smooth ? smooth_tick() : HUGE_VAL);
}

}  // namespace shardless
