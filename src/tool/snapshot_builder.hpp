#pragma once

#include "tool/contents.hpp"

namespace shardless::tool {

/// Gathers rows, in any order, into the sealed blocks of a snapshot.
class SnapshotBuilder {
 public:
  struct Cell {
    /// With its stored shape. It must outlive the builder.
    const Type* type;
    Bytes bytes;
  };

  /// The types and the counts are filled in here.
  explicit SnapshotBuilder(storage::Manifest manifest) : manifest_(std::move(manifest)) {}

  const storage::Manifest& manifest() const { return manifest_; }
  void add(const Subject& subject, const std::vector<Cell>& row);
  void write_to(storage::Storage& storage);

 private:
  void seal(storage::Block& block);

  storage::Manifest manifest_;
  std::map<const Type*, std::uint32_t> type_indices_;
  std::map<std::pair<Subject, std::vector<std::uint32_t>>, storage::Block> open_;
  std::vector<Bytes> sealed_;
};

}  // namespace shardless::tool
