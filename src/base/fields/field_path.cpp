#include "base/fields/field_path.hpp"

#include "base/text/number_text.hpp"

#include <shardless/core/error.hpp>

#include <fmt/format.h>

namespace shardless {
namespace {

using ShapeKind = Shape::Kind;

void skip_value(const Shape& shape, ByteReader& in) {
  switch (shape.kind) {
    case ShapeKind::string:
      in.raw(in.length());
      break;
    case ShapeKind::array:
    case ShapeKind::list:
    case ShapeKind::optional:
      for (std::size_t left = read_item_count(shape, in); left > 0; --left)
        skip_value(shape.parts.front(), in);
      break;
    case ShapeKind::record:
      for (const Shape& part : shape.parts) skip_value(part, in);
      break;
    default:
      in.raw(shape.size);
  }
}

/// These two take a step off the front of the text, if it starts with one.
std::optional<std::size_t> take_name(const Shape& record, std::string_view& text) {
  for (std::size_t index = 0; index < record.parts.size(); ++index) {
    const std::string& name = record.parts[index].name;
    if (!text.starts_with(name)) continue;
    const std::string_view rest = text.substr(name.size());
    if (!rest.empty() && rest.find_first_of(".[?") != 0) continue;
    text = rest;
    return index;
  }
  return std::nullopt;
}

std::optional<std::size_t> take_index(const Shape& items, std::string_view& text) {
  const std::size_t end = text.find(']');
  if (!text.starts_with('[') || end == std::string_view::npos) return std::nullopt;
  const auto index = parse_number<std::size_t>(text.substr(1, end - 1));
  if (!index || (items.kind == ShapeKind::array && *index >= items.size)) return std::nullopt;
  text.remove_prefix(end + 1);
  return index;
}

}  // namespace

std::size_t read_item_count(const Shape& items, ByteReader& in) {
  if (items.kind == ShapeKind::optional) return in.number<bool>() ? 1 : 0;
  return items.kind == ShapeKind::list ? in.length() : items.size;
}

std::span<const std::byte> take_value(const Shape& shape, ByteReader& in) {
  ByteReader start = in;
  skip_value(shape, in);
  return start.raw(start.remaining() - in.remaining());
}

FieldPath::FieldPath(const Shape& whole, std::string_view text)
    : text_(text), whole_(&whole), field_(&whole) {
  for (std::string_view rest = text; !rest.empty();) {
    std::optional<std::size_t> step;
    if (field_->kind == ShapeKind::optional) {
      if (rest.starts_with('?')) rest.remove_prefix(1);
      step = 0;
    } else if (field_->kind == ShapeKind::array || field_->kind == ShapeKind::list) {
      step = take_index(*field_, rest);
    } else if (field_->kind == ShapeKind::record) {
      if (rest.starts_with('.') && !steps_.empty()) rest.remove_prefix(1);
      step = take_name(*field_, rest);
    }
    if (!step) throw InputError(fmt::format("there is no field {:?}", text));
    steps_.push_back(*step);
    field_ = &field_->parts[field_->kind == ShapeKind::record ? *step : 0];
  }
}

std::optional<std::span<const std::byte>> FieldPath::find(std::span<const std::byte> value) const {
  ByteReader in{value};
  const Shape* shape = whole_;
  for (const std::size_t step : steps_) {
    const bool is_record = shape->kind == ShapeKind::record;
    if (!is_record && step >= read_item_count(*shape, in)) return std::nullopt;
    for (std::size_t before = 0; before < step; ++before)
      skip_value(shape->parts[is_record ? before : 0], in);
    shape = &shape->parts[is_record ? step : 0];
  }
  return take_value(*shape, in);
}

std::optional<Bytes> FieldPath::replaced(std::span<const std::byte> value,
                                         std::span<const std::byte> field) const {
  const auto former = find(value);
  if (!former) return std::nullopt;
  const auto before = static_cast<std::size_t>(former->data() - value.data());
  const auto rest = value.subspan(before + former->size());
  ByteWriter out;
  out.raw(value.data(), before);
  out.raw(field.data(), field.size());
  out.raw(rest.data(), rest.size());
  return out.take();
}

}  // namespace shardless
