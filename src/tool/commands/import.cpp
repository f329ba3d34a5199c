#include "base/json/reading.hpp"
#include "persistence/storage/copying.hpp"
#include "tool/commands.hpp"
#include "tool/engine_types.hpp"
#include "tool/json_writing.hpp"
#include "tool/snapshot_builder.hpp"
#include "tool/text.hpp"
#include "tool/world_file.hpp"

#include <shardless/core/text_file.hpp>
#include <shardless/sim/layer.hpp>

#include <absl/container/flat_hash_set.h>
#include <fmt/format.h>
#include <fmt/ranges.h>

#include <ctime>

namespace shardless::tool {
namespace {

std::vector<Json> members_of(const Json& parent, std::string_view key) {
  const auto object = parent.find(key);
  return object ? object->members() : std::vector<Json>{};
}

bool flag_of(const Json& parent, std::string_view key) {
  const auto flag = parent.find(key);
  return flag && flag->boolean();
}

/// What the items of the top arrays cannot be read without. An export has it all before them.
constexpr std::array<std::string_view, 7> leading_members{"format",     "version", "tick", "seed",
                                                          "dimensions", "layers",  "types"};

persistence::Manifest read_header(const Json& top) {
  if (!top.is(Json::Kind::object) || !top.find("format") || top["format"].text() != json_format)
    top.refuse(fmt::format(R"(it is no exported world, since it lacks "format": "{}")", json_format));
  if (const auto version = number_between(top["version"], 1, UINT32_MAX); version > json_version)
    top["version"].refuse(
        fmt::format("it is {}, and this build reads up to {}; use a newer build", version, json_version));
  top.allow_only({"format", "version", "tick", "seed", "dimensions", "assets", "layers", "settings",
                  "conversions", "call_keys", "types", "globals", "entities", "messages", "totals", "spawns",
                  "partial_totals"});
  for (const char* list : {"entities", "messages", "spawns", "partial_totals"}) {
    if (const auto found = top.find(list); found && !found->is(Json::Kind::array))
      found->expected("an array");
  }
  persistence::Manifest manifest{
      .tick = number_between(top["tick"], 0, std::uint64_t{1} << 62U),
      .seed = read_as<std::uint64_t>(top["seed"]),
      .saved_at = std::time(nullptr),
      .dimensions = static_cast<std::int32_t>(number_between(top["dimensions"], 2, 3))};
  for (const Json& asset : members_of(top, "assets"))
    manifest.asset_hashes[asset.key()] = read_as<EntityId>(asset).value;
  for (const Json& layer : members_of(top, "layers")) {
    layer.allow_only({"every", "ends_run"});
    manifest.layers[layer.key()] = {
        static_cast<std::uint32_t>(number_between(layer["every"], 1, max_layer_period)),
        flag_of(layer, "ends_run")};
  }
  for (const Json& setting : members_of(top, "settings"))
    manifest.settings[setting.key()] = read_as<std::string>(setting);
  if (const auto conversions = top.find("conversions")) {
    auto& counts = manifest.conversions.emplace();
    for (const Json& count : conversions->members()) counts[count.key()] = read_as<std::uint32_t>(count);
  }
  if (const auto keys = top.find("call_keys")) manifest.call_keys = read_as<persistence::CallKeys>(*keys);
  return manifest;
}

class Importer {
 public:
  /// `top` need have only the leading members so far.
  explicit Importer(const Json& top) : builder_(read_header(top)) {
    for (const char* name : {"id", "envelope", "area", "totals", "partial_totals"})
      types_[{Role::engine, name}] = {Role::engine, name, stored_shape(name)};
    top["types"].allow_only({"components", "messages", "globals"});
    for (const Role role : game_roles) {
      for (const Json& type : members_of(top["types"], heading_for(role)))
        types_[{role, type.key()}] = {role, type.key(), read_type(type)};
    }
  }

  /// Takes all but the items of the top arrays.
  void finish(const Json& top) {
    builder_.set_header(read_header(top));
    for (const Json& global : members_of(top, "globals"))
      builder_.add({BlockLabel::Kind::global}, {game_cell(Role::global, global.key(), global)});
    for (const Json& totals : members_of(top, "totals")) add_totals(totals);
  }

  void add(const std::string& array, const Json& item) {
    if (array == "entities" || array == "spawns") add_entity(item, array == "spawns");
    if (array == "messages") add_message(item);
    if (array == "partial_totals") add_partial_totals(item);
  }

  SnapshotBuilder& builder() { return builder_; }

 private:
  using Value = SnapshotBuilder::Value;

  Value engine_cell(const char* name, Bytes bytes) const {
    return {&types_.at({Role::engine, name}), std::move(bytes)};
  }

  Value game_cell(Role role, const std::string& name, const Json& value) const {
    const auto type = types_.find({role, name});
    if (type == types_.end()) value.refuse(fmt::format("types.{} has no {}", heading_for(role), name));
    return {&type->second, read_value(value, type->second.shape)};
  }

  std::string layer_named(const Json& name) const {
    if (name.string().empty() || !builder_.manifest().layers.contains(name.text()))
      name.expected("a name that is listed under layers");
    return name.text();
  }

  void add_entity(const Json& entity, bool is_spawn) {
    entity.allow_only(is_spawn ? std::vector<std::string_view>{"layer", "id", "components"}
                               : std::vector<std::string_view>{"id", "components"});
    const auto id = read_as<EntityId>(entity["id"]);
    if (!id) entity["id"].refuse("an entity's id cannot be zero");
    if (!ids_.insert(id.value).second) entity["id"].refuse("another entity has the id " + to_string(id));
    std::vector<Json> components = entity["components"].members();
    std::ranges::sort(components, {}, &Json::key);
    std::vector<Value> row;
    row.reserve(1 + components.size());
    row.push_back(engine_cell("id", encode(id)));
    for (const Json& component : components)
      row.push_back(game_cell(Role::component, component.key(), component));
    builder_.add({.layer = is_spawn ? layer_named(entity["layer"]) : ""}, row);
  }

  void add_message(const Json& message) {
    message.allow_only({"queue", "layer", "returned", "unclaimed", "type", "value", "envelope", "area"});
    const auto layer = message.find("layer");
    const BlockLabel label{BlockLabel::Kind::messages, message["queue"].string(),
                           layer ? layer_named(*layer) : "", flag_of(message, "returned"),
                           flag_of(message, "unclaimed")};
    if (std::ranges::count(persistence::queue_names, label.name) == 0)
      message["queue"].expected(fmt::format("one of {}", fmt::join(persistence::queue_names, ", ")));
    const auto area = message.find("area");
    const Role role = label.name == persistence::queue_names.back() ? Role::component : Role::message;
    const std::vector row{engine_cell("envelope", read_value(message["envelope"], shown_shape("envelope"))),
                          engine_cell("area", area ? read_value(*area, shown_shape("area"))
                                                   : encode(std::optional<detail::Area>{})),
                          game_cell(role, message["type"].string(), message["value"])};
    try {
      check_message(label, decode<detail::Envelope>(row[0].bytes), row[1].bytes);
    } catch (const InputError& error) {
      message.refuse(error.what());
    }
    builder_.add(label, row);
  }

  void add_totals(const Json& totals) {
    builder_.add({BlockLabel::Kind::totals, totals.key()},
                 {engine_cell("totals", read_value(totals, shown_shape("totals")))});
  }

  void add_partial_totals(const Json& totals) {
    totals.allow_only({"layer", "tally", "groups"});
    const BlockLabel label{BlockLabel::Kind::partial_totals, totals["tally"].string(),
                           layer_named(totals["layer"])};
    if (!tallies_.insert(label).second) totals["tally"].refuse("the layer has this tally twice");
    const Bytes shown = read_value(totals["groups"], shown_shape("partial_totals"));
    builder_.add(label, {engine_cell("partial_totals", store_partial_totals(shown))});
  }

  std::map<std::pair<Role, std::string>, ContentType> types_;
  SnapshotBuilder builder_;
  absl::flat_hash_set<std::uint64_t> ids_;
  std::set<BlockLabel> tallies_;
};

}  // namespace

void import_world(const std::string& json, const std::string& location, const NatsOptions& nats) {
  const NewFile reserved{location};
  const std::string text = read_text_file(json, max_json_bytes);
  std::optional<Importer> importer;
  persistence::naming_file(json, [&] {
    bool is_out_of_order = false;
    const auto add = [&](const Json& top, const std::string& array, const Json& item) {
      if (!importer && !is_out_of_order) {
        is_out_of_order =
            !std::ranges::all_of(leading_members, [&](auto key) { return top.find(key).has_value(); });
        if (!is_out_of_order) importer.emplace(top);
      }
      if (importer) importer->add(array, item);
    };
    const JsonNode top = parse_json(text, add);
    if (!importer) importer.emplace(Json{top});
    if (is_out_of_order) parse_json(text, add);
    importer->finish(Json{top});
  });
  const std::string name = persistence::make_world_at(location, nats, [&](persistence::Storage& storage) {
    persistence::write_new_world(storage, [&] { importer->builder().write_to(storage); });
  });
  const persistence::Manifest& manifest = importer->builder().manifest();
  print_line(fmt::format("made {} with {} at tick {}", name, counted(manifest.entities, "entity", "entities"),
                         manifest.tick));
}

}  // namespace shardless::tool
