// Applies deferred changes: it decides once for each range of rows, and then moves them column by column.

#include "cell/hook_runner.hpp"
#include "cell/phases/commit.hpp"

namespace shardless {
namespace {

void append_range(std::vector<std::uint32_t>& rows, std::uint32_t first, std::uint32_t last) {
  for (std::uint32_t row = first; row < last; ++row) rows.push_back(row);
}

class ChangeApplier {
 public:
  explicit ChangeApplier(CellData& cell) : cell_(cell), moved_(cell.plan().components) {}

  /// The changes are all of one table's, by first row and then by order.
  void apply_to_table(std::span<const Change> changes) {
    Table& table = cell_.store.table(changes.front().entity.table);
    std::uint32_t row = 0;
    for (auto next = changes.begin(); next != changes.end() || !current_.empty();) {
      if (current_.empty()) row = next->entity.row;
      for (; next != changes.end() && next->entity.row == row; ++next)
        current_.insert(std::ranges::upper_bound(current_, next->order, {}, &Change::order), &*next);
      std::uint32_t last = next != changes.end() ? next->entity.row : table.size();
      for (const Change* change : current_) last = std::min(last, change->end_row());
      apply_to_rows(table, row, last);
      row = last;
      std::erase_if(current_, [&](const Change* change) { return change->end_row() == last; });
    }
    move_rows(table);
  }

  /// Only now, since rows that came earlier would be taken for those that the changes name.
  void insert_moved() {
    for (Rows& rows : moved_.groups()) cell_.insert(rows);
  }

 private:
  /// Each of the current changes covers all these rows.
  void apply_to_rows(Table& table, std::uint32_t first, std::uint32_t last) {
    ComponentSet components = table.components();
    for (const Change* change : current_) {
      if (change->kind == Change::Kind::despawn) {
        const auto ids = table.rows().ids().subspan(first, last - first);
        cell_.despawned.insert(cell_.despawned.end(), ids.begin(), ids.end());
        return append_range(leaving_, first, last);
      }
      if (change->kind == Change::Kind::add) components.add(change->component);
      if (change->kind == Change::Kind::remove) components.remove(change->component);
    }
    if (components == table.components()) return store_values(table, Store::contents(table), first, last);

    const std::size_t place = moved_.place_of(components);
    if (sources_.size() <= place) sources_.resize(place + 1);
    if (sources_[place].empty()) destinations_.push_back(place);
    append_range(sources_[place], first, last);
    append_range(leaving_, first, last);
    store_values(table, moved_.groups()[place], first, last);
  }

  /// A component that the table has gets its value there, and moves with the others.
  void store_values(Table& table, Rows& destination, std::uint32_t first, std::uint32_t last) const {
    ComponentSet decided;
    for (std::size_t left = current_.size(); left > 0; --left) {
      const Change& change = *current_[left - 1];
      const bool counts = change.kind == Change::Kind::add && !decided.has(change.component);
      decided.add(change.component);
      if (!counts) continue;
      void* values = change.value_for(first);
      if (table.components().has(change.component)) {
        if (values != nullptr) table.write(change.component, first, last).assign(first, values, last - first);
      } else if (Column& column = destination.column(change.component); values != nullptr) {
        column.append_moved(values, last - first);
      } else {
        column.resize(column.size() + (last - first));
      }
    }
  }

  void move_rows(Table& table) {
    if (cell_.tables[table.index()].role.tracked) {
      for (const std::uint32_t row : leaving_)
        cell_.address_changes.push_back({table.rows().ids()[row], false});
    }
    std::size_t moving = 0;
    for (const std::size_t place : destinations_) {
      moving += sources_[place].size();
      Rows& destination = moved_.groups()[place];
      if (sources_[place].size() == table.size()) {
        Rows all = cell_.store.take_rows(table, Store::Returning::yes);
        destination.absorb(all);
        leaving_.clear();
      } else {
        destination.append_moved(Store::contents(table), sources_[place]);
      }
      sources_[place].clear();
    }
    destinations_.clear();
    cell_.store.erase(table, leaving_,
                      moving == leaving_.size() ? Store::Returning::yes : Store::Returning::no);
    leaving_.clear();
  }

  CellData& cell_;
  /// The changes that cover the row at hand, in order.
  std::vector<const Change*> current_;
  RowGroups moved_;

  // Of the table at hand.
  std::vector<std::uint32_t> leaving_;
  /// For each group of `moved_`, the rows that go there.
  std::vector<std::vector<std::uint32_t>> sources_;
  /// The groups that get any.
  std::vector<std::size_t> destinations_;
};

void announce_despawns(CellData& cell, std::span<const Change> changes) {
  std::vector<EntityId> dying;
  for (const Change& change : changes) {
    if (change.kind == Change::Kind::despawn)
      std::ranges::copy(change.ids(cell.store), std::back_inserter(dying));
  }
  cell.hook_runner->announce_leaving(dying, Leaving::despawned);
}

}  // namespace

void apply_changes(CellData& cell, std::span<Change> changes) {
  const auto order = [](const Change& change) { return std::pair{change.entity, change.order}; };
  if (!std::ranges::is_sorted(changes, {}, order)) std::ranges::sort(changes, {}, order);

  if (cell.hook_runner) announce_despawns(cell, changes);

  ChangeApplier applier{cell};
  for (auto first = changes.begin(); first != changes.end();) {
    const auto last = std::partition_point(
        first, changes.end(), [&](const Change& next) { return next.entity.table == first->entity.table; });
    applier.apply_to_table({std::exchange(first, last), last});
  }
  applier.insert_moved();
}

}  // namespace shardless
