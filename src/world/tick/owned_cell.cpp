#include "world/tick/owned_cell.hpp"

namespace shardless {
namespace {

CellPlace place_of(const Layout& layout, const CellAddress& address) {
  const auto worker = static_cast<int>(address.worker);
  if (!address.cell) return {.worker = worker, .id = id_from_key(content_hash("placeless", address.worker))};
  return {.bounds = layout.partition().bounds(*address.cell),
          .depth = address.cell->depth,
          .worker = worker,
          .id = id_from_key(content_hash(encode(*address.cell)))};
}

}  // namespace

OwnedCell::OwnedCell(const Environment& environment, const Layout& layout, const CellAddress& at,
                     std::uint64_t cell_serial)
    : address(at),
      serial(cell_serial),
      data(environment, place_of(layout, at)),
      ghost_sender(data, layout, key(), at.worker) {}

}  // namespace shardless
