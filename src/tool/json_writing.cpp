#include "tool/json_writing.hpp"

namespace shardless::tool {

void write_types(JsonWriter& out, const std::set<const ContentType*>& types) {
  out.key("types").begin_object(line_per_member);
  for (const Role role : game_roles) {
    std::map<std::string_view, const Shape*> by_name;
    for (const ContentType* type : types) {
      if (type->role == role) by_name.emplace(type->name, &type->shape);
    }
    out.key(heading_for(role)).begin_object(line_per_member);
    for (const auto& [name, shape] : by_name) write_shape(out.key(name), *shape);
    out.end_object();
  }
  out.end_object();
}

}  // namespace shardless::tool
