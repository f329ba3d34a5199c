#include "inspector/api/responses.hpp"

#include "base/json/reading.hpp"
#include "cell/phases/edits.hpp"
#include "world/query/lookup.hpp"

#include <fmt/format.h>

namespace shardless::inspector {
namespace {

constexpr std::string_view entity_path = "entities/";

EntityId entity_in(const ApiRequest& request) {
  if (!request.path.starts_with(entity_path)) refuse_path(request);
  return {parse_id(std::string_view{request.path}.substr(entity_path.size()))};
}

FoundEntity find_entity(const World& world, EntityId id) {
  std::optional<FoundEntity> found = look_up(world, id);
  if (!found)
    throw ApiError(404, fmt::format("there is no entity {} at tick {}", to_string(id), world.tick()));
  return std::move(*found);
}

std::string search_response(const World& world, const ApiRequest& request) {
  const Parameters given{request, {"component", "after", "limit", "at"}};
  IdSearch search{.after = given.id("after"), .limit = given.whole("limit", 0, 1000).value_or(50)};
  if (const auto name = given.text("component")) search.component = component_named(world, *name);
  const FoundIds found = search_ids(world, search);
  return JsonObject{}.add("tick", world.tick()).add("count", found.count).add("ids", found.ids).json();
}

std::string entity_response(const World& world, EntityId id) {
  const FoundEntity found = find_entity(world, id);
  const auto component_json = [&](const std::pair<const TypeIndex, Bytes>& component) {
    const Schema::Entry& entry = plan_of(world).components[component.first];
    return JsonObject{}
        .add("name", entry.type->name)
        .add("value", JsonText{json_of(entry.shape, component.second, Defaults::written)});
  };
  return JsonObject{}
      .add("tick", world.tick())
      .add("id", id)
      .add("worker", found.cell.info.worker)
      .add("cell", found.cell.key ? JsonText{cell_json(found.cell).json()} : json_null())
      .add("components", json_array(found.components, component_json))
      .json();
}

}  // namespace

TypeIndex component_named(const World& world, const std::string& name) {
  const auto component = plan_of(world).components.find(name);
  if (!component) throw InputError(fmt::format("the game has no component '{}'", name));
  return *component;
}

std::string state_response(const World& world, const ApiRequest& request) {
  if (request.path == "map") return map_response(world, request);
  if (request.path == "entities") return search_response(world, request);
  if (request.path == "extent") {
    const EntityId space = Parameters{request, {"space", "at"}}.id("space");
    return JsonObject{}.add("tick", world.tick()).add("box", extent_of(world, space)).json();
  }
  const bool is_hash = request.path == "hash";
  const EntityId id = is_hash ? EntityId{} : entity_in(request);
  check_parameters(request, {"at"});
  return is_hash ? JsonObject{}.add("tick", world.tick()).add("state_hash", world.state_hash()).json()
                 : entity_response(world, id);
}

JsonObject ListedEdit::members() const {
  return JsonObject{}
      .add("entity", entity)
      .add("component", component)
      .add("field", field)
      .add("value", value)
      .add("tick", tick);
}

Bytes requested_edit(const World& world, const ApiRequest& request) {
  const EntityId id = entity_in(request);
  const JsonNode root = parse_json(request.body);
  const Json body{root};
  body.allow_only({"component", "field", "value"});
  const std::string name = body["component"].string();
  const std::string field = body.find("field") ? body["field"].string() : "";
  const TypeIndex component = component_named(world, name);
  const FieldPath path{plan_of(world).components[component].shape, field};
  const FieldEdit edit{component, path, read_value(body["value"], path.shape())};

  // The tick would pass over an edit that cannot apply, and tell nobody.
  const FoundEntity found = find_entity(world, id);
  if (!found.components.contains(component))
    throw InputError(fmt::format("entity {} has no {}", to_string(id), name));
  try {
    edit.applied_to(plan_of(world), found.components.at(component));
  } catch (const std::exception& error) {
    // The game's own code makes and checks the value, and may throw anything.
    throw InputError(error.what());
  }
  return edit::detail::encode_field_edit(id, name, field, edit.value);
}

ListedEdit listed_edit(const World& world, const WorldInput& input) {
  TickInputs decoded;
  decode_input(plan_of(world), input.bytes, {}, decoded);
  const Edit& edit = decoded.edits.at(0);
  const auto& [component, path, value] = edit.field.value();
  return {edit.entity,
          std::string{plan_of(world).components[component].type->name},
          path.text(),
          {json_of(path.shape(), value, Defaults::written)},
          input.tick};
}

}  // namespace shardless::inspector
