#include "client/replica/replica.hpp"

#include <fmt/format.h>

namespace shardless {
namespace {

[[noreturn, gnu::noinline]] void refuse_unknown_component(const detail::ValueType& type) {
  throw UsageError(fmt::format("{0} is not in the client's protocol; add replicate<{0}>()", type.name));
}

void write_leaves(const client_side::EntityTable& table, std::uint32_t row,
                  std::span<const protocol::Leaf> leaves, double tick, ByteWriter& out) {
  for (const protocol::Leaf& leaf : leaves) {
    const protocol::Quantiser* quantiser = leaf.quantiser();
    if (leaf.audience == Audience::nobody || ((table[row].parts >> leaf.part) & 1U) == 0) {
      out.raw(leaf.initial.data(), leaf.initial.size());
    } else if (quantiser == nullptr) {
      const Bytes& blob = table[row].histories[leaf.part].blob(leaf.place);
      out.raw(blob.data(), blob.size());
    } else if (const auto span = table.span_at(row, leaf.part, tick); quantiser->is_continuous()) {
      quantiser->unpack_between(span.from[leaf.place], span.to[leaf.place], span.share(tick), out);
    } else {
      quantiser->unpack(span.from[leaf.place], out);
    }
  }
}

}  // namespace

/// Goes the short way round a wrapping world, and not at all across a teleport.
std::optional<Position> client_side::Replica::position_at(std::uint32_t row, double tick) const {
  if ((table_[row].parts & position_part) == 0) return std::nullopt;
  const ValueHistory::Span span = table_.span_at(row, 0, tick);
  const std::uint64_t* const to =
      span.from[protocol::teleports_leaf] == span.to[protocol::teleports_leaf] ? span.to : span.from;
  const double share = span.share(tick);
  const auto value_of = [&](std::uint64_t word) {
    return static_cast<double>(static_cast<std::int64_t>(word)) * position_step_;
  };
  const auto along = [&](int axis) {
    const double start = value_of(span.from[axis]);
    if (span.from[axis] == to[axis]) return start;
    const double offset = value_of(to[axis]) - start;
    const double min = welcome_.wrap.min[axis];
    const double side = welcome_.wrap.max[axis] - min;
    if (!(side > 0)) return start + (share * offset);
    const double place =
        start + (share * (std::abs(offset) > side / 2 ? std::remainder(offset, side) : offset));
    return place >= min && place < min + side ? place : place - (side * std::floor((place - min) / side));
  };
  return Position{along(0), along(1), along(2)};
}

std::optional<std::size_t> client_side::Replica::wire_index(const detail::ValueType& type) const {
  for (const auto& [own, index] : components_) {
    if (own == &type) return index;
  }
  refuse_unknown_component(type);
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
  const ByteWriter* value = peek(entity.row, index, tick);
  if (value == nullptr) return std::nullopt;
  return Bytes{value->bytes().begin(), value->bytes().end() - (index == 0 ? 1 : 0)};
}

const ByteWriter* client_side::Replica::peek(std::uint32_t row, std::size_t index, double tick) const {
  const PartMask parts = table_[row].parts;
  const auto& components = schema_->layout.components;
  if ((schema_->layout.own_parts(index) & parts) == 0) return nullptr;
  // Only the packed one knows to glide the short way round.
  const std::optional<std::size_t> exact = components[index].exact_copy;
  const bool is_exact = exact && tick == HUGE_VAL && (components[*exact].parts & parts) != 0;
  peeked_.clear();
  if (index == 0 && !is_exact) {
    const std::optional<Position> position = position_at(row, tick);
    for (int axis = 0; axis < 3; ++axis) peeked_.number(position.value()[axis]);
  } else {
    write_leaves(table_, row, components[is_exact ? *exact : index].leaves, tick, peeked_);
  }
  if (index == 0)
    peeked_.number(static_cast<std::uint8_t>(table_.span_at(row, 0, tick).from[protocol::teleports_leaf]));
  return &peeked_;
}

EntityId RemoteEntity::id() const { return replica_->table()[row_].id; }
std::uint64_t RemoteEntity::tick() const { return replica_->table()[row_].entity->tick; }
double RemoteEntity::smooth_tick() const { return replica_->smooth_tick(row_); }

std::optional<Position> RemoteEntity::smooth_position() const {
  return replica_->position_at(row_, smooth_tick());
}

bool RemoteEntity::has(const detail::ValueType& type, bool changed) const {
  const client_side::EntityTable::Row& row = replica_->table()[row_];
  return (replica_->parts_of(type) & (changed ? row.entity->changed : row.parts)) != 0;
}

const ByteWriter* RemoteEntity::bytes_of(const detail::ValueType& type, bool is_smooth) const {
  const auto index = replica_->wire_index(type);
  return index ? replica_->peek(row_, *index, is_smooth ? smooth_tick() : HUGE_VAL) : nullptr;
}

}  // namespace shardless
