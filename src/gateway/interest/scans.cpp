// How a `CompiledInterest` is divided into scans.

#include "gateway/interest/compiled_interest.hpp"

namespace shardless::gateway {
namespace {

using Scan = CompiledInterest::Scan;
using Source = CompiledInterest::Source;

/// Its cells are a little wider than the disc, so a search mostly looks at four.
int grid_level(double radius) {
  constexpr double least_side = 0x1p-8;
  return static_cast<int>(std::ceil(2 * std::log2(std::max(2 * radius, least_side))));
}

TilingKey tiling_for(const CompiledInterest::Node& node, const CompiledInterest::Watch& watch) {
  using enum TilingKey::Kind;
  // The nearest mostly lie well within the shape that they are chosen from.
  constexpr double share_for_nearest = 1.0 / 3;
  if (node.is_shape())
    return {watch.period, grid,
            grid_level(node.search_radius() * (watch.nearest != 0 ? share_for_nearest : 1))};
  if (node.kind == NodeKind::has) return {watch.period, component, 0, node.component};
  if (node.kind == NodeKind::equals || node.kind == NodeKind::same)
    return {watch.period, value, 0, node.component, node.leaf, node.negative_zero};
  return {watch.period, node.kind == NodeKind::owned ? owner : all};
}

void add_source(std::vector<Scan>& scans, const TilingKey& key, const Source& source) {
  const auto found = std::ranges::find_if(scans, [&](const Scan& scan) {
    TilingKey other = scan.tiling;
    other.level = key.level;
    return other == key;
  });
  Scan& scan = found != scans.end() ? *found : scans.emplace_back(Scan{key});
  scan.tiling.level = std::max(scan.tiling.level, key.level);
  scan.sources.push_back(source);
  scan.is_implicit = scan.is_implicit && source.watch == Source::no_watch;
}

bool takes_everything(const Scan& scan) {
  return std::ranges::any_of(scan.sources,
                             [](const Source& source) { return source.node.kind == NodeKind::everything; });
}

std::optional<CompiledInterest::Ring> ring_of(std::span<const CompiledInterest::Watch> watches,
                                              std::uint32_t period) {
  CompiledInterest::Ring ring{.parts = watches.front().parts};
  for (const CompiledInterest::Watch& watch : watches) {
    if (watch.parts != ring.parts || (watch.period <= period && !watch.is_band)) return std::nullopt;
    const double radius = watch.nodes.front().radius + watch.nodes.front().margin;
    if (watch.period < period) ring.inner = std::max(ring.inner, radius * radius);
    if (watch.period != period) continue;
    if (ring.outer >= 0 && watch.weight != ring.weight) return std::nullopt;
    ring.outer = std::max(ring.outer, radius * radius);
    ring.weight = watch.weight;
  }
  return ring;
}

}  // namespace

double CompiledInterest::Node::search_radius() const {
  if (kind == NodeKind::box) return std::hypot(extent.x + margin, extent.y + margin);
  return (radius + margin) / (is_narrow_cone() ? 2 * cosine : 1);
}

void CompiledInterest::list_scans(const ReplicationSchema& schema) {
  for (std::uint32_t index = 0; index < watches.size(); ++index) {
    for (const Node& node : watches[index].sources) {
      TilingKey key = tiling_for(node, watches[index]);
      if (node.kind != NodeKind::self) add_source(scans, key, {node, index});
      key.kind = TilingKey::Kind::second_owner;
      if (node.kind == NodeKind::owned) add_source(scans, key, {node, index});
    }
  }
  const Node always{.kind = NodeKind::has, .component = schema.always_component};
  add_source(scans, tiling_for(always, {}), {always});
  add_source(scans, {}, {{.kind = NodeKind::self}});
  // One that takes everything leaves the others of its period nothing to hold.
  std::ranges::stable_sort(scans, {}, [](const Scan& scan) {
    return std::tuple{scan.tiling.period, !takes_everything(scan), scan.is_implicit, scan.tiling.kind};
  });
}

void CompiledInterest::divide_into_scans(const ReplicationSchema& schema) {
  list_scans(schema);
  for (Scan& scan : scans) {
    const std::uint32_t period = scan.tiling.period;
    const auto peers =
        std::ranges::equal_range(scans, period, {}, [](const Scan& of) { return of.tiling.period; });
    scan.first_of_period = static_cast<std::uint32_t>(peers.begin() - scans.begin());
    scan.is_idle = &scan != &peers.front() && takes_everything(peers.front());
    scan.is_sole = &scan == &peers.front() && !scan.is_implicit &&
                   (takes_everything(scan) || std::ranges::count(peers, false, &Scan::is_implicit) == 1);
    if (scan.is_sole) scan.ring = ring_of(watches, period);
    for (std::size_t index = 0; index < watches.size(); ++index) {
      Watch& watch = watches[index];
      if (watch.period == period) scan.watches |= std::uint64_t{1} << index;
      if (watch.period > period && (index == 0 || watches[index - 1].period != watch.period))
        ++scan.slower_rates;
    }
  }
}

}  // namespace shardless::gateway
