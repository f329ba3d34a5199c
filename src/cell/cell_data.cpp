#include "cell/cell_data.hpp"

#include "cell/faults/avatars.hpp"
#include "cell/hook_runner.hpp"
#include "cell/store_adapter.hpp"
#include "cell/systems/system_run.hpp"
#include "cell/view_index.hpp"

namespace shardless {

CellData::CellData(const Environment& shared, const CellPlace& where)
    : environment(shared),
      place(where),
      store(plan().components),
      runs(plan().schedule.run_count),
      mail(plan().channels.size()),
      system_seconds(plan().schedule.run_count) {
  if (!place.bounds) background_mail.resize(mail.size());
  if (plan().hooks.store) adapter = plan().hooks.store->make(*this);
  if (plan().hooks.any) hook_runner = std::make_unique<HookRunner>(*this);
  views.reserve(plan().space.views.size());
  for (const ViewPlan& view : plan().space.views) views.emplace_back(view, environment, place);
}

CellData::~CellData() = default;

SystemRun& CellData::run_of(const SystemPlan& system) {
  if (!runs[system.index]) runs[system.index] = std::make_unique<SystemRun>(*this, system);
  return *runs[system.index];
}

void CellData::insert(Rows& rows) {
  if (rows.empty()) return;
  if (plan().tracks(rows.components())) {
    for (const EntityId id : rows.ids()) address_changes.push_back({id, true});
  }
  const std::uint64_t version = store.tables_version();
  const Table& table = store.insert(rows);
  if (table.serial() <= version) return;
  tables.resize(store.index_limit());
  TableState& state = tables[table.index()];
  state.role = plan().role_of(table.components());
  // A layer compares with the copies to find what it has changed.
  ComponentSet copied =
      environment.settings.survives_faults || !plan().is_base() ? state.role.written : ComponentSet{};
  copied = copied | state.role.read_after_writing;
  copied.each([&](TypeIndex component) {
    state.start_copies.emplace_back(component, Column{*plan().components[component].type});
  });
}

void CellData::free_unused_tables() {
  // A few are kept for longer, so that a tag that comes and goes does not make its table anew each time.
  constexpr std::size_t most_kept = 32;
  constexpr std::uint32_t longest_kept = 64;
  std::size_t kept = 0;
  std::vector<std::uint32_t> unused;
  for (const Table* table : store.tables()) {
    TableState& state = tables[table->index()];
    if (table->size() != 0 || table->changed({}, indexed)) {
      state.ticks_unused = 0;
    } else if (++state.ticks_unused > longest_kept || ++kept > most_kept) {
      unused.push_back(table->index());
      state = {};
    }
  }
  if (unused.empty()) return;
  store.free_tables(unused);
  tables.resize(store.index_limit());
  for (const auto& run : runs) {
    if (run) run->forget_tables(unused);
  }
}

void CellData::report(Location entity, Failure failure) {
  failure.entity = store.table(entity.table).rows().ids()[entity.row];
  failure.user = user_of(*this, entity).value_or(UserId{});
  failures.push_back(std::move(failure));
}

const Column* CellData::start_column(const Table& table, TypeIndex component) const {
  for (const auto& [copied, copy] : tables[table.index()].start_copies) {
    if (copied == component) return &copy;
  }
  return table.rows().find(component);
}

const InSpace* CellData::start_spaces(const Table& table) const {
  const Column* column = start_column(table, in_space_component);
  return column != nullptr ? column->as<InSpace>().data() : nullptr;
}

const Position* CellData::start_positions(const Table& table) const {
  const Column* column = start_column(table, position_component);
  return column != nullptr ? column->as<Position>().data() : nullptr;
}

}  // namespace shardless
