#include "base/json/reading.hpp"

#include "base/fields/shape_encoding.hpp"
#include "base/fields/shape_rules.hpp"
#include "base/json/text.hpp"
#include "base/text/number_text.hpp"

#include <shardless/core/error.hpp>

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>

namespace shardless {
namespace {

std::vector<std::string_view> names_in(const Shape& shape) {
  std::vector<std::string_view> names;
  names.reserve(shape.parts.size());
  for (const Shape& part : shape.parts) names.push_back(part.name);
  return names;
}

/// Some programs write 5 as 5.0.
template <class Number>
std::optional<Number> whole_number(std::string_view text) {
  if (text.ends_with(".0")) text.remove_suffix(2);
  return parse_number<Number>(text);
}

std::uint64_t integer_bits(const Json& json, const Shape& shape) {
  if (!shape.parts.empty()) {
    const auto named = std::ranges::find(shape.parts, json.text(), &Shape::name);
    if (named == shape.parts.end()) json.expected(fmt::format("one of {}", fmt::join(names_in(shape), ", ")));
    return static_cast<std::uint64_t>(named - shape.parts.begin());
  }
  const std::uint64_t all_bits = UINT64_MAX >> (64 - (8 * shape.size));
  if (shape.kind == Shape::Kind::unsigned_integer) return number_between(json, 0, all_bits);
  const auto most = static_cast<std::int64_t>(all_bits >> 1U);
  const auto value = whole_number<std::int64_t>(json.text());
  if (!value || *value > most || *value < -most - 1)
    json.expected(fmt::format("a whole number from {} to {}", -most - 1, most));
  return static_cast<std::uint64_t>(*value);
}

template <class Number>
Number floating_value(const Json& json) {
  const auto value = parse_number<Number>(json.text());
  if (!value)
    json.expected(fmt::format(R"(a number that fits float{}, "nan", "inf" or "-inf")", 8 * sizeof(Number)));
  return *value;
}

EntityId id_value(const Json& json) {
  const auto value = parse_number<std::uint64_t>(json.text(), 16);
  if (!value || !json.is(Json::Kind::string)) json.expected("a string of up to 16 hexadecimal digits");
  return {*value};
}

std::string string_value(const Json& json) {
  if (!json.is(Json::Kind::object)) return json.string();
  json.allow_only({"hex"});
  const Json hex = json["hex"];
  std::string bytes;
  for (std::string_view rest = hex.string(); !rest.empty(); rest.remove_prefix(2)) {
    const auto byte = parse_number<std::uint8_t>(rest.substr(0, 2), 16);
    if (!byte || rest.size() < 2) hex.expected("pairs of hexadecimal digits");
    bytes += static_cast<char>(*byte);
  }
  return bytes;
}

void read_items(const Json& json, const Shape& item, std::optional<std::size_t> size, ByteWriter& out) {
  const std::vector<Json> items = json.items();
  if (size && items.size() != *size) json.expected(fmt::format("an array of {}", *size));
  if (!size) out.count(items.size());
  for (const Json& one : items) read_value(one, item, out);
}

void read_record(const Json& json, const Shape& record, ByteWriter& out) {
  json.allow_only(names_in(record));
  for (const Shape& field : record.parts) {
    if (field.initial.empty() || json.find(field.name)) {
      read_value(json[field.name], field, out);
    } else {
      out.raw(field.initial.data(), field.initial.size());
    }
  }
}

Shape simple_type(const Json& json) {
  static const std::array shapes{
      shape_of<bool>(),          shape_of<std::int8_t>(),   shape_of<std::int16_t>(),
      shape_of<std::int32_t>(),  shape_of<std::int64_t>(),  shape_of<std::uint8_t>(),
      shape_of<std::uint16_t>(), shape_of<std::uint32_t>(), shape_of<std::uint64_t>(),
      shape_of<float>(),         shape_of<double>(),        shape_of<EntityId>(),
      shape_of<std::string>()};
  for (const Shape& shape : shapes) {
    if (shape_text(shape) == json.text()) return shape;
  }
  json.expected(R"(a type such as "int32", "float64", "bool", "entity", "string" or {"list": ...})");
}

Shape nested_type(const Json& json, int depth) {
  if (depth > 2 * max_shape_depth)
    json.refuse(fmt::format("the type nests deeper than the limit of {}", 2 * max_shape_depth));
  if (!json.is(Json::Kind::object)) return simple_type(json);
  if (const auto item = json.find("array")) {
    json.allow_only({"array", "size"});
    Shape array{.kind = Shape::Kind::array,
                .size = read_as<std::uint32_t>(json["size"]),
                .parts = {nested_type(*item, depth + 1)}};
    if (array.size > 1 && takes_no_bytes(array.parts.front())) item->refuse("it holds nothing");
    return array;
  }
  if (const auto item = json.find("list")) {
    json.allow_only({"list"});
    Shape list{.kind = Shape::Kind::list, .parts = {nested_type(*item, depth + 1)}};
    if (takes_no_bytes(list.parts.front())) item->refuse("it holds nothing");
    return list;
  }
  if (const auto item = json.find("optional")) {
    json.allow_only({"optional"});
    return {.kind = Shape::Kind::optional, .parts = {nested_type(*item, depth + 1)}};
  }
  json.allow_only({"struct", "array", "list", "optional"});
  Shape record;
  for (const Json& field : json["struct"].members())
    record.parts.push_back(detail::named(field.key(), nested_type(field, depth + 1)));
  return record;
}

}  // namespace

void read_value(const Json& json, const Shape& shape, ByteWriter& out) {
  switch (shape.kind) {
    case Shape::Kind::boolean:
      return out.number(json.boolean());
    case Shape::Kind::signed_integer:
    case Shape::Kind::unsigned_integer: {
      const std::uint64_t bits = integer_bits(json, shape);
      return out.raw(&bits, shape.size);
    }
    case Shape::Kind::floating:
      return shape.size == 4 ? out.number(floating_value<float>(json))
                             : out.number(floating_value<double>(json));
    case Shape::Kind::entity:
      return encode(out, id_value(json));
    case Shape::Kind::string:
      return encode(out, string_value(json));
    case Shape::Kind::array:
      return read_items(json, shape.parts.front(), shape.size, out);
    case Shape::Kind::list:
      return read_items(json, shape.parts.front(), std::nullopt, out);
    case Shape::Kind::optional:
      out.number(!json.is(Json::Kind::null));
      if (json.is(Json::Kind::null)) return;
      if (shape.parts.front().kind == Shape::Kind::optional)
        return read_items(json, shape.parts.front(), 1, out);
      return read_value(json, shape.parts.front(), out);
    case Shape::Kind::record:
      return read_record(json, shape, out);
  }
}

Bytes read_value(const Json& json, const Shape& shape) {
  ByteWriter out;
  read_value(json, shape, out);
  return out.take();
}

std::uint64_t number_between(const Json& json, std::uint64_t least, std::uint64_t most) {
  const auto value = whole_number<std::uint64_t>(json.text());
  if (!value || *value < least || *value > most)
    json.expected(fmt::format("a whole number from {} to {}", least, most));
  return *value;
}

Shape read_type(const Json& json) { return nested_type(json, 0); }

}  // namespace shardless
