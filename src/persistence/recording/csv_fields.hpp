#pragma once

#include "base/fields/field_path.hpp"
#include "base/fields/number_printing.hpp"
#include "persistence/recording/selection.hpp"

namespace shardless::persistence {

/// A part of a selection's shape, with what printing it needs to know worked out once.
struct CsvField {
  /// The selection must outlive it.
  static CsvField of(const Selection& selection);

  const Shape* shape;
  /// What it adds to a path: `.x` for a field of a record.
  std::string step{};
  /// If not, it is only passed over, and may stand for several fields of fixed size.
  bool is_recorded = true;
  /// Whether its path has a character that CSV must quote.
  bool needs_quotes = false;
  /// None if values differ in it.
  std::optional<std::size_t> encoded_size{};
  /// How many it fills in a table.
  std::size_t columns = 0;
  std::vector<CsvField> parts{};
};

using CsvText = fmt::memory_buffer;

/// As a field that every spreadsheet shows as text: quoted, and after an apostrophe.
void append_as_text(CsvText& out, std::string_view text);
void append_path(CsvText& out, const CsvField& field, std::string_view path);
/// Bare digits would become a rounded number in a spreadsheet.
void append_id(CsvText& out, EntityId id);

/// Reads a value that has no parts.
inline void append_leaf(CsvText& out, const Shape& shape, ByteReader& in) {
  switch (shape.kind) {
    case Shape::Kind::string: {
      const auto bytes = in.raw(in.length());
      return append_as_text(out, {reinterpret_cast<const char*>(bytes.data()), bytes.size()});
    }
    case Shape::Kind::entity:
      return append_id(out, decode<EntityId>(in));
    case Shape::Kind::boolean:
      return out.push_back(in.number<bool>() ? '1' : '0');
    case Shape::Kind::record:
      return out.push_back('1');
    default:
      out.reserve(out.size() + max_printed_number);
      out.resize(print_number(shape, in, out.end()) - out.begin());
  }
}

/// Reads one value, and tells the printer of what is recorded of it: `leaf(field, in)` has to read a value
/// without parts, and `missing(field)` is an empty optional. `within(step or index, visit)` goes down to a
/// part.
void print_value(const CsvField& field, ByteReader& in, auto& printer) {
  if (field.parts.empty()) return printer.leaf(field, in);
  if (field.shape->kind == Shape::Kind::record) {
    for (const CsvField& part : field.parts) {
      if (part.is_recorded) {
        printer.within(std::string_view{part.step},
                       [&] { part.parts.empty() ? printer.leaf(part, in) : print_value(part, in, printer); });
      } else {
        part.encoded_size ? in.raw(*part.encoded_size) : take_value(*part.shape, in);
      }
    }
    return;
  }
  const std::size_t count = read_item_count(*field.shape, in);
  if (field.shape->kind == Shape::Kind::optional)
    return count != 0 ? print_value(field.parts.front(), in, printer) : printer.missing(field);
  for (std::size_t index = 0; index < count; ++index)
    printer.within(index, [&] { print_value(field.parts.front(), in, printer); });
}

}  // namespace shardless::persistence
