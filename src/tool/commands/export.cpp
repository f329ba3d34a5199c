#include "tool/commands.hpp"
#include "tool/json_writing.hpp"
#include "tool/text.hpp"
#include "tool/world_file.hpp"

#include <fmt/core.h>

namespace shardless::tool {
namespace {

std::string value_json(const ContentValue& value) { return json_of(value.type->shape, value.bytes); }

std::string layer_member(const BlockLabel& subject) {
  return subject.layer.empty() ? "" : R"("layer": )" + json_string(subject.layer) + ", ";
}

std::string entity_json(const ContentItem& item) {
  std::string components;
  for (const ContentValue& value : item.values)
    components += (components.empty() ? "" : ", ") + json_string(value.type->name) + ": " + value_json(value);
  return fmt::format(R"({{{}"id": "{}", "components": {{{}}}}})", layer_member(*item.subject),
                     to_string(item.id()), components);
}

std::string message_json(const ContentItem& item) {
  const BlockLabel& subject = *item.subject;
  const std::string area = value_json(item.values[1]);
  return fmt::format(R"({{"queue": "{}", {}{}{}"type": {}, "value": {}, "envelope": {}{}}})", subject.name,
                     layer_member(subject), subject.returned ? R"("returned": true, )" : "",
                     subject.unclaimed ? R"("unclaimed": true, )" : "",
                     json_string(item.values[2].type->name), value_json(item.values[2]),
                     value_json(item.values[0]), area == "null" ? "" : R"(, "area": )" + area);
}

void print_item(JsonLines& lines, const ContentItem& item) {
  switch (item.subject->kind) {
    case BlockLabel::Kind::entities:
      return lines.add(entity_json(item));
    case BlockLabel::Kind::global:
      return lines.add(item.values.front().type->name, value_json(item.values.front()));
    case BlockLabel::Kind::totals:
      return lines.add(item.subject->name, value_json(item.values.front()));
    case BlockLabel::Kind::partial_totals:
      return lines.add(fmt::format(R"({{{}"tally": {}, "groups": {}}})", layer_member(*item.subject),
                                   json_string(item.subject->name), value_json(item.values.front())));
    case BlockLabel::Kind::messages:
      return lines.add(message_json(item));
    case BlockLabel::Kind::reports:
      return;
  }
}

std::string_view section_of(const BlockLabel& subject) {
  if (subject.kind == BlockLabel::Kind::entities && !subject.layer.empty()) return "spawns";
  return std::array{"entities", "globals", "totals", "partial_totals", "messages"}.at(
      static_cast<std::size_t>(subject.kind));
}

void print_header(JsonLines& top, const persistence::Manifest& manifest) {
  top.add("format", json_string(json_format));
  top.add("version", json_of(json_version));
  top.add("tick", json_of(manifest.tick));
  top.add("seed", json_of(manifest.seed));
  top.add("dimensions", json_of(manifest.dimensions));
  JsonLines assets = top.open("assets", "{}");
  for (const auto& [name, hash] : manifest.asset_hashes) assets.add(name, fmt::format(R"("{:016x}")", hash));
  assets.close();
  JsonLines layers = top.open("layers", "{}");
  for (const auto& [name, layer] : manifest.layers)
    layers.add(name, fmt::format(R"({{"every": {}, "ends_run": {}}})", layer.every, layer.ends_run));
  layers.close();
  JsonLines settings = top.open("settings", "{}");
  for (const auto& [name, value] : manifest.settings) settings.add(name, json_of(value));
  settings.close();
  if (!manifest.conversions) return;
  JsonLines conversions = top.open("conversions", "{}");
  for (const auto& [path, count] : *manifest.conversions) conversions.add(path, json_of(count));
  conversions.close();
}

/// Only a call that is open needs the key that it had. Leaving the secret out otherwise gives two worlds with
/// one state the same export.
void print_call_keys(JsonLines& top, const SnapshotContents& contents) {
  const auto is_call = [](const ContentItem& item) {
    return item.subject->kind == BlockLabel::Kind::messages && item.subject->name == "calls";
  };
  const std::optional<persistence::CallKeys>& keys = contents.manifest().call_keys;
  if (keys && std::ranges::any_of(contents.items(), is_call)) top.add("call_keys", json_of(*keys));
}

}  // namespace

void export_world(const std::string& source, const NatsOptions& nats) {
  const SnapshotContents contents = read_source(source, nats);
  // Which types without a value a manifest lists can depend on the layout.
  std::set<const ContentType*> used;
  for (const ContentItem& item : contents.items()) {
    for (const ContentValue& value : item.values) used.insert(value.type);
  }
  JsonLines top{"{}"};
  print_header(top, contents.manifest());
  print_call_keys(top, contents);
  print_types(top, used);
  for (const std::string_view section :
       {"globals", "entities", "messages", "totals", "spawns", "partial_totals"}) {
    JsonLines lines = top.open(section, section == "globals" || section == "totals" ? "{}" : "[]");
    for (const ContentItem& item : contents.items()) {
      if (section_of(*item.subject) == section) print_item(lines, item);
    }
    lines.close();
  }
  top.close();
}

}  // namespace shardless::tool
