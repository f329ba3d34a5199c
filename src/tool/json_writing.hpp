#pragma once

#include "base/json/values.hpp"
#include "tool/contents.hpp"

namespace shardless::tool {

inline constexpr std::string_view json_format = "shardless world";
inline constexpr std::uint32_t json_version = 2;

inline constexpr JsonWriter::Layout line_per_member = JsonWriter::Layout::lines;

/// Writes the member `name`, an object with a line for each entry of the map.
void write_map(JsonWriter& out, std::string_view name, const auto& map) {
  out.key(name).begin_object(line_per_member);
  for (const auto& [key, value] : map) write_value(out.key(key), value);
  out.end_object();
}

/// Writes the member `types`, with the game's types among these.
void write_types(JsonWriter& out, const std::set<const ContentType*>& types);

}  // namespace shardless::tool
