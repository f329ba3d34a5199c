#include "base/fields/number_printing.hpp"

#include <shardless/core/error.hpp>
#include <shardless/core/shape.hpp>
#include <shardless/detail/base/codec.hpp>

#include <fmt/format.h>

#include <algorithm>

namespace shardless {
namespace {

void list_fields(const Shape& shape, ByteReader& reader, const std::string& path,
                 std::vector<FieldText>& fields) {
  const auto list_items = [&](std::size_t count) {
    for (std::size_t item = 0; item < count; ++item) {
      list_fields(shape.parts.front(), reader, fmt::format("{}[{}]", path, item), fields);
    }
  };
  switch (shape.kind) {
    case Shape::Kind::boolean:
      fields.push_back({path, reader.number<bool>() ? "true" : "false"});
      break;
    case Shape::Kind::signed_integer:
    case Shape::Kind::unsigned_integer:
    case Shape::Kind::floating: {
      std::array<char, max_printed_number> text{};
      fields.push_back({path, {text.data(), print_number(shape, reader, text.data())}});
      break;
    }
    case Shape::Kind::entity:
      fields.push_back({path, to_string(decode<EntityId>(reader))});
      break;
    case Shape::Kind::string:
      fields.push_back({path, fmt::format("{:?}", decode<std::string>(reader))});
      break;
    case Shape::Kind::array:
      list_items(shape.size);
      break;
    case Shape::Kind::list: {
      const std::size_t count = reader.length();
      fields.push_back({path + ".size", fmt::to_string(count)});
      list_items(count);
      break;
    }
    case Shape::Kind::optional:
      if (reader.number<bool>()) {
        list_fields(shape.parts.front(), reader, path, fields);
      } else {
        fields.push_back({path, "none"});
      }
      break;
    case Shape::Kind::record:
      if (shape.parts.empty()) fields.push_back({path, ""});
      for (const Shape& part : shape.parts) {
        list_fields(part, reader, path.empty() ? part.name : path + "." + part.name, fields);
      }
      break;
  }
}

}  // namespace

std::vector<FieldText> read_fields(const Shape& shape, ByteReader& reader, const std::string& path) {
  std::vector<FieldText> fields;
  list_fields(shape, reader, path, fields);
  return fields;
}

bool Shape::same_as(const Shape& other) const {
  return kind == other.kind && size == other.size && parts == other.parts;
}

Shape detail::named(std::string_view name, Shape shape) {
  shape.name = name;
  return shape;
}

void detail::check_shape_depth(int depth, std::string_view type) {
  if (depth > max_shape_depth) {
    throw UsageError(fmt::format("{} contains itself or nests more than {} deep", type, max_shape_depth));
  }
}

void detail::check_described_fields(const Shape& record, std::span<const std::ptrdiff_t> offsets,
                                    std::size_t members, std::string_view type) {
  if (record.parts.size() < members) {
    throw UsageError(fmt::format(
        "{}::describe names {} of its {} members; the others would be lost when an entity changes worker",
        type, record.parts.size(), members));
  }
  for (const Shape& part : record.parts) {
    if (std::ranges::count(record.parts, part.name, &Shape::name) > 1) {
      throw UsageError(fmt::format("{}::describe uses the name '{}' twice", type, part.name));
    }
  }
  for (std::size_t field = 0; field < offsets.size(); ++field) {
    const auto first = static_cast<std::size_t>(std::ranges::find(offsets, offsets[field]) - offsets.begin());
    if (first == field) continue;
    throw UsageError(fmt::format("in {}::describe, '{}' and '{}' are the same member", type,
                                 record.parts[first].name, record.parts[field].name));
  }
}

}  // namespace shardless
