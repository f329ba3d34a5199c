#include "sim/cell_data.hpp"

#include "sim/system_run.hpp"
#include "sim/view_index.hpp"

namespace shardless {

CellData::CellData(const Environment& shared)
    : environment(shared), store(shared.plan.components), runs(shared.plan.systems.size()) {
  views.reserve(plan().views.size());
  for (const ViewPlan& view : plan().views) views.emplace_back(view);
}

CellData::~CellData() = default;

void CellData::insert(Rows& rows) {
  store.insert(rows);
  if (tables.size() == store.tables().size()) return;
  TableState& state = tables.emplace_back(TableState{plan().role_of(store.tables().back()->components())});
  ComponentSet copied = environment.settings.survives_faults ? state.role.written : ComponentSet{};
  if (state.role.searches_after_moving) copied.add(position_component);
  copied.each([&](TypeIndex component) {
    state.start_copies.emplace_back(component, Column{*plan().components[component].type});
  });
}

const Position* CellData::start_positions(const Table& table) const {
  if (!table.components().has(position_component)) return nullptr;
  const auto& copies = tables[table.index()].start_copies;
  const bool copied = !copies.empty() && copies.front().first == position_component;
  return copied ? copies.front().second.as<Position>().data() : positions_of(table.rows()).data();
}

}  // namespace shardless
