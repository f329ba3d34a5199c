#include "space/search_cursor.hpp"

namespace shardless {

bool SearchCursor::gather(const NeighbourIndex& index, const Kernels& kernels, std::size_t level,
                          const Position& centre) {
  const Bucket bucket = index.scale(level).bucket_of(centre);
  Candidates& candidates = levels_[level];
  if (candidates.bucket == bucket && candidates.version == index.version()) return false;
  runs_.clear();
  index.collect(level, bucket, runs_);
  candidates.version = index.version();
  candidates.bucket = bucket;
  candidates.origin = index.scale(level).centre_of(bucket);
  candidates.count = 0;
  for (const SlotRun& run : runs_) candidates.count += run.count;
  const std::size_t stride = stride_for(candidates.count);
  candidates.columns = {candidates.memory.take(stride * index.layout().count()).data(), stride};
  kernels.gather({runs_, index.layout(), candidates.origin, index.scale(level).unit(), candidates.columns});
  filter_memory_.columns = 0;
  return true;
}

void SearchCursor::prepare_searchers(const GridScale& scale, const Candidates& candidates,
                                     const Points& searchers, std::size_t most) {
  // Copies, which the compiler can keep in registers.
  const GridScale own_scale = scale;
  const std::array<std::uint32_t, 3> origin = candidates.origin;
  const auto holds = scale.test_for(candidates.bucket);
  std::uint32_t row = 0;
  do {
    const Position& centre = centres_[row] = searchers.positions[row];
    searchers_[row].centre = own_scale.offset_from(origin, centre);
    searchers_[row].self = searchers.ids[row].value;
    ++row;
  } while (row < most && holds(searchers.positions[row]));
  ahead_ = row;
}

void SearchCursor::search_anew(const NeighbourIndex& index, const Kernels& kernels, const Search& search) {
  // What is found ahead should stay in the first cache.
  constexpr std::size_t candidates_ahead = 4096;
  version_ = index.version();
  radius_ = search.radius;
  with_ids_ = search.with_ids;
  turn_ = 0;

  const bool unlimited = search.radius < 0;
  const std::size_t levels = unlimited ? index.levels() : 1;
  if (levels_.size() < levels) levels_.resize(levels);
  bool are_new = false;
  std::size_t all = 0;
  for (std::size_t level = 0; level < levels; ++level) {
    are_new = gather(index, kernels, level, *search.searchers.positions) || are_new;
    all += levels_[level].count;
  }

  const ColumnLayout& layout = index.layout();
  const bool may_share = kernels.filter_each != nullptr && !unlimited && !layout.boxed && all != 0 &&
                         all <= most_shared_candidates;
  const std::size_t most =
      may_share
          ? std::max<std::size_t>(
                std::min<std::size_t>({streak_, most_ahead, search.searchers.count, candidates_ahead / all}),
                1)
          : 1;
  const std::uint32_t wanted_columns = search.with_ids ? layout.box() : layout.id();
  found_.stride = stride_for(most * stride_for(all));
  found_.words = found_memory_.take(found_.stride * wanted_columns).data();
  Searcher& first = searchers_.front();
  first.first = first.count = 0;
  for (std::uint32_t level = 0; level < levels; ++level) {
    const Candidates& candidates = levels_[level];
    prepare_searchers(index.scale(level), candidates, search.searchers, most);
    const FilterJob job{.candidates = {candidates.columns.words, candidates.columns.stride},
                        .count = candidates.count,
                        .layout = layout,
                        .centre = first.centre,
                        .self = first.self,
                        .radius_squared = unlimited ? -1 : search.radius * search.radius,
                        .reach = static_cast<float>(index.scale(level).reach()),
                        .level = level,
                        .wanted_columns = wanted_columns,
                        .out = found_,
                        .found = first.count};
    if (may_share && (ahead_ > 1 || !are_new)) {
      kernels.filter_each(job, std::span{searchers_}.first(ahead_), filter_memory_);
    } else {
      first.count = kernels.filter(job);
    }
  }
}

}  // namespace shardless
