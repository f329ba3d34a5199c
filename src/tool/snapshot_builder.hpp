#pragma once

#include "tool/contents.hpp"

namespace shardless::tool {

/// Gathers rows, in any order, into the sealed blocks of a snapshot.
class SnapshotBuilder {
 public:
  struct Value {
    /// With its stored shape. It must outlive the builder.
    const ContentType* type;
    Bytes bytes;
  };

  /// The types and the counts are filled in here.
  explicit SnapshotBuilder(persistence::Manifest manifest) : manifest_(std::move(manifest)) {}

  const persistence::Manifest& manifest() const { return manifest_; }
  /// Replaces the manifest that it was made with, by one of the same tick.
  void set_header(persistence::Manifest manifest);
  void add(const BlockLabel& label, const std::vector<Value>& row);
  void write_to(persistence::Storage& storage);

 private:
  void seal(persistence::Block& block);

  persistence::Manifest manifest_;
  std::map<const ContentType*, std::uint32_t> type_indices_;
  std::map<std::pair<BlockLabel, std::vector<std::uint32_t>>, persistence::Block> open_;
  std::vector<Bytes> sealed_;
};

}  // namespace shardless::tool
