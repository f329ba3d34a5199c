#include "space/probe.hpp"

namespace shardless {

void Probe::gather(const NeighbourIndex& index, const Kernels& kernels, std::size_t level,
                   const Bucket& bucket) {
  runs_.clear();
  index.collect(level, bucket, runs_);
  Candidates& candidates = levels_[level];
  candidates.index = &index;
  candidates.version = index.version();
  candidates.bucket = bucket;
  candidates.origin = index.scale(level).centre_of(bucket);
  candidates.count = 0;
  for (const Run& run : runs_) candidates.count += run.count;
  const std::size_t stride = stride_for(candidates.count);
  candidates.columns = {candidates.memory.take(stride * index.layout().count()).data(), stride};
  kernels.gather({runs_, index.layout(), candidates.origin, index.scale(level).unit(), candidates.columns});
}

std::uint32_t Probe::search(const NeighbourIndex& index, const Kernels& kernels, const Search& search) {
  const bool unlimited = search.radius < 0;
  const std::size_t levels = unlimited ? index.levels() : 1;
  if (levels_.size() < levels) levels_.resize(levels);

  std::size_t most = 0;
  for (std::size_t level = 0; level < levels; ++level) {
    const Bucket bucket = index.scale(level).bucket_of(search.centre);
    const Candidates& candidates = levels_[level];
    if (candidates.bucket != bucket || candidates.index != &index || candidates.version != index.version()) {
      gather(index, kernels, level, bucket);
    }
    most += candidates.count;
  }

  const ColumnLayout& layout = index.layout();
  const std::uint32_t wanted_columns = search.with_ids ? layout.box() : layout.id();
  found_.stride = stride_for(most);
  found_.words = found_memory_.take(found_.stride * wanted_columns).data();
  std::uint32_t found = 0;
  for (std::uint32_t level = 0; level < levels; ++level) {
    const GridScale& scale = index.scale(level);
    const Candidates& candidates = levels_[level];
    const auto from_origin = [&](double coordinate, std::size_t axis) {
      return static_cast<float>(
                 static_cast<std::int32_t>(scale.fixed(coordinate) - candidates.origin[axis])) *
             scale.unit();
    };
    found = kernels.filter({
        .candidates = {candidates.columns.words, candidates.columns.stride},
        .count = candidates.count,
        .layout = layout,
        .centre = {from_origin(search.centre.x, 0), from_origin(search.centre.y, 1),
                   layout.dimensions == 3 ? from_origin(search.centre.z, 2) : 0},
        .self = search.self.value,
        .radius_squared = unlimited ? -1 : search.radius * search.radius,
        .reach = static_cast<float>(scale.reach()),
        .level = level,
        .wanted_columns = wanted_columns,
        .out = found_,
        .found = found,
    });
  }
  return found;
}

}  // namespace shardless
