#include "persistence/snapshot/type_readers.hpp"

#include "base/fields/shape_encoding.hpp"

#include <shardless/core/error.hpp>

#include <fmt/format.h>
#include <fmt/ranges.h>

namespace shardless::persistence {

void refuse_missing_type(std::string_view role, std::string_view name) {
  throw InputError(fmt::format(
      "it holds the {} {:?}, which the game lacks; add it, or name it in game.migrate().renamed or dropped",
      role, name));
}

void refuse_unexplained_loss(const Plan& plan, std::span<const std::string> lost,
                             std::span<const std::string> gained) {
  for (const std::string& path : lost) {
    if (gained.empty() || is_dropped(plan, path)) continue;
    throw InputError(
        fmt::format("it holds {0}, which the game lacks, and the game has the new {1}; add "
                    "game.migrate().renamed(\"{2}\", "
                    "\"{3}\") if that is its new name, or .dropped(\"{0}\") if it may be lost",
                    path, fmt::join(gained, ", "), gained.front(), path.substr(path.rfind('.') + 1)));
  }
}

void TypeReader::append(std::span<const std::byte> bytes, std::size_t count, Column& to,
                        std::span<const std::byte> initial) const {
  if (!conversion) return to.resize(to.size() + count);
  Bytes changed;
  const auto change_each = [&](const auto& change) {
    ByteReader in{bytes};
    ByteWriter out;
    for (std::size_t row = 0; row < count; ++row) change(in, out);
    expect_end(in);
    changed = out.take();
    bytes = changed;
  };
  if (!conversion->changes_nothing())
    change_each([&](ByteReader& in, ByteWriter& out) { conversion->convert(in, out, initial); });
  if (interests != nullptr)
    change_each([&](ByteReader& in, ByteWriter& out) { interests->rewrite(now, in, out); });
  ByteReader in{bytes};
  to.append_decoded(in, count);
  expect_end(in);
}

TypeReaders::TypeReaders(const Plan& plan, const Manifest& manifest)
    : plan_(plan), manifest_(manifest), interests_(plan, manifest), readers_(manifest.types.size()) {
  for (const auto role : {StoredType::Role::component, StoredType::Role::message, StoredType::Role::global})
    match_types(role);
}

void TypeReaders::match_types(StoredType::Role role) {
  std::vector<std::string_view> names;
  for (const StoredType& stored : manifest_.types)
    names.push_back(stored.role == role ? std::string_view{stored.name} : "");
  for (const ValueType* type : types_of(plan_, role)) {
    const std::string name{type->name};
    const auto index = find_stored(names, name, name, plan_.migrations);
    if (!index) continue;
    TypeReader& reader = readers_[*index];
    if (reader.type != nullptr)
      throw InputError(
          fmt::format("the saved {} would be both {} and {}", names[*index], reader.type->name, name));
    reader = {type, decode_shape(manifest_.types[*index].shape), type->shape(), {}};
    const bool transient =
        role == StoredType::Role::component && plan_.components[plan_.components.index_of(*type)].transient;
    if (transient) continue;
    const Conversion& conversion = reader.conversion.emplace(
        reader.stored, reader.now, MatchedPath::of_type(name, names[*index]), plan_.migrations, manifest_);
    refuse_unexplained_loss(plan_, conversion.lost_fields(), conversion.new_fields());
    if (InterestMigration::affects(reader.now)) reader.interests = &interests_;
  }
  for (std::size_t index = 0; index < names.size(); ++index) {
    if (manifest_.types[index].role != role || readers_[index].type != nullptr ||
        is_dropped(plan_, names[index]))
      continue;
    refuse_missing_type(std::array{"", "component", "message", "global"}.at(static_cast<std::size_t>(role)),
                        names[index]);
  }
}

std::set<std::string> TypeReaders::lost_fields() const {
  std::set<std::string> paths;
  for (const TypeReader& reader : readers_) {
    if (reader.conversion)
      paths.insert(reader.conversion->lost_fields().begin(), reader.conversion->lost_fields().end());
  }
  return paths;
}

}  // namespace shardless::persistence
