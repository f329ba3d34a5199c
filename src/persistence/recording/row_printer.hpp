#pragma once

#include "persistence/recording/csv_fields.hpp"
#include "persistence/recording/tick_sample.hpp"

#include <shardless/detail/base/function_ref.hpp>

namespace shardless::persistence {

/// Turns samples into rows of CSV, in an order that is the same on every layout.
class RowPrinter {
 public:
  using Write = FunctionRef<void(std::string_view rows)>;

  /// The selections must outlive it. Throws `InputError` for what a table cannot hold.
  RowPrinter(std::span<const Selection> selections, bool is_table);

  /// With its line end.
  const std::string& header() const { return header_; }
  void print(const TickSample& sample, Write write);

 private:
  struct EntityRow {
    EntityId id;
    std::uint32_t table;
    std::uint32_t row;
  };
  /// Finds the values in one column of a sample.
  struct ColumnIndex {
    std::span<const std::byte> value(std::uint32_t row) const {
      return bytes.subspan(starts.empty() ? row * value_size : starts[row]);
    }

    bool is_present = false;
    std::span<const std::byte> bytes{};
    std::size_t value_size = 0;
    /// Only if values differ in size.
    std::vector<std::size_t> starts{};
  };
  struct Value {
    /// Of a message, the sender if that is an entity.
    EntityId entity;
    std::size_t selection;
    std::span<const std::byte> bytes;
    /// A tally's key, or a message's place among those of its sender.
    std::optional<std::int64_t> number{};
    std::optional<UserId> user{};
  };

  std::string table_header() const;
  void index_entities(const TickSample& sample);
  void index_others(const TickSample& sample);
  void index_messages(const TickSample::Values& messages);
  const ColumnIndex& column_of(const EntityRow& entity, std::size_t slot) const {
    return columns_[(entity.table * slots_.size()) + slot];
  }
  /// Null unless the selection is a component that the entity has.
  const ColumnIndex* find_column(const EntityRow& entity, const Selection& selection) const;
  void prefetch_after(const EntityRow& entity) const;
  void print_table(std::string_view tick, Write write);
  void print_long_form(std::string_view tick, Write write);
  /// Writes the rows if they have at least so many bytes.
  void pass_on(Write write, std::size_t least);

  std::span<const Selection> selections_;
  bool is_table_;
  /// By selection.
  std::vector<CsvField> fields_;
  /// For each recorded component, a selection of it.
  std::vector<std::size_t> slots_;
  std::string header_;

  /// In order of id.
  std::vector<EntityRow> entities_;
  /// By table, and then by slot.
  std::vector<ColumnIndex> columns_;
  /// Globals, totals and messages.
  std::vector<Value> others_;
  CsvText rows_;
};

}  // namespace shardless::persistence
