#include "tool/snapshot_builder.hpp"

#include "base/fields/shape_encoding.hpp"

namespace shardless::tool {

void SnapshotBuilder::set_header(persistence::Manifest manifest) {
  manifest.types = std::move(manifest_.types);
  manifest.entities = manifest_.entities;
  manifest.blocks = manifest_.blocks;
  manifest_ = std::move(manifest);
}

void SnapshotBuilder::add(const BlockLabel& label, const std::vector<Value>& row) {
  constexpr std::size_t large = std::size_t{2} << 20U;
  std::vector<std::uint32_t> types;
  for (const auto& [type, bytes] : row) {
    const auto [entry, is_new] =
        type_indices_.try_emplace(type, static_cast<std::uint32_t>(manifest_.types.size()));
    if (is_new) manifest_.types.push_back({type->role, type->name, encode_shape(type->shape)});
    types.push_back(entry->second);
  }
  persistence::Block& block = open_[{label, types}];
  if (block.rows++ == 0) {
    block.label = label;
    for (const std::uint32_t type : types) block.columns.push_back({type});
  }
  std::size_t size = 0;
  for (std::size_t column = 0; column < row.size(); ++column) {
    Bytes& bytes = block.columns[column].bytes;
    bytes.insert(bytes.end(), row[column].bytes.begin(), row[column].bytes.end());
    size += bytes.size();
  }
  if (label == BlockLabel{}) ++manifest_.entities;
  if (size >= large) seal(block);
}

void SnapshotBuilder::seal(persistence::Block& block) {
  if (block.rows == 0) return;
  sealed_.push_back(persistence::seal_block(std::exchange(block, {}), manifest_.tick, manifest_.blocks++));
}

void SnapshotBuilder::write_to(persistence::Storage& storage) {
  for (auto& [sort, block] : open_) seal(block);
  const persistence::SnapshotId id = storage.begin_snapshot();
  for (std::size_t index = 0; index < sealed_.size(); ++index) storage.put_block(id, index, sealed_[index]);
  storage.complete_snapshot({id, persistence::seal_manifest(manifest_)});
}

}  // namespace shardless::tool
