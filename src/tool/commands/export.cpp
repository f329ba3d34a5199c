#include "tool/commands.hpp"
#include "tool/json_writing.hpp"
#include "tool/text.hpp"
#include "tool/world_file.hpp"

#include <fmt/format.h>

namespace shardless::tool {
namespace {

void write_content(JsonWriter& out, const ContentValue& value) {
  write_value(out, value.type->shape, value.bytes);
}

void write_layer(JsonWriter& out, const BlockLabel& label) {
  if (!label.layer.empty()) out.key("layer").string(label.layer);
}

void write_entity(JsonWriter& out, const ContentItem& item) {
  write_layer(out.begin_object(), *item.label);
  out.key("id").string(to_string(item.id())).key("components").begin_object();
  for (const ContentValue& value : item.values) write_content(out.key(value.type->name), value);
  out.end_object().end_object();
}

void write_message(JsonWriter& out, const ContentItem& item) {
  const BlockLabel& label = *item.label;
  out.begin_object().key("queue").string(label.name);
  write_layer(out, label);
  if (label.returned) out.key("returned").boolean(true);
  if (label.unclaimed) out.key("unclaimed").boolean(true);
  out.key("type").string(item.values[2].type->name);
  write_content(out.key("value"), item.values[2]);
  write_content(out.key("envelope"), item.values[0]);
  const std::string area = json_of(item.values[1].type->shape, item.values[1].bytes);
  if (area != "null") out.key("area").raw(area);
  out.end_object();
}

void write_partial_totals(JsonWriter& out, const ContentItem& item) {
  write_layer(out.begin_object(), *item.label);
  out.key("tally").string(item.label->name);
  write_content(out.key("groups"), item.values.front());
  out.end_object();
}

void write_item(JsonWriter& out, const ContentItem& item) {
  switch (item.label->kind) {
    case BlockLabel::Kind::entities:
      return write_entity(out, item);
    case BlockLabel::Kind::global:
      return write_content(out.key(item.values.front().type->name), item.values.front());
    case BlockLabel::Kind::totals:
      return write_content(out.key(item.label->name), item.values.front());
    case BlockLabel::Kind::partial_totals:
      return write_partial_totals(out, item);
    case BlockLabel::Kind::messages:
      return write_message(out, item);
    case BlockLabel::Kind::reports:
      return;
  }
}

std::string_view section_of(const BlockLabel& label) {
  if (label.kind == BlockLabel::Kind::entities && !label.layer.empty()) return "spawns";
  return std::array{"entities", "globals", "totals", "partial_totals", "messages"}.at(
      static_cast<std::size_t>(label.kind));
}

void write_header(JsonWriter& out, const persistence::Manifest& manifest) {
  out.key("format").string(json_format);
  write_value(out.key("version"), json_version);
  write_value(out.key("tick"), manifest.tick);
  write_value(out.key("seed"), manifest.seed);
  write_value(out.key("dimensions"), manifest.dimensions);
  out.key("assets").begin_object(line_per_member);
  for (const auto& [name, hash] : manifest.asset_hashes) out.key(name).string(fmt::format("{:016x}", hash));
  out.end_object().key("layers").begin_object(line_per_member);
  for (const auto& [name, layer] : manifest.layers) {
    out.key(name).begin_object();
    write_value(out.key("every"), layer.every);
    out.key("ends_run").boolean(layer.ends_run).end_object();
  }
  out.end_object();
  write_map(out, "settings", manifest.settings);
  if (manifest.conversions) write_map(out, "conversions", *manifest.conversions);
}

/// Only a call that is open needs the key that it had. Leaving the secret out otherwise gives two worlds with
/// one state the same export.
void write_call_keys(JsonWriter& out, const SnapshotContents& contents) {
  const auto is_call = [](const ContentItem& item) {
    return item.label->kind == BlockLabel::Kind::messages && item.label->name == "calls";
  };
  const std::optional<persistence::CallKeys>& keys = contents.manifest().call_keys;
  if (keys && std::ranges::any_of(contents.items(), is_call)) write_value(out.key("call_keys"), *keys);
}

}  // namespace

void export_world(const std::string& source, const NatsOptions& nats) {
  const SnapshotContents contents = read_source(source, nats);
  // Which types without a value a manifest lists can depend on the layout.
  std::set<const ContentType*> used;
  for (const ContentItem& item : contents.items()) {
    for (const ContentValue& value : item.values) used.insert(value.type);
  }
  JsonWriter out;
  out.begin_object(line_per_member);
  write_header(out, contents.manifest());
  write_call_keys(out, contents);
  write_types(out, used);
  for (const std::string_view section :
       {"globals", "entities", "messages", "totals", "spawns", "partial_totals"}) {
    const bool is_object = section == "globals" || section == "totals";
    out.key(section);
    is_object ? out.begin_object(line_per_member) : out.begin_array(line_per_member);
    for (const ContentItem& item : contents.items()) {
      if (section_of(*item.label) != section) continue;
      write_item(out, item);
      print(out.take());
    }
    is_object ? out.end_object() : out.end_array();
  }
  print(out.end_object().take() + '\n');
}

}  // namespace shardless::tool
