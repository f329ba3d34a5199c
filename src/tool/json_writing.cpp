#include "tool/json_writing.hpp"

#include "tool/text.hpp"

namespace shardless::tool {

JsonLines::JsonLines(std::string_view brackets, std::size_t depth) : brackets_(brackets), depth_(depth) {
  print(brackets.substr(0, 1));
}

void JsonLines::add(std::string_view json) {
  print((std::exchange(is_empty_, false) ? "\n" : ",\n") + std::string(2 * (depth_ + 1), ' '));
  print(json);
}

void JsonLines::add(std::string_view key, std::string_view json) {
  add(json_string(key).append(": ").append(json));
}

JsonLines JsonLines::open(std::string_view key, std::string_view brackets) {
  add(key, "");
  return JsonLines{brackets, depth_ + 1};
}

void JsonLines::close() const {
  if (!is_empty_) print('\n' + std::string(2 * depth_, ' '));
  print(brackets_.substr(1));
  if (depth_ == 0) print("\n");
}

void print_types(JsonLines& parent, const std::set<const ContentType*>& types) {
  JsonLines roles = parent.open("types", "{}");
  for (const Role role : game_roles) {
    std::map<std::string_view, const Shape*> by_name;
    for (const ContentType* type : types) {
      if (type->role == role) by_name.emplace(type->name, &type->shape);
    }
    JsonLines lines = roles.open(heading_for(role), "{}");
    for (const auto& [name, shape] : by_name) lines.add(name, shape_json(*shape));
    lines.close();
  }
  roles.close();
}

}  // namespace shardless::tool
