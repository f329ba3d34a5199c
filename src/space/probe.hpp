#pragma once

#include "space/neighbour_index.hpp"

namespace shardless {

struct Search {
  Position centre;
  /// Is never found.
  EntityId self;
  /// At most the index's reach. Negative: all whose box holds the centre.
  float radius;
  bool with_ids;
};

/// One thread's working memory for searching an index. It keeps the candidates around the last bucket that
/// it searched from, since rows are in bucket order and the next search is likely to start there too.
class Probe {
 public:
  /// Returns how many were found.
  std::uint32_t search(const NeighbourIndex& index, const Kernels& kernels, const Search& search);

  /// Offsets, values and ids, laid out like the index.
  ConstColumns found() const { return {found_.words, found_.stride}; }

 private:
  struct Candidates {
    const NeighbourIndex* index = nullptr;
    std::uint64_t version = 0;
    Bucket bucket;
    std::array<std::uint32_t, 3> origin{};
    std::uint32_t count = 0;
    Scratch<std::uint32_t> memory;
    Columns columns;
  };

  void gather(const NeighbourIndex& index, const Kernels& kernels, std::size_t level, const Bucket& bucket);

  std::vector<Candidates> levels_;
  std::vector<Run> runs_;
  Scratch<std::uint32_t> found_memory_;
  Columns found_;
};

}  // namespace shardless
