#include "space/id_lookup.hpp"

namespace shardless {

SlotRun IdLookup::find(const NeighbourIndex& index, const Kernels& kernels, const Points& searcher,
                       EntityId id) {
  const ColumnLayout& layout = index.layout();
  for (std::uint32_t level = 0; level < index.levels(); ++level) {
    const GridScale& scale = index.scale(level);
    const Bucket bucket = scale.bucket_of(*searcher.positions);
    runs_.clear();
    index.collect_id(level, bucket, id.value, runs_);
    if (runs_.empty()) continue;

    const auto count = static_cast<std::uint32_t>(runs_.size());
    const std::size_t stride = stride_for(count);
    const Columns candidates{candidate_memory_.take(stride * layout.count()).data(), stride};
    const std::array<std::uint32_t, 3> origin = scale.centre_of(bucket);
    kernels.gather({runs_, layout, origin, scale.unit(), candidates});

    const std::size_t found_stride = stride_for(stride);
    const Columns found{found_memory_.take(found_stride * layout.box()).data(), found_stride};
    const std::uint32_t seen = kernels.filter({.candidates = {candidates.words, stride},
                                               .count = count,
                                               .layout = layout,
                                               .centre = scale.offset_from(origin, *searcher.positions),
                                               .self = searcher.ids->value,
                                               .radius_squared = -1,
                                               .reach = static_cast<float>(scale.reach()),
                                               .level = level,
                                               .wanted_columns = layout.box(),
                                               .out = found,
                                               .found = 0});
    if (seen != 0) return {{found.words, found_stride}, seen};
  }
  return {};
}

}  // namespace shardless
