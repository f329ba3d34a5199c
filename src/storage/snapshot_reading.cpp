#include "storage/conversion.hpp"
#include "storage/shapes.hpp"
#include "storage/snapshot.hpp"

#include <shardless/core/error.hpp>

#include <fmt/core.h>

#include <set>

namespace shardless::storage {
namespace {

std::vector<const ValueType*> types_of(const Plan& plan, StoredType::Role role) {
  std::vector<const ValueType*> types;
  const Schema& schema = role == StoredType::Role::component ? plan.components : plan.channels.types();
  if (role == StoredType::Role::global) {
    for (const auto& resource : plan.resources) {
      if (resource.plain_data != nullptr) types.push_back(resource.plain_data);
    }
  } else if (role != StoredType::Role::engine) {
    for (std::size_t index = 0; index < schema.size(); ++index)
      types.push_back(schema[static_cast<TypeIndex>(index)].type);
  }
  return types;
}

/// What becomes of one of the manifest's types.
struct Reading {
  /// Null if it is dropped, or the engine's.
  const ValueType* type = nullptr;
  Shape stored;
  Shape now;
  /// None if the values are left out.
  std::optional<Conversion> conversion;

  void append(const Bytes& bytes, std::size_t count, Column& to) const {
    if (!conversion) return to.resize(to.size() + count);
    ByteReader in{bytes};
    if (conversion->changes_nothing()) {
      to.append_decoded(in, count);
    } else {
      ByteWriter converted;
      for (std::size_t row = 0; row < count; ++row) conversion->convert(in, converted);
      ByteReader current{converted.bytes()};
      to.append_decoded(current, count);
    }
    if (in.remaining() != 0) throw InputError("damaged data: a column is too long");
  }
};

class SnapshotReader {
 public:
  SnapshotReader(const Manifest& manifest, Capture& capture)
      : manifest_(manifest), capture_(capture), plan_(*capture.plan), readings_(manifest.types.size()) {
    for (const auto role : {StoredType::Role::component, StoredType::Role::message, StoredType::Role::global})
      match_types(role);
  }

  void read(const Block& block) {
    const auto tally = std::ranges::find(plan_.tallies, block.subject.name, &TallyPlan::name);
    const auto tally_index = static_cast<std::size_t>(tally - plan_.tallies.begin());
    const Bytes& first = block.columns.front().bytes;
    if (block.subject.kind == Subject::Kind::entities) read_entities(block);
    if (block.subject.kind == Subject::Kind::global) read_global(block);
    if (block.subject.kind == Subject::Kind::messages) read_letters(block);
    // Totals last only a tick, so those of a tally that is gone are no loss.
    if (tally == plan_.tallies.end()) return;
    if (block.subject.kind == Subject::Kind::totals)
      capture_.totals[tally_index] =
          std::make_shared<detail::GroupedTotals>(decode<detail::GroupedTotals>(first));
    if (block.subject.kind == Subject::Kind::partial_totals) {
      const auto partial = decode<Bytes>(first);
      ByteReader in{partial};
      share_of(block.subject, true).tallies[tally_index].absorb(in);
    }
  }

  std::set<std::string> lost_fields() const {
    std::set<std::string> paths;
    for (const Reading& reading : readings_) {
      if (reading.conversion)
        paths.insert(reading.conversion->lost_fields().begin(), reading.conversion->lost_fields().end());
    }
    return paths;
  }

 private:
  void match_types(StoredType::Role role) {
    std::vector<std::string_view> names;
    for (const StoredType& stored : manifest_.types)
      names.push_back(stored.role == role ? std::string_view{stored.name} : "");
    for (const ValueType* type : types_of(plan_, role)) {
      const std::string name{type->name};
      const auto index = find_stored(names, name, plan_.migrations);
      if (!index) continue;
      Reading& reading = readings_[*index];
      if (reading.type != nullptr)
        throw InputError(
            fmt::format("the saved {} would be both {} and {}", names[*index], reading.type->name, name));
      reading = {type, decode_shape(manifest_.types[*index].shape), type->shape(), {}};
      const bool transient =
          role == StoredType::Role::component && plan_.components[plan_.components.index_of(*type)].transient;
      if (!transient) reading.conversion.emplace(reading.stored, reading.now, name, plan_.migrations);
    }
    const auto& dropped = plan_.migrations.dropped;
    for (std::size_t index = 0; index < names.size(); ++index) {
      if (manifest_.types[index].role != role || readings_[index].type != nullptr ||
          std::ranges::find(dropped, names[index]) != dropped.end())
        continue;
      throw InputError(fmt::format(
          "it holds the {} {:?}, which the game lacks; add it, or name it in game.migrate().renamed or "
          "dropped",
          std::array{"", "component", "message", "global"}.at(static_cast<std::size_t>(role)), names[index]));
    }
  }

  /// What has yet to land is due at a tick that follows from the layer's period.
  Capture::Share& share_of(const Subject& subject, bool has_yet_to_land) {
    if (subject.layer.empty()) return capture_.shares.front();
    const auto stored = manifest_.layers.find(subject.layer);
    if (stored == manifest_.layers.end()) throw InputError("damaged data: a block names no layer");
    for (const auto& layer : plan_.layers) {
      if (layer->layer.name == subject.layer &&
          (!has_yet_to_land || layer->layer.options.every == stored->second.every))
        return capture_.shares[layer->number];
    }
    throw InputError(
        fmt::format("layer {:?} has work under way, but is gone or has another period; let the old build "
                    "stop at a tick that is a multiple of {}, with no message waiting for the layer",
                    subject.layer, stored->second.every));
  }

  void read_entities(const Block& block) {
    ComponentSet components;
    for (const Block::Values& column : std::span{block.columns}.subspan(1)) {
      const ValueType* type = readings_[column.type].type;
      if (type == nullptr) continue;
      if (components.has(plan_.components.index_of(*type)))
        throw InputError("damaged data: a block has a component twice");
      components.add(plan_.components.index_of(*type));
    }
    Rows rows{plan_.components, components};
    ByteReader ids{block.columns.front().bytes};
    rows.begin_rows(ids, block.rows);
    for (const Block::Values& column : std::span{block.columns}.subspan(1)) {
      const Reading& reading = readings_[column.type];
      if (reading.type != nullptr)
        reading.append(column.bytes, block.rows, rows.column(plan_.components.index_of(*reading.type)));
    }
    check_places(rows, block.subject.layer.empty());
    share_of(block.subject, true).entities.push_back(std::move(rows));
  }

  void check_places(const Rows& rows, bool is_settled) const {
    const auto refuse = [&](std::uint32_t row, const std::string& problem) {
      throw InputError(
          fmt::format("entity {} does not fit the game: {}", to_string(rows.ids()[row]), problem));
    };
    for (const TypeIndex component : {position_component, reach_component, attached_component}) {
      const Column* column = rows.find(component);
      for (std::uint32_t row = 0; column != nullptr && row < rows.size(); ++row) {
        if (const auto problem = plan_.problem_with(component, column->at(row))) refuse(row, *problem);
      }
    }
    const Column* anchors = rows.find(anchor_component);
    if (anchors != nullptr && !rows.components().has_all({position_component, attached_component}))
      throw InputError("damaged data: an entity has an anchor, but no place or parent");
    for (std::uint32_t row = 0; is_settled && rows.components().has(position_component) && row < rows.size();
         ++row) {
      const Position place = anchors != nullptr ? anchors->as<Anchor>()[row].root : positions_of(rows)[row];
      Position confined = place;
      plan_.domain.confine({&confined, 1});
      if (confined != place)
        refuse(row, fmt::format("({}, {}, {}) is outside WorldOptions::bounds", place.x, place.y, place.z));
    }
  }

  void read_global(const Block& block) {
    const Reading& reading = readings_[block.columns.front().type];
    for (auto& [resource, value] : capture_.globals) {
      if (&value.type() != reading.type) continue;
      value.resize(0);
      reading.append(block.columns.front().bytes, 1, value);
    }
  }

  std::optional<ChannelIndex> channel_for(const Subject& subject, Queue queue, const ValueType& type) const {
    const bool for_base = queue < Queue::waiting;
    if (for_base != subject.layer.empty())
      throw InputError("damaged data: messages are in another layer's queue");
    if (queue == Queue::landing_changes) return plan_.channels.for_landing(plan_.components.index_of(type));
    // None if the game no longer reads such returned or unclaimed messages.
    return plan_.channels.find({&type, subject.returned, subject.unclaimed});
  }

  void check_letter(const ChannelPlan& channel, Queue queue, const Envelope& envelope,
                    const std::optional<Area>& area, const void* value) const {
    check_decoded(envelope, area.value_or(Area{}));
    Area copy = area.value_or(Area{});
    if (envelope.has_area() != area.has_value()) throw InputError("damaged data: a message lacks its area");
    if (const auto problem = normalise(copy, plan_.domain))
      throw InputError(fmt::format("a {} does not fit the game: {}", channel.name, *problem));
    if ((queue == Queue::calls || heading_of(channel, envelope).route == Route::service) && !channel.service)
      throw InputError(
          fmt::format("a {} waits for a service, but the game has none that takes it", channel.name));
    if ((queue == Queue::timeouts || queue == Queue::landing_timeouts) &&
        envelope.reason != ReturnReason::timed_out)
      throw InputError("damaged data: a time-out is none");
    if (queue != Queue::landing_changes) return;
    if (envelope.route != Route::entity || envelope.recipient)
      throw InputError("damaged data: a change is for no entity");
    if (const auto problem = plan_.problem_with(channel.type, value); problem && !is_removal(envelope))
      throw InputError("a layer's change does not fit the game: " + *problem);
  }

  void read_letters(const Block& block) {
    const Reading& reading = readings_[block.columns[2].type];
    if (reading.type == nullptr) return;
    const auto queue =
        static_cast<Queue>(std::ranges::find(queue_names, block.subject.name) - queue_names.begin());
    Mailbag& bag = share_of(block.subject, queue > Queue::waiting).letters[queue];
    const auto channel = channel_for(block.subject, queue, *reading.type);
    if (!channel) return;
    Column values{*reading.type};
    reading.append(block.columns[2].bytes, block.rows, values);
    ByteReader envelopes{block.columns[0].bytes};
    ByteReader areas{block.columns[1].bytes};
    for (std::uint32_t row = 0; row < block.rows; ++row) {
      const auto envelope = decode<Envelope>(envelopes);
      const auto area = decode<std::optional<Area>>(areas);
      check_letter(plan_.channels[*channel], queue, envelope, area, values.at(row));
      bag.parcel(plan_.channels, *channel).add_moved(envelope, area ? &*area : nullptr, values.at(row));
    }
  }

  const Manifest& manifest_;
  Capture& capture_;
  const Plan& plan_;
  /// By the manifest's types. Conversions point into them, so they never move.
  std::vector<Reading> readings_;
};

void check_assets(const Plan& plan, const Manifest& manifest) {
  for (const auto& resource : plan.resources) {
    const auto saved = manifest.asset_hashes.find(std::string{resource.name});
    if (saved == manifest.asset_hashes.end() || saved->second == resource.content_hash) continue;
    throw InputError(fmt::format(
        "the asset {} has changed since the world was saved; if that is meant, pass --allow-changed-assets",
        resource.name));
  }
}

}  // namespace

std::optional<Shape> find_shape(const Plan& plan, std::string_view name) {
  for (const auto role : {StoredType::Role::component, StoredType::Role::global, StoredType::Role::message}) {
    for (const ValueType* type : types_of(plan, role)) {
      if (type->name == name) return type->shape();
    }
  }
  return std::nullopt;
}

void check_migrations(const Plan& plan) {
  const auto shape_at = [&](const std::string& path) {
    const auto type = find_shape(plan, path.substr(0, path.find('.')));
    if (!type)
      throw UsageError(
          fmt::format("a migration names {}, but the game has no such component, message or global", path));
    return Shape{follow_path(*type, path)};
  };
  for (const detail::Rename& rename : plan.migrations.renames) shape_at(rename.path);
  for (const detail::Retype& retype : plan.migrations.retypes) {
    const Shape now = shape_at(retype.path);
    const Shape* item = &now;
    while (!item->same_as(retype.to) && item->kind != Shape::Kind::record && !item->parts.empty())
      item = &item->parts.front();
    if (!item->same_as(retype.to))
      throw UsageError(fmt::format("the migration of {} gives a {}, but that is a {}", retype.path,
                                   shape_text(retype.to), shape_text(now)));
  }
}

Capture read_snapshot(std::shared_ptr<const Plan> plan, const Manifest& manifest, BlockSource blocks,
                      const RestoreOptions& options, Portion portion) {
  check_migrations(*plan);
  if (manifest.dimensions != plan->world.dimensions)
    throw InputError(fmt::format("it was saved with {} dimensions, and the game has {}", manifest.dimensions,
                                 plan->world.dimensions));
  if (!options.allow_changed_assets) check_assets(*plan, manifest);
  Capture capture{std::move(plan)};
  capture.seed = manifest.seed;
  capture.tick = manifest.tick;
  SnapshotReader reader{manifest, capture};
  for (std::uint64_t index = 0; index < manifest.blocks; ++index) {
    if (part_of_block(block_key(manifest, index)) % portion.readers == portion.reader)
      reader.read(blocks(index));
  }
  for (const auto& layer : capture.plan->layers) {
    const auto stored = manifest.layers.find(layer->layer.name);
    capture.shares[layer->number].ends_run = stored != manifest.layers.end() && stored->second.ends_run;
  }
  if (options.on_lost_field) std::ranges::for_each(reader.lost_fields(), options.on_lost_field);
  return capture;
}

}  // namespace shardless::storage
