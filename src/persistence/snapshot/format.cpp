#include "persistence/snapshot/format.hpp"

#include "base/fields/shape_encoding.hpp"
#include "persistence/storage/seal.hpp"

#include <shardless/core/error.hpp>
#include <shardless/core/hash.hpp>

#include <fmt/format.h>

#include <algorithm>

#include <numeric>

namespace shardless::persistence {
namespace {

using Role = StoredType::Role;

constexpr std::uint64_t manifest_place = 0;

bool has_right_columns(const Block& block, const Manifest& manifest) {
  const std::size_t count = block.columns.size();
  const auto is = [&](std::size_t column, Role role, std::string_view name = {}) {
    const StoredType& type = manifest.types[block.columns[column].type];
    return type.role == role && (name.empty() || type.name == name);
  };
  // The first column takes bytes for each row, which bounds what a damaged count can cost.
  if (count == 0 || block.rows > std::max<std::size_t>(block.columns.front().bytes.size(), 1)) return false;
  const bool is_single = count == 1 && block.rows == 1;
  switch (block.label.kind) {
    case BlockLabel::Kind::entities:
      for (std::size_t column = 1; column < count; ++column) {
        if (!is(column, Role::component)) return false;
      }
      return is(0, Role::engine, "id");
    case BlockLabel::Kind::global:
      return is_single && is(0, Role::global);
    case BlockLabel::Kind::totals:
      return is_single && is(0, Role::engine, "totals");
    case BlockLabel::Kind::partial_totals:
      return is_single && is(0, Role::engine, "partial_totals");
    case BlockLabel::Kind::reports:
      return count == 1 && is(0, Role::engine, "report");
    case BlockLabel::Kind::messages:
      return count == 3 && std::ranges::find(queue_names, block.label.name) != queue_names.end() &&
             is(0, Role::engine, "envelope") && is(1, Role::engine, "area") &&
             is(2, block.label.name == queue_names.back() ? Role::component : Role::message);
  }
  return false;
}

void check_parts(const Manifest& manifest) {
  const auto is_known = [&](std::uint32_t type) { return type < manifest.types.size(); };
  std::uint64_t blocks = 0;
  for (const StoredPart& part : manifest.parts) {
    if (part.blocks > UINT32_MAX || !std::ranges::all_of(part.types, is_known))
      throw InputError("damaged data: a part of a snapshot does not fit the whole");
    blocks += part.blocks;
  }
  if (manifest.parts.empty() ? manifest.blocks > UINT32_MAX : blocks != manifest.blocks)
    throw InputError("damaged data: a snapshot has the wrong number of blocks");
}

}  // namespace

void check_format_version(std::uint64_t version) {
  if (version > format_version) {
    throw NewerFormat(
        fmt::format("it has format version {}, and this build reads up to {}; use a newer build", version,
                    format_version));
  }
  if (version == 0) throw InputError("damaged data: there is no format version 0");
}

Bytes upgraded(std::span<const std::byte> bytes, const AddedFields& added) {
  ByteReader in{bytes};
  const std::uint64_t version = in.count();
  check_format_version(version);
  const auto rest = in.raw(in.remaining());
  const auto missing = std::span{added}.subspan(version - 1);
  Bytes fields(std::reduce(missing.begin(), missing.end(), rest.size()));
  std::ranges::copy(rest, fields.begin());
  return fields;
}

std::uint64_t block_key(const Manifest& manifest, std::uint64_t index) {
  std::uint64_t part = 0;
  for (; part < manifest.parts.size() && index >= manifest.parts[part].blocks; ++part)
    index -= manifest.parts[part].blocks;
  return block_key(part, index);
}

Bytes seal_manifest(const Manifest& manifest) {
  ByteWriter out;
  out.count(format_version);
  encode(out, manifest);
  return seal(out.bytes(), manifest_place);
}

Manifest decode_manifest(std::span<const std::byte> bytes) {
  auto manifest = decode_whole<Manifest>(upgraded(bytes, {4, 0}));
  std::set<std::pair<Role, std::string_view>> names;
  for (const StoredType& type : manifest.types) {
    if (type.role > Role::global) throw InputError("damaged data: a type has no role");
    if (!names.emplace(type.role, type.name).second)
      throw InputError(fmt::format("damaged data: the type {} is there twice", type.name));
    decode_shape(type.shape);
  }
  check_parts(manifest);
  return manifest;
}

Manifest open_manifest(std::span<const std::byte> sealed) {
  return decode_manifest(unseal(sealed, manifest_place));
}

Bytes seal_block(const Block& block, std::uint64_t tick, std::uint64_t key) {
  ByteWriter out;
  encode(out, block.label);
  out.count(block.rows);
  out.count(block.columns.size());
  for (const auto& [type, bytes] : block.columns) {
    out.count(type);
    out.count(bytes.size());
    out.raw(bytes.data(), bytes.size());
  }
  return seal(out.bytes(), combine(tick, key));
}

Block decode_block(std::span<const std::byte> bytes, const Manifest& manifest, std::uint64_t part) {
  const auto* own_types = manifest.parts.empty() ? nullptr : &manifest.parts.at(part).types;
  ByteReader in{bytes};
  Block block{.label = decode<BlockLabel>(in), .rows = read_small_count(in)};
  for (std::size_t left = in.length(); left > 0; --left) {
    const std::uint64_t type = in.count();
    if (type >= (own_types != nullptr ? own_types->size() : manifest.types.size()))
      throw InputError("damaged data: a column has no type");
    const auto values = in.raw(in.length());
    block.columns.push_back({own_types != nullptr ? (*own_types)[type] : static_cast<std::uint32_t>(type),
                             {values.begin(), values.end()}});
  }
  expect_end(in);
  if (!has_right_columns(block, manifest)) throw InputError("damaged data: a block has the wrong columns");
  return block;
}

Block open_block(std::span<const std::byte> sealed, const Manifest& manifest, std::uint64_t index) {
  const std::uint64_t key = block_key(manifest, index);
  return decode_block(unseal(sealed, combine(manifest.tick, key)), manifest, part_of_block(key));
}

}  // namespace shardless::persistence
