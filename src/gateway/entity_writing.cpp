#include "gateway/entity_writing.hpp"

namespace shardless::gateway {
namespace {

void write_leaves(std::span<const replicate::Leaf> leaves, ByteView value, replicate::BitWriter& blob,
                  ByteWriter& out) {
  ByteReader in{value};
  for (const replicate::Leaf& leaf : leaves) {
    if (const replicate::Word* word = leaf.word()) {
      out.count(replicate::zigzag(replicate::sign_extended(word->pack(in), word->bits())));
      continue;
    }
    blob.clear();
    leaf.packer.pack(in, blob);
    out.count(blob.size());
    out.raw(blob.bytes().data(), blob.bytes().size());
  }
}

}  // namespace

ComponentSet personal_components(const Catalogue& catalogue, const ComponentSet& components) {
  if (!components.has(avatar_component)) return {};
  return components &
         ComponentSet{catalogue.interest_component, subscriptions_component, orientation_component};
}

UserId owner_of(const Catalogue& catalogue, const Rows& rows, std::uint32_t row) {
  if (const Column* avatars = rows.find(avatar_component)) return avatars->as<Avatar>()[row].user;
  const Column* owners = rows.find(catalogue.owner_component);
  return owners != nullptr ? owners->as<Owner>()[row].user : UserId{};
}

void write_entities(const Catalogue& catalogue, const Rows& rows, RowList which, ComponentSet included,
                    ByteWriter& out) {
  if (which.empty()) return;
  const Column* teleports = rows.find(catalogue.teleports_component);
  if (included.has(catalogue.teleports_component)) included.add(position_component);
  included = included & rows.components();
  encode_components(out, rows.components());
  encode_components(out, included);
  out.count(which.size());

  std::vector<std::pair<std::size_t, const Column*>> columns;
  for (std::size_t wire = 0; wire < catalogue.components.size(); ++wire) {
    if (included.has(catalogue.components[wire]))
      columns.emplace_back(wire, &rows.column(catalogue.components[wire]));
  }
  const ComponentSet personal = personal_components(catalogue, rows.components()) & included;
  ByteWriter value{ByteWriter::Nans::unify};
  replicate::BitWriter blob;
  for (const std::uint32_t row : which) encode(out, rows.ids()[row]);
  for (const std::uint32_t row : which) {
    out.count(owner_of(catalogue, rows, row).value);
    for (const auto& [wire, column] : columns) {
      value.clear();
      column->type().encode(value, column->at(row), 1);
      if (wire == 0)
        value.number<std::uint8_t>(teleports != nullptr ? teleports->as<Teleports>()[row].count % 16 : 0);
      write_leaves(catalogue.layout.components[wire].leaves, value.bytes(), blob, out);
    }
    personal.each([&](TypeIndex component) {
      value.clear();
      rows.column(component).type().encode(value, rows.column(component).at(row), 1);
      out.count(value.size());
      out.raw(value.bytes().data(), value.size());
    });
  }
}

}  // namespace shardless::gateway
