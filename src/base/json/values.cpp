#include "base/json/values.hpp"

#include "base/fields/number_printing.hpp"
#include "base/fields/shape_encoding.hpp"

#include <absl/strings/escaping.h>
#include <fmt/format.h>

#include <cmath>

namespace shardless {
namespace {

template <class Number>
void write_floating(JsonWriter& out, Number value) {
  if (!std::isfinite(value)) {
    out.string(std::isnan(value) ? "nan" : fmt::to_string(value));
    return;
  }
  // Many readers take -0 for a whole number, and drop the sign. Unlike RapidJSON, fmt gives a float only the
  // digits that it needs.
  std::array<char, max_printed_number> text{};
  const std::string_view digits{text.data(), fmt::format_to(text.data(), FMT_COMPILE("{}"), value)};
  out.raw(digits == "-0" ? "-0.0" : digits);
}

void write_integer(JsonWriter& out, const Shape& shape, ByteReader& in) {
  // Many readers hold every number in a double.
  constexpr std::uint64_t largest_exact = (std::uint64_t{1} << 53U) - 1;
  std::uint64_t magnitude = 0;
  std::memcpy(&magnitude, in.raw(shape.size).data(), shape.size);
  if (magnitude < shape.parts.size()) {
    out.string(shape.parts[magnitude].name);
    return;
  }
  const std::uint64_t sign_bit = std::uint64_t{1} << ((8 * shape.size) - 1);
  const bool is_negative = shape.kind == Shape::Kind::signed_integer && magnitude >= sign_bit;
  if (is_negative) magnitude = (2 * sign_bit) - magnitude;
  const std::string text = (is_negative ? "-" : "") + fmt::to_string(magnitude);
  magnitude > largest_exact ? out.string(text) : out.raw(text);
}

void write_string(JsonWriter& out, const std::string& text) {
  if (is_utf8(text)) {
    out.string(text);
  } else {
    out.begin_object().key("hex").string(absl::BytesToHexString(text)).end_object();
  }
}

void write_next(JsonWriter& out, const Shape& shape, ByteReader& in, Defaults defaults);

void write_items(JsonWriter& out, const Shape& item, std::size_t count, ByteReader& in, Defaults defaults) {
  out.begin_array();
  for (std::size_t index = 0; index < count; ++index) write_next(out, item, in, defaults);
  out.end_array();
}

void write_fields(JsonWriter& out, const Shape& record, ByteReader& in, Defaults defaults) {
  out.begin_object();
  for (const Shape& field : record.parts) {
    if (ByteReader ahead = in; defaults == Defaults::left_out && !field.initial.empty() &&
                               std::ranges::equal(take_value(field, ahead), field.initial)) {
      in = ahead;
      continue;
    }
    write_next(out.key(field.name), field, in, defaults);
  }
  out.end_object();
}

void write_next(JsonWriter& out, const Shape& shape, ByteReader& in, Defaults defaults) {
  switch (shape.kind) {
    case Shape::Kind::boolean:
      out.boolean(in.number<bool>());
      break;
    case Shape::Kind::signed_integer:
    case Shape::Kind::unsigned_integer:
      return write_integer(out, shape, in);
    case Shape::Kind::floating:
      return shape.size == 4 ? write_floating(out, in.number<float>())
                             : write_floating(out, in.number<double>());
    case Shape::Kind::entity:
      out.string(to_string(decode<EntityId>(in)));
      break;
    case Shape::Kind::string:
      return write_string(out, decode<std::string>(in));
    case Shape::Kind::array:
      return write_items(out, shape.parts.front(), shape.size, in, defaults);
    case Shape::Kind::list:
      return write_items(out, shape.parts.front(), in.length(), in, defaults);
    case Shape::Kind::optional:
      if (!in.number<bool>()) {
        out.null();
      } else if (shape.parts.front().kind == Shape::Kind::optional) {
        write_items(out, shape.parts.front(), 1, in, defaults);
      } else {
        write_next(out, shape.parts.front(), in, defaults);
      }
      break;
    case Shape::Kind::record:
      return write_fields(out, shape, in, defaults);
  }
}

}  // namespace

void write_value(JsonWriter& out, const Shape& shape, std::span<const std::byte> bytes, Defaults defaults) {
  ByteReader in{bytes};
  write_next(out, shape, in, defaults);
}

void write_shape(JsonWriter& out, const Shape& shape) {
  switch (shape.kind) {
    case Shape::Kind::array:
      write_shape(out.begin_object().key("array"), shape.parts.front());
      out.key("size").raw(fmt::to_string(shape.size)).end_object();
      break;
    case Shape::Kind::list:
    case Shape::Kind::optional:
      write_shape(out.begin_object().key(shape.kind == Shape::Kind::list ? "list" : "optional"),
                  shape.parts.front());
      out.end_object();
      break;
    case Shape::Kind::record:
      out.begin_object().key("struct").begin_object();
      for (const Shape& field : shape.parts) write_shape(out.key(field.name), field);
      out.end_object().end_object();
      break;
    default:
      out.string(shape_text(shape));
  }
}

std::string json_of(const Shape& shape, std::span<const std::byte> bytes, Defaults defaults) {
  JsonWriter out;
  write_value(out, shape, bytes, defaults);
  return out.take();
}

std::string shape_json(const Shape& shape) {
  JsonWriter out;
  write_shape(out, shape);
  return out.take();
}

}  // namespace shardless
