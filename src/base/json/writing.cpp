#include "base/json/writing.hpp"

#include "base/fields/shape_encoding.hpp"

#include <absl/strings/escaping.h>
#include <fmt/format.h>

#include <cmath>

namespace shardless {
namespace {

template <class Number>
std::string floating_json(Number value) {
  if (std::isnan(value)) return R"("nan")";
  if (std::isinf(value)) return value < 0 ? R"("-inf")" : R"("inf")";
  // Many readers take -0 for a whole number, and drop the sign.
  return value == 0 && std::signbit(value) ? "-0.0" : fmt::to_string(value);
}

std::string integer_json(const Shape& shape, ByteReader& in) {
  // Many readers hold every number in a double.
  constexpr std::uint64_t largest_exact = (std::uint64_t{1} << 53U) - 1;
  std::uint64_t size = 0;
  std::memcpy(&size, in.raw(shape.size).data(), shape.size);
  if (size < shape.parts.size()) return json_string(shape.parts[size].name);
  const std::uint64_t sign_bit = std::uint64_t{1} << ((8 * shape.size) - 1);
  const bool is_negative = shape.kind == Shape::Kind::signed_integer && size >= sign_bit;
  if (is_negative) size = (2 * sign_bit) - size;
  const std::string text = (is_negative ? "-" : "") + fmt::to_string(size);
  return size > largest_exact ? '"' + text + '"' : text;
}

void append_json(std::string& out, const Shape& shape, ByteReader& in, Defaults defaults);

void append_items(std::string& out, const Shape& item, std::size_t count, ByteReader& in, Defaults defaults) {
  out += '[';
  for (std::size_t index = 0; index < count; ++index) {
    if (index != 0) out += ", ";
    append_json(out, item, in, defaults);
  }
  out += ']';
}

void append_fields(std::string& out, const Shape& record, ByteReader& in, Defaults defaults) {
  out += '{';
  std::string_view separator;
  for (const Shape& field : record.parts) {
    if (ByteReader ahead = in; defaults == Defaults::left_out && !field.initial.empty() &&
                               std::ranges::equal(take_value(field, ahead), field.initial)) {
      in = ahead;
      continue;
    }
    out.append(std::exchange(separator, ", ")).append(json_string(field.name)).append(": ");
    append_json(out, field, in, defaults);
  }
  out += '}';
}

void append_json(std::string& out, const Shape& shape, ByteReader& in, Defaults defaults) {
  switch (shape.kind) {
    case Shape::Kind::boolean:
      out += in.number<bool>() ? "true" : "false";
      break;
    case Shape::Kind::signed_integer:
    case Shape::Kind::unsigned_integer:
      out += integer_json(shape, in);
      break;
    case Shape::Kind::floating:
      out += shape.size == 4 ? floating_json(in.number<float>()) : floating_json(in.number<double>());
      break;
    case Shape::Kind::entity:
      out += '"' + to_string(decode<EntityId>(in)) + '"';
      break;
    case Shape::Kind::string: {
      const auto text = decode<std::string>(in);
      out += is_utf8(text) ? json_string(text) : R"({"hex": ")" + absl::BytesToHexString(text) + "\"}";
      break;
    }
    case Shape::Kind::array:
      return append_items(out, shape.parts.front(), shape.size, in, defaults);
    case Shape::Kind::list:
      return append_items(out, shape.parts.front(), in.length(), in, defaults);
    case Shape::Kind::optional:
      if (!in.number<bool>()) {
        out += "null";
      } else if (shape.parts.front().kind == Shape::Kind::optional) {
        append_items(out, shape.parts.front(), 1, in, defaults);
      } else {
        append_json(out, shape.parts.front(), in, defaults);
      }
      break;
    case Shape::Kind::record:
      return append_fields(out, shape, in, defaults);
  }
}

}  // namespace

std::string shape_json(const Shape& shape) {
  switch (shape.kind) {
    case Shape::Kind::array:
      return fmt::format(R"({{"array": {}, "size": {}}})", shape_json(shape.parts.front()), shape.size);
    case Shape::Kind::list:
      return fmt::format(R"({{"list": {}}})", shape_json(shape.parts.front()));
    case Shape::Kind::optional:
      return fmt::format(R"({{"optional": {}}})", shape_json(shape.parts.front()));
    case Shape::Kind::record:
      break;
    default:
      return json_string(shape_text(shape));
  }
  std::string fields;
  for (const Shape& field : shape.parts)
    fields += (fields.empty() ? "" : ", ") + json_string(field.name) + ": " + shape_json(field);
  return R"({"struct": {)" + fields + "}}";
}

std::string json_of(const Shape& shape, std::span<const std::byte> bytes, Defaults defaults) {
  std::string json;
  ByteReader in{bytes};
  append_json(json, shape, in, defaults);
  return json;
}

}  // namespace shardless
