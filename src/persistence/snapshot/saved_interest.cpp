#include "persistence/snapshot/saved_interest.hpp"

#include "base/fields/shape_encoding.hpp"

#include <shardless/core/hash.hpp>

#include <algorithm>

namespace shardless::persistence {
namespace {

/// The numbers of `ConstraintNode::Kind`, which saved worlds hold.
enum class SavedNodeKind : std::uint8_t { entity = 3, has = 4, equals = 5, referenced = 7 };

bool has_fields(const Shape& shape, std::initializer_list<std::string_view> names) {
  return std::ranges::all_of(
      names, [&](std::string_view name) { return std::ranges::count(shape.parts, name, &Shape::name) != 0; });
}

bool is_constraint_node(const Shape& shape) {
  return has_fields(shape, {"kind", "is_relative", "key", "field", "value", "half_angle"});
}

bool holds_constraint(const Shape& shape) {
  return is_constraint_node(shape) || std::ranges::any_of(shape.parts, holds_constraint);
}

bool is_watch(const Shape& shape) {
  return has_fields(shape, {"constraint", "components", "options"}) && holds_constraint(shape);
}

}  // namespace

InterestMigration::InterestMigration(const Plan& plan, const Manifest& manifest)
    : plan_(&plan), manifest_(&manifest) {
  for (const std::string& name : plan.migrations.dropped) components_[content_hash(name)];
  for (const ValueType* type : types_of(plan, StoredType::Role::component)) {
    const Shape now = type->shape();
    std::vector<std::string_view> names{type->name};
    for (const detail::Rename& rename : plan.migrations.renames) {
      if (rename.path == type->name && !plan.components.find(rename.former_name))
        names.push_back(rename.former_name);
    }
    for (const std::string_view name : names) {
      const auto path = MatchedPath::of_type(type->name, name);
      const auto saved = std::ranges::find_if(manifest.types, [&](const StoredType& stored) {
        return stored.role == StoredType::Role::component && stored.name == name;
      });
      // That of a transient component has no fields.
      const Shape stored = saved == manifest.types.end() ? Shape{} : decode_shape(saved->shape);
      components_[content_hash(name)] =
          Component{content_hash(type->name), stored.parts.empty() ? match_unsaved_fields(now, path)
                                                                   : match_saved_fields(stored, now, path)};
    }
  }
}

InterestMigration::Fields InterestMigration::match_saved_fields(const Shape& stored, const Shape& now,
                                                                const MatchedPath& type) const {
  Fields fields;
  for (const Shape& field : stored.parts) fields[content_hash(field.name)];
  const auto sources = find_sources(stored, now, type.now, plan_->migrations);
  for (std::size_t index = 0; index < sources.size(); ++index) {
    const std::optional<std::size_t>& source = sources[index];
    if (!source) continue;
    const Shape& former = stored.parts[*source];
    const Shape& field = now.parts[index];
    fields[content_hash(former.name)] = Field{type.field(field.name, former.name), field, former};
  }
  return fields;
}

InterestMigration::Fields InterestMigration::match_unsaved_fields(const Shape& now,
                                                                  const MatchedPath& type) const {
  Fields fields;
  const std::string prefix = type.now + ".";
  for (const std::string& path : plan_->migrations.dropped) {
    if (path.starts_with(prefix)) fields[content_hash(std::string_view{path}.substr(prefix.size()))];
  }
  for (const Shape& field : now.parts) {
    const auto add = [&](const std::string& name) {
      fields[content_hash(name)] = Field{type.field(field.name, name), field, std::nullopt};
    };
    add(field.name);
    for (const detail::Rename& rename : plan_->migrations.renames) {
      if (rename.path == prefix + field.name && !has_fields(now, {rename.former_name}))
        add(rename.former_name);
    }
  }
  return fields;
}

bool InterestMigration::affects(const Shape& shape) { return holds_constraint(shape); }

Bytes InterestMigration::converted(const Field& field, const Bytes& value) const {
  const Shape* stored = field.stored ? &*field.stored : &field.now;
  for (const detail::Retype& step : plan_->migrations.retypes) {
    // Without a saved shape, a value tells its type by its size, or by the name that it was saved under.
    const bool fits_former = step.from.size == value.size() || step.from.kind == Shape::Kind::string;
    const bool fits_now = field.now.size == value.size() || field.now.kind == Shape::Kind::string;
    if (!field.stored && step.path == field.path.now && fits_former && (!fits_now || field.path.is_renamed))
      stored = &step.from;
  }
  const Conversion conversion{*stored, field.now, field.path, plan_->migrations, *manifest_};
  if (conversion.changes_nothing()) return value;
  ByteReader in{value};
  ByteWriter out;
  conversion.convert(in, out);
  return out.take();
}

void InterestMigration::rewrite_node(const Shape& shape, ByteReader& in, ByteWriter& out) const {
  std::map<std::string_view, Bytes> node;
  for (const Shape& part : shape.parts) {
    const auto value = take_value(part, in);
    node[part.name].assign(value.begin(), value.end());
  }
  const auto match_nothing = [&] {
    node["kind"] = encode(SavedNodeKind::entity);
    node["key"] = encode(EntityId{});
  };
  const auto kind = decode<SavedNodeKind>(node["kind"]);
  const bool names_component = kind >= SavedNodeKind::has && kind <= SavedNodeKind::referenced;
  const auto entry =
      names_component ? components_.find(decode<std::uint64_t>(node["key"])) : components_.end();
  if (entry != components_.end() && !entry->second) match_nothing();
  if (entry != components_.end() && entry->second) {
    const Component& component = *entry->second;
    node["key"] = encode(component.name);
    const auto found = component.fields.find(decode<std::uint64_t>(node["field"]));
    if (found != component.fields.end() && !found->second) match_nothing();
    if (found != component.fields.end() && found->second) {
      const Field& field = *found->second;
      node["field"] = encode(content_hash(field.now.name));
      if (kind == SavedNodeKind::equals)
        node["value"] = encode(converted(field, decode<Bytes>(node["value"])));
    }
  }
  for (const Shape& part : shape.parts) append_bytes(out, node[part.name]);
}

bool InterestMigration::rewrite_watch(const Shape& shape, ByteReader& in, ByteWriter& out) const {
  bool is_left = true;
  for (const Shape& part : shape.parts) {
    if (part.name != "components") {
      rewrite(part, in, out);
      continue;
    }
    const auto saved = decode<std::vector<std::uint64_t>>(in);
    std::vector<std::uint64_t> names;
    for (const std::uint64_t name : saved) {
      const auto entry = components_.find(name);
      if (entry == components_.end()) {
        names.push_back(name);
      } else if (const std::optional<Component>& component = entry->second) {
        names.push_back(component->name);
      }
    }
    // An empty list would mean all components.
    is_left = saved.empty() || !names.empty();
    encode(out, is_left ? names : saved);
  }
  return is_left;
}

void InterestMigration::rewrite_watches(const Shape& list, ByteReader& in, ByteWriter& out) const {
  std::vector<Bytes> watches;
  for (std::size_t left = in.length(); left > 0; --left) {
    ByteWriter watch;
    if (rewrite_watch(list.parts.front(), in, watch)) watches.push_back(watch.take());
  }
  out.count(watches.size());
  for (const Bytes& watch : watches) append_bytes(out, watch);
}

void InterestMigration::rewrite(const Shape& shape, ByteReader& in, ByteWriter& out) const {
  if (!holds_constraint(shape)) {
    append_bytes(out, take_value(shape, in));
  } else if (is_constraint_node(shape)) {
    rewrite_node(shape, in, out);
  } else if (is_watch(shape)) {
    rewrite_watch(shape, in, out);
  } else if (shape.kind == Shape::Kind::list && is_watch(shape.parts.front())) {
    rewrite_watches(shape, in, out);
  } else if (holds_items(shape)) {
    const std::size_t count = read_item_count(shape, in);
    write_item_count(shape, count, out);
    for (std::size_t item = 0; item < count; ++item) rewrite(shape.parts.front(), in, out);
  } else {
    for (const Shape& part : shape.parts) rewrite(part, in, out);
  }
}

}  // namespace shardless::persistence
