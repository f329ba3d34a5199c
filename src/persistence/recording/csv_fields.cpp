#include "persistence/recording/csv_fields.hpp"

namespace shardless::persistence {
namespace {

bool has_csv_syntax(std::string_view name) { return name.find_first_of(",\"\r\n") != std::string_view::npos; }

void add_part(CsvField& record, CsvField part) {
  const auto is_gap = [](const CsvField& field) { return !field.is_recorded && field.encoded_size; };
  if (is_gap(part) && !record.parts.empty() && is_gap(record.parts.back())) {
    *record.parts.back().encoded_size += *part.encoded_size;
  } else {
    record.parts.push_back(std::move(part));
  }
}

CsvField csv_field(const Shape& shape, std::span<const std::string> chosen, bool needs_quotes) {
  CsvField field{.shape = &shape, .needs_quotes = needs_quotes};
  if (shape.parts.empty()) {
    if (shape.kind != Shape::Kind::string) field.encoded_size = shape.size;
    field.columns = 1;
  } else if (shape.kind == Shape::Kind::record) {
    field.encoded_size = 0;
    for (const Shape& member : shape.parts) {
      const bool is_recorded = chosen.empty() || chosen.front() == member.name;
      CsvField part = csv_field(member, chosen.subspan(chosen.empty() ? 0 : 1),
                                needs_quotes || has_csv_syntax(member.name));
      part.step = "." + member.name;
      part.is_recorded = is_recorded;
      if (is_recorded) field.columns += part.columns;
      if (!part.encoded_size) field.encoded_size.reset();
      if (field.encoded_size) *field.encoded_size += *part.encoded_size;
      add_part(field, std::move(part));
    }
  } else {
    const CsvField& item = field.parts.emplace_back(csv_field(shape.parts.front(), chosen, needs_quotes));
    const bool is_array = shape.kind == Shape::Kind::array;
    if (is_array && item.encoded_size) field.encoded_size = shape.size * *item.encoded_size;
    field.columns = (is_array ? shape.size : 1) * item.columns;
  }
  return field;
}

}  // namespace

CsvField CsvField::of(const Selection& selection) {
  return csv_field(selection.shape, selection.fields, has_csv_syntax(selection.name));
}

void append_as_text(CsvText& out, std::string_view text) {
  out.append(std::string_view{"\"'"});
  for (const char character : text) {
    if (character == '"') out.push_back('"');
    out.push_back(character);
  }
  out.push_back('"');
}

void append_path(CsvText& out, const CsvField& field, std::string_view path) {
  field.needs_quotes ? append_as_text(out, path) : out.append(path);
}

void append_id(CsvText& out, EntityId id) {
  if (!id) return;
  std::array<char, 17> text{'#'};
  for (std::size_t digit = 1; digit < text.size(); ++digit)
    text[digit] = "0123456789abcdef"[(id.value >> (64 - (4 * digit))) & 0xfU];
  out.append(text);
}

}  // namespace shardless::persistence
