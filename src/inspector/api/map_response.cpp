#include "inspector/api/responses.hpp"

#include "world/query/scan.hpp"

#include <absl/strings/escaping.h>
#include <fmt/format.h>

namespace shardless::inspector {
namespace {

using CellPlaces = std::map<CellKey, int>;

Scan read_scan(const World& world, const ApiRequest& request) {
  constexpr std::uint64_t max_bins = 1024;
  constexpr std::uint64_t max_listed = 50'000;
  const Parameters given{request,
                         {"left", "right", "bottom", "top", "plane", "near", "far", "layer", "component",
                          "columns", "rows", "limit", "ghosts", "space", "at"}};
  const std::string plane = given.text("plane").value_or("xy");
  if (plane != "xy" && plane != "xz" && plane != "yz")
    throw InputError(fmt::format("plane takes xy, xz or yz, not '{}'", plane));
  Scan scan{.across = plane[0] - 'x',
            .up = plane[1] - 'x',
            .layer = given.whole("layer", 0, plan_of(world).layers.size()).value_or(0),
            .columns = static_cast<std::uint32_t>(given.whole("columns", 1, max_bins).value_or(256)),
            .rows = static_cast<std::uint32_t>(given.whole("rows", 1, max_bins).value_or(256)),
            .limit = given.whole("limit", 0, max_listed).value_or(10'000),
            .with_ghosts = given.whole("ghosts", 0, 1) == 1U,
            .space = given.id("space")};
  if (const auto name = given.text("component")) scan.component = component_named(world, *name);

  const auto read_side = [&](int axis, const std::string& from, const std::string& to) {
    const double width =
        (scan.view.max[axis] = given.number(to)) - (scan.view.min[axis] = given.number(from));
    // Beyond these, the size of a bin would not be a finite number.
    if (!(width >= 1e-9 && width <= 1e15))
      throw InputError(fmt::format("{} must be above {}, by 1e-9 to 1e15", to, from));
  };
  read_side(scan.across, "left", "right");
  read_side(scan.up, "bottom", "top");
  const int depth = 3 - scan.across - scan.up;
  scan.view.min[depth] = given.number("near", -HUGE_VAL);
  scan.view.max[depth] = given.number("far", HUGE_VAL);
  if (scan.view.min[depth] > scan.view.max[depth]) throw InputError("near must not be above far");
  return scan;
}

int place_in(const CellPlaces& places, const std::optional<CellKey>& cell) {
  const auto found = cell ? places.find(*cell) : places.end();
  return found != places.end() ? found->second : -1;
}

JsonText handovers_json(std::span<const CellGauge> cells, const CellPlaces& places) {
  std::map<std::pair<int, int>, std::size_t> counts;
  for (const CellGauge& cell : cells) {
    for (const auto& [to, count] : cell.handed_over) {
      if (places.contains(to)) counts[{place_in(places, cell.key), places.at(to)}] += count;
    }
  }
  return json_array(counts, [](const auto& flow) {
    return JsonObject{}.add("from", flow.first.first).add("to", flow.first.second).add("count", flow.second);
  });
}

JsonObject density_json(const Bins& bins) {
  std::string bytes(bins.counts.size() * 2, '\0');
  for (std::size_t bin = 0; bin < bins.counts.size(); ++bin) {
    const std::uint32_t count = std::min<std::uint32_t>(bins.counts[bin], UINT16_MAX);
    bytes[2 * bin] = static_cast<char>(count & 0xffU);
    bytes[(2 * bin) + 1] = static_cast<char>(count >> 8U);
  }
  // Base64 needs no escapes, and looking for them would slow a map by a tenth.
  const JsonText counts{fmt::format("\"{}\"", absl::Base64Escape(bytes))};
  return JsonObject{}.add("columns", bins.columns).add("rows", bins.rows).add("counts", counts);
}

/// The lists that entities and ghosts share.
JsonObject dots_json(std::span<const MapPoints> groups, const Scan& scan, const CellPlaces& places,
                     std::size_t limit) {
  // Digits that no screen could show would double the size.
  const double width = std::min(scan.view.max[scan.across] - scan.view.min[scan.across],
                                scan.view.max[scan.up] - scan.view.min[scan.up]);
  const double scale = std::pow(10.0, std::max(0.0, std::ceil(5 - std::log10(width))));
  std::vector<double> across;
  std::vector<double> up;
  std::vector<int> cells;
  for (const MapPoints& dots : groups) {
    for (const DVec2 place : std::span{dots.places}.first(std::min(dots.places.size(), limit - up.size()))) {
      across.push_back(std::round(place.x * scale) / scale);
      up.push_back(std::round(place.y * scale) / scale);
    }
    cells.resize(up.size(), place_in(places, dots.cell));
  }
  return JsonObject{}.add("u", across).add("v", up).add("cell", cells);
}

}  // namespace

JsonObject cell_json(const CellGauge& cell) {
  return JsonObject{}
      .add("id", EntityId{content_hash(encode(cell.key))})
      .add("bounds", cell.info.bounds)
      .add("depth", cell.info.depth)
      .add("worker", cell.info.worker)
      .add("entities", cell.info.entities)
      .add("ghosts", cell.info.ghosts)
      .add("ms", cell.seconds * 1000)
      .add("age", cell.age);
}

std::string map_response(const World& world, const ApiRequest& request) {
  const Scan scan = read_scan(world, request);
  const ScanResult found = scan_world(world, scan);
  CellPlaces places;
  for (const CellGauge& cell : found.cells) places.emplace(cell.key.value(), static_cast<int>(places.size()));

  std::vector<std::vector<TypeIndex>> kinds;
  std::vector<std::size_t> kind_of_each;
  std::vector<EntityId> ids;
  for (const MapPoints& dots : found.entities) {
    const auto kind = static_cast<std::size_t>(std::ranges::find(kinds, dots.components) - kinds.begin());
    if (kind == kinds.size()) kinds.push_back(dots.components);
    ids.insert(ids.end(), dots.ids.begin(), dots.ids.end());
    kind_of_each.resize(ids.size(), kind);
  }
  const auto kind_json = [&](const std::vector<TypeIndex>& kind) {
    return json_array(kind,
                      [&](TypeIndex component) { return plan_of(world).components[component].type->name; });
  };

  JsonObject response;
  response.add("tick", world.tick())
      .add("count", found.count)
      .add("cells", json_array(found.cells, cell_json));
  response.add("handovers", handovers_json(found.cells, places)).add("kinds", json_array(kinds, kind_json));
  if (found.bins)
    return response.add("density", density_json(*found.bins))
        .add("entities", json_null())
        .add("ghosts", json_null())
        .json();
  response.add("density", json_null());
  response.add("entities",
               dots_json(found.entities, scan, places, ids.size()).add("id", ids).add("kind", kind_of_each));
  if (!scan.with_ghosts) return response.add("ghosts", json_null()).json();
  return response.add("ghosts", dots_json(found.ghosts, scan, places, scan.limit)).json();
}

}  // namespace shardless::inspector
