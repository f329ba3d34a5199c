#include "replication/entity_writing.hpp"

#include "base/system/prefetch.hpp"
#include "cell/spaces.hpp"

#include <absl/container/inlined_vector.h>

namespace shardless::replication {
namespace {

void write_leaves(std::span<const protocol::Leaf> leaves, ByteView value, protocol::BitWriter& blob,
                  ByteWriter& out) {
  ByteReader in{value};
  for (const protocol::Leaf& leaf : leaves) {
    if (const protocol::Quantiser* word = leaf.quantiser()) {
      out.count(protocol::zigzag(protocol::sign_extended(word->pack(in), word->bits())));
      continue;
    }
    blob.clear();
    leaf.packer.pack(in, blob);
    out.count(blob.size());
    out.raw(blob.bytes().data(), blob.bytes().size());
  }
}

struct PublishedColumn {
  const Column* column;
  std::size_t wire;
  /// Among the cached components of its table.
  std::size_t rank;
};

/// A system that may write a component marks whole chunks, though it mostly changes few of their rows.
bool note_change(const Column& column, std::uint32_t row, std::uint64_t& digest) {
  if (!column.type().trivial) return true;
  const std::uint64_t are_new =
      content_hash({static_cast<const std::byte*>(column.at(row)), column.type().size});
  return std::exchange(digest, are_new) != are_new;
}

void write_personal(const Rows& rows, std::uint32_t row, const ComponentSet& personal, ByteWriter& value,
                    ByteWriter& out) {
  personal.each([&](TypeIndex component) {
    value.clear();
    rows.column(component).type().encode(value, rows.column(component).at(row), 1);
    out.count(value.size());
    out.raw(value.bytes().data(), value.size());
  });
}

void write_space(EntityId space, EntityId& last, ByteWriter& out) {
  encode(out, space != last);
  if (std::exchange(last, space) != space) encode(out, space);
}

}  // namespace

EntityId space_of(const Rows& rows, std::uint32_t row) {
  return stands_for_space(rows.components()) ? rows.ids()[row] : space_at(spaces_of(rows), row);
}

ComponentSet personal_components(const ReplicationSchema& schema, const ComponentSet& components) {
  if (!components.has(avatar_component)) return {};
  return components & ComponentSet{schema.interest_component, subscriptions_component, orientation_component};
}

Owners owners_of(const ReplicationSchema& schema, const Rows& rows, std::uint32_t row) {
  const Column* owners = rows.find(schema.owner_component);
  const UserId owner = owners != nullptr ? owners->as<Owner>()[row].user : UserId{};
  const Column* avatars = rows.find(avatar_component);
  return avatars != nullptr ? Owners{avatars->as<Avatar>()[row].user, owner} : Owners{owner, {}};
}

void write_entities(const ReplicationSchema& schema, const Rows& rows, std::span<const PublishedRow> which,
                    ComponentSet included, bool are_new, std::span<std::uint64_t> digests,
                    AttachmentChains& chains, ByteWriter& out) {
  if (which.empty()) return;
  const Column* teleports = rows.find(schema.teleports_component);
  const Column* anchors = rows.find(anchor_component);
  const bool has_two_owners =
      rows.components().has(avatar_component) && rows.components().has(schema.owner_component);
  included = included & rows.components();
  encode_components(out, rows.components());
  encode_components(out, included);
  out.count(which.size());

  absl::InlinedVector<PublishedColumn, 16> columns;
  for (std::size_t wire = 0, rank = 0; wire < schema.components.size(); ++wire) {
    if (!schema.has_wire_component(rows.components(), wire)) continue;
    if (included.has(schema.components[wire]))
      columns.push_back({rows.find(schema.components[wire]), wire, rank});
    ++rank;
  }
  const ComponentSet personal = personal_components(schema, rows.components()) & included;
  ByteWriter value{ByteWriter::Nans::unify};
  protocol::BitWriter blob;
  const bool names_spaces = included.has(in_space_component);
  EntityId last_space;
  for (const PublishedRow& fed : which) encode(out, rows.ids()[fed.row]);
  for (std::size_t place = 0; place < which.size(); ++place) {
    constexpr std::size_t ahead = 4;
    prefetch_memory(digests.data() + which[std::min(place + ahead, which.size() - 1)].digests,
                    2 * cache_line);
    const std::uint32_t row = which[place].row;
    std::uint64_t mask = 0;
    for (std::size_t index = 0; index < std::min(columns.size(), masked_components); ++index) {
      const auto& [column, wire, rank] = columns[index];
      const bool has_changed = note_change(*column, row, digests[which[place].digests + rank]);
      mask |= std::uint64_t{has_changed || are_new} << index;
    }
    const Owners owners = owners_of(schema, rows, row);
    out.count(owners.first.value);
    if (has_two_owners) out.count(owners.second.value);
    if (names_spaces) write_space(space_of(rows, row), last_space, out);
    if (teleports != nullptr) out.number(teleports->as<Teleports>()[row].count);
    out.count(mask);
    for (std::size_t index = 0; index < columns.size(); ++index) {
      if (index < masked_components && ((mask >> index) & 1U) == 0) continue;
      const auto& [column, wire, rank] = columns[index];
      value.clear();
      column->type().encode(value, column->at(row), 1);
      // The entity cache itself counts a position's teleports.
      const std::span leaves{schema.layout.components[wire].leaves};
      write_leaves(wire == 0 ? leaves.first(protocol::teleports_leaf) : leaves, value.bytes(), blob, out);
    }
    if (anchors != nullptr) encode(out, chains.of(anchors->as<Anchor>()[row]));
    write_personal(rows, row, personal, value, out);
  }
}

}  // namespace shardless::replication
