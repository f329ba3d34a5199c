#include "persistence/recording/row_printer.hpp"

#include "base/hash_buckets.hpp"
#include "base/system/prefetch.hpp"
#include "cell/messages/message_buffer.hpp"

#include <shardless/core/error.hpp>

#include <fmt/ranges.h>

#include <set>

namespace shardless::persistence {
namespace {

/// As many as a spreadsheet has.
constexpr std::size_t max_table_columns = 16'384;
/// Rows are passed on while they are in the cache.
constexpr std::size_t printed_piece_size = 65'536;

std::string_view view_of(const CsvText& text) { return {text.data(), text.size()}; }

struct TableCellPrinter {
  CsvText& out;

  void leaf(const CsvField& field, ByteReader& in) {
    out.push_back(',');
    append_leaf(out, *field.shape, in);
  }
  void missing(const CsvField& field) {
    for (std::size_t column = 0; column < field.columns; ++column) out.push_back(',');
  }
  static void within(auto /*step*/, const auto& visit) { visit(); }
};

struct LongRowPrinter {
  CsvText& out;
  const CsvText& row_start;
  CsvText& path;

  void begin_row(const CsvField& field) {
    out.append(row_start);
    append_path(out, field, view_of(path));
    out.push_back(',');
  }
  void leaf(const CsvField& field, ByteReader& in) {
    begin_row(field);
    append_leaf(out, *field.shape, in);
    out.push_back('\n');
  }
  void missing(const CsvField& field) {
    begin_row(field);
    out.push_back('\n');
  }
  template <class Step>
  void within(Step step, const auto& visit) {
    const std::size_t length = path.size();
    if constexpr (std::integral<Step>) {
      fmt::format_to(fmt::appender{path}, FMT_COMPILE("[{}]"), step);
    } else {
      path.append(step);
    }
    visit();
    path.resize(length);
  }
};

[[noreturn]] void refuse_in_table(const Selection& selection, std::string_view reason) {
  throw InputError(fmt::format("cannot record {} in a table: {}", selection.path, reason));
}

void add_column_names(const Selection& selection, const CsvField& field, const std::string& path,
                      std::vector<std::string>& names) {
  if (field.parts.empty()) {
    if (names.size() == max_table_columns)
      refuse_in_table(selection, fmt::format("the limit is {} columns", max_table_columns));
    CsvText name;
    append_path(name, field, path);
    names.emplace_back(view_of(name));
  } else if (field.shape->kind == Shape::Kind::list) {
    refuse_in_table(selection,
                    fmt::format("{} is a list, which has no fixed number of columns; name the other "
                                "fields, or leave out --record-table",
                                path));
  } else if (field.shape->kind == Shape::Kind::array) {
    for (std::size_t index = 0; index < field.shape->size; ++index)
      add_column_names(selection, field.parts.front(), fmt::format("{}[{}]", path, index), names);
  } else {
    for (const CsvField& part : field.parts) {
      if (part.is_recorded) add_column_names(selection, part, path + part.step, names);
    }
  }
}

}  // namespace

RowPrinter::RowPrinter(std::span<const Selection> selections, bool is_table)
    : selections_(selections), is_table_(is_table) {
  for (const Selection& selection : selections) {
    if (selection.kind == Selection::Kind::component && selection.slot == slots_.size())
      slots_.push_back(fields_.size());
    fields_.push_back(CsvField::of(selection));
  }
  header_ = is_table ? table_header() : "tick,entity,field,value\n";
}

std::string RowPrinter::table_header() const {
  std::vector<std::string> names{"tick", "entity"};
  std::set<std::string> seen{names.begin(), names.end()};
  for (std::size_t index = 0; index < selections_.size(); ++index) {
    const Selection& selection = selections_[index];
    if (selection.kind == Selection::Kind::tally)
      refuse_in_table(selection,
                      "a tally has any number of keys; copy it to a global, or leave out --record-table");
    if (selection.kind == Selection::Kind::message)
      refuse_in_table(selection, "an entity sends any number of messages; leave out --record-table");
    const std::size_t first = names.size();
    add_column_names(selection, fields_[index], selection.name, names);
    for (const std::string& name : std::span{names}.subspan(first)) {
      if (!seen.insert(name).second)
        refuse_in_table(selection, fmt::format("it has a column {} already", name));
    }
  }
  return fmt::format("{}\n", fmt::join(names, ","));
}

void RowPrinter::index_entities(const TickSample& sample) {
  entities_.clear();
  columns_.clear();
  for (std::uint32_t index = 0; index < sample.tables.size(); ++index) {
    const TickSample::Table& table = sample.tables[index];
    for (std::uint32_t row = 0; row < table.ids.size(); ++row)
      entities_.push_back({table.ids[row], index, row});
    for (std::size_t slot = 0; slot < slots_.size(); ++slot) {
      ColumnIndex& column = columns_.emplace_back();
      if (!table.columns[slot]) continue;
      const CsvField& field = fields_[slots_[slot]];
      column = {true, *table.columns[slot], field.encoded_size.value_or(0)};
      for (ByteReader in{column.bytes}; !field.encoded_size && column.starts.size() < table.ids.size();)
        column.starts.push_back(take_value(*field.shape, in).data() - column.bytes.data());
    }
  }
  HashBuckets::sort(
      std::span{entities_}, [](const EntityRow& entity) { return entity.id.value; },
      [](const EntityRow& left, const EntityRow& right) { return left.id < right.id; });
}

void RowPrinter::index_messages(const TickSample::Values& messages) {
  std::vector<std::pair<MessageRef, std::span<const std::byte>>> sorted;
  ByteReader in{messages.bytes};
  for (const Envelope& envelope : messages.envelopes)
    sorted.emplace_back(MessageRef{&envelope, nullptr, nullptr},
                        take_value(selections_[messages.selection].shape, in));
  std::ranges::sort(sorted, in_canonical_order, [](const auto& message) { return message.first; });
  const Envelope* previous = nullptr;
  std::int64_t of_sender = 0;
  std::int64_t of_nobody = 0;
  for (const auto& [message, bytes] : sorted) {
    const Envelope& envelope = *message.envelope;
    if (previous != nullptr && !have_one_sender(*previous, envelope)) of_sender = 0;
    previous = &envelope;
    Value value{{}, messages.selection, bytes};
    if (envelope.sender_kind == Sender::Kind::entity) value.entity = {envelope.sender};
    if (envelope.sender_kind == Sender::Kind::user) value.user = UserId{envelope.sender};
    value.number = value.entity || value.user ? of_sender++ : of_nobody++;
    others_.push_back(value);
  }
}

void RowPrinter::index_others(const TickSample& sample) {
  others_.clear();
  for (const TickSample::Values& values : sample.others) {
    const Selection& selection = selections_[values.selection];
    if (selection.kind == Selection::Kind::global) others_.push_back({{}, values.selection, values.bytes});
    if (selection.kind == Selection::Kind::message) index_messages(values);
    ByteReader in{values.bytes};
    for (const std::int64_t key : values.keys)
      others_.push_back({{}, values.selection, take_value(selection.shape, in), key});
  }
  std::ranges::stable_sort(others_, {}, &Value::entity);
}

void RowPrinter::prefetch_after(const EntityRow& entity) const {
  // In the order of ids, the values lie all over the sample. Misses overlap only if they come close together.
  constexpr std::size_t batch = 32;
  const auto at = static_cast<std::size_t>(&entity - entities_.data());
  if (at % batch != 0) return;
  for (std::size_t later = at + batch; later < std::min(at + (2 * batch), entities_.size()); ++later) {
    for (std::size_t slot = 0; slot < slots_.size(); ++slot) {
      const ColumnIndex& column = column_of(entities_[later], slot);
      if (column.bytes.empty()) continue;
      const std::byte* value = column.value(entities_[later].row).data();
      prefetch_memory(value);
      if (column.value_size != 0) prefetch_memory(value + column.value_size - 1);
    }
  }
}

const RowPrinter::ColumnIndex* RowPrinter::find_column(const EntityRow& entity,
                                                       const Selection& selection) const {
  if (selection.kind != Selection::Kind::component) return nullptr;
  const ColumnIndex& column = column_of(entity, selection.slot);
  return column.is_present ? &column : nullptr;
}

void RowPrinter::pass_on(Write write, std::size_t least) {
  if (rows_.size() < least) return;
  write(view_of(rows_));
  rows_.clear();
}

void RowPrinter::print_table(std::string_view tick, Write write) {
  TableCellPrinter cells{rows_};
  const auto print_row = [&](EntityId id, const auto& reader_for) {
    rows_.append(tick);
    append_id(rows_, id);
    for (std::size_t index = 0; index < fields_.size(); ++index) {
      std::optional<ByteReader> in = reader_for(selections_[index]);
      in ? print_value(fields_[index], *in, cells) : cells.missing(fields_[index]);
    }
    rows_.push_back('\n');
    pass_on(write, printed_piece_size);
  };
  if (auto global = others_.begin(); global != others_.end()) {
    print_row({}, [&](const Selection& selection) {
      return selection.kind == Selection::Kind::global ? std::optional{ByteReader{(global++)->bytes}}
                                                       : std::nullopt;
    });
  }
  for (const EntityRow& entity : entities_) {
    prefetch_after(entity);
    print_row(entity.id, [&](const Selection& selection) {
      const ColumnIndex* column = find_column(entity, selection);
      return column != nullptr ? std::optional{ByteReader{column->value(entity.row)}} : std::nullopt;
    });
  }
}

void RowPrinter::print_long_form(std::string_view tick, Write write) {
  CsvText row_start;
  CsvText path;
  LongRowPrinter printer{rows_, row_start, path};
  std::optional<std::pair<EntityId, std::optional<UserId>>> owner;
  const auto print_rows = [&](const Value& value) {
    if (owner != std::pair{value.entity, value.user}) {
      owner = {value.entity, value.user};
      row_start.clear();
      row_start.append(tick);
      append_id(row_start, value.entity);
      if (value.user) fmt::format_to(fmt::appender{row_start}, "user {}", value.user->value);
      row_start.push_back(',');
    }
    path.clear();
    path.append(selections_[value.selection].name);
    ByteReader in{value.bytes};
    const auto visit = [&] { print_value(fields_[value.selection], in, printer); };
    value.number ? printer.within(*value.number, visit) : visit();
    pass_on(write, printed_piece_size);
  };
  auto other = others_.begin();
  for (const EntityRow& entity : entities_) {
    prefetch_after(entity);
    for (std::size_t index = 0; index < selections_.size(); ++index) {
      const ColumnIndex* column = find_column(entity, selections_[index]);
      if (column == nullptr) continue;
      while (other != others_.end() &&
             std::pair{other->entity, other->selection} < std::pair{entity.id, index})
        print_rows(*other++);
      print_rows({entity.id, index, column->value(entity.row)});
    }
  }
  std::for_each(other, others_.end(), print_rows);
}

void RowPrinter::print(const TickSample& sample, Write write) {
  index_entities(sample);
  index_others(sample);
  const std::string tick = fmt::format("{},", sample.tick);
  is_table_ ? print_table(tick, write) : print_long_form(tick, write);
  pass_on(write, 1);
}

}  // namespace shardless::persistence
