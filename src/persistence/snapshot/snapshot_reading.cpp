#include "base/fields/shape_encoding.hpp"
#include "cell/layers/layer_changes.hpp"
#include "persistence/snapshot/saved_interest.hpp"
#include "persistence/snapshot/snapshot.hpp"

#include <shardless/core/error.hpp>

#include <fmt/format.h>

#include <set>

namespace shardless::persistence {
namespace {

/// What becomes of one of the manifest's types.
struct Reading {
  /// Null if it is dropped, or the engine's.
  const ValueType* type = nullptr;
  Shape stored;
  Shape now;
  /// None if the values are left out.
  std::optional<Conversion> conversion;
  /// Null unless the values hold constraints.
  const InterestMigration* interests = nullptr;

  /// New fields take their values from `initial`, if there is one.
  void append(std::span<const std::byte> bytes, std::size_t count, Column& to,
              std::span<const std::byte> initial = {}) const {
    if (!conversion) return to.resize(to.size() + count);
    Bytes changed;
    const auto change_each = [&](const auto& change) {
      ByteReader in{bytes};
      ByteWriter out;
      for (std::size_t row = 0; row < count; ++row) change(in, out);
      expect_end(in);
      changed = out.take();
      bytes = changed;
    };
    if (!conversion->changes_nothing())
      change_each([&](ByteReader& in, ByteWriter& out) { conversion->convert(in, out, initial); });
    if (interests != nullptr)
      change_each([&](ByteReader& in, ByteWriter& out) { interests->rewrite(now, in, out); });
    ByteReader in{bytes};
    to.append_decoded(in, count);
    expect_end(in);
  }
};

[[noreturn]] void refuse_missing_type(std::string_view role, std::string_view name) {
  throw InputError(fmt::format(
      "it holds the {} {:?}, which the game lacks; add it, or name it in game.migrate().renamed or dropped",
      role, name));
}

/// What both loses and gains a field or a tally has most likely given one a new name.
void refuse_unexplained_loss(const Plan& plan, std::span<const std::string> lost,
                             std::span<const std::string> gained) {
  for (const std::string& path : lost) {
    if (gained.empty() || is_dropped(plan, path)) continue;
    throw InputError(
        fmt::format("it holds {0}, which the game lacks, and the game has the new {1}; add "
                    "game.migrate().renamed(\"{2}\", "
                    "\"{3}\") if that is its new name, or .dropped(\"{0}\") if it may be lost",
                    path, fmt::join(gained, ", "), gained.front(), path.substr(path.rfind('.') + 1)));
  }
}

class SnapshotReader {
 public:
  SnapshotReader(const Manifest& manifest, Capture& capture)
      : manifest_(manifest),
        capture_(capture),
        plan_(*capture.plan),
        interests_(plan_, manifest),
        readings_(manifest.types.size()) {
    for (const auto role : {StoredType::Role::component, StoredType::Role::message, StoredType::Role::global})
      match_types(role);
  }

  void read(const Block& block) {
    if (block.subject.kind == BlockLabel::Kind::entities) return read_entities(block);
    if (block.subject.kind == BlockLabel::Kind::messages) return read_messages(block);
    if (block.subject.kind == BlockLabel::Kind::partial_totals) return read_partial_totals(block);
    if (block.subject.kind == BlockLabel::Kind::reports) return read_reports(block);
    if (!singles_.emplace(block.subject, block.columns.front().type).second)
      throw InputError("damaged data: a global or a tally is there twice");
    block.subject.kind == BlockLabel::Kind::global ? read_global(block) : read_totals(block);
  }

  /// Checks what no single block shows.
  void finish(bool has_all_parts) {
    std::ranges::sort(ids_);
    if (const auto twice = std::ranges::adjacent_find(ids_); twice != ids_.end())
      throw InputError(fmt::format("damaged data: entity {} is there twice", to_string(*twice)));
    if (!ids_.empty() && !ids_.front()) throw InputError("damaged data: an entity has no id");
    if (has_all_parts && entities_ != manifest_.entities)
      throw InputError(fmt::format("damaged data: it has {} entities of {}", entities_, manifest_.entities));
    std::vector<std::string> new_tallies;
    for (std::size_t tally = 0; tally < plan_.tallies.size(); ++tally) {
      if (!saved_tallies_.contains(tally)) new_tallies.emplace_back(plan_.tallies[tally].name);
    }
    refuse_unexplained_loss(plan_, lost_tallies_, new_tallies);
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
      const auto index = find_stored(names, name, name, plan_.migrations);
      if (!index) continue;
      Reading& reading = readings_[*index];
      if (reading.type != nullptr)
        throw InputError(
            fmt::format("the saved {} would be both {} and {}", names[*index], reading.type->name, name));
      reading = {type, decode_shape(manifest_.types[*index].shape), type->shape(), {}};
      const bool transient =
          role == StoredType::Role::component && plan_.components[plan_.components.index_of(*type)].transient;
      if (transient) continue;
      const Conversion& conversion =
          reading.conversion.emplace(reading.stored, reading.now, MatchedPath::of_type(name, names[*index]),
                                     plan_.migrations, manifest_);
      refuse_unexplained_loss(plan_, conversion.lost_fields(), conversion.new_fields());
      if (InterestMigration::affects(reading.now)) reading.interests = &interests_;
    }
    for (std::size_t index = 0; index < names.size(); ++index) {
      if (manifest_.types[index].role != role || readings_[index].type != nullptr ||
          is_dropped(plan_, names[index]))
        continue;
      refuse_missing_type(std::array{"", "component", "message", "global"}.at(static_cast<std::size_t>(role)),
                          names[index]);
    }
  }

  /// What has yet to land is due at a tick that follows from the layer's period.
  Capture::Share& share_of(const BlockLabel& subject, bool has_yet_to_land) {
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
    expect_end(ids);
    ids_.insert(ids_.end(), rows.ids().begin(), rows.ids().end());
    if (block.subject.layer.empty()) entities_ += block.rows;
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
      ByteWriter initial;
      value.encode(initial);
      value.resize(0);
      reading.append(block.columns.front().bytes, 1, value, initial.bytes());
    }
  }

  std::optional<std::size_t> find_tally(const std::string& stored_name) const {
    auto tally = std::ranges::find(plan_.tallies, stored_name, &TallyPlan::name);
    for (const detail::Rename& rename : plan_.migrations.renames) {
      if (tally == plan_.tallies.end() && rename.former_name == stored_name)
        tally = std::ranges::find(plan_.tallies, rename.path, &TallyPlan::name);
    }
    if (tally == plan_.tallies.end()) return std::nullopt;
    return tally - plan_.tallies.begin();
  }

  void read_totals(const Block& block) {
    auto totals = decode_whole<detail::GroupedTotals>(block.columns.front().bytes);
    const auto tally = find_tally(block.subject.name);
    if (!tally && totals.all.count != 0) lost_tallies_.push_back(block.subject.name);
    if (!tally) return;
    saved_tallies_.insert(*tally);
    capture_.totals[*tally] = std::make_shared<detail::GroupedTotals>(std::move(totals));
  }

  void read_partial_totals(const Block& block) {
    const auto tally = find_tally(block.subject.name);
    if (!tally && is_dropped(plan_, block.subject.name)) return;
    if (!tally) refuse_missing_type("tally", block.subject.name);
    const auto partial = decode_whole<Bytes>(block.columns.front().bytes);
    ByteReader in{partial};
    share_of(block.subject, true).tallies[*tally].absorb(in);
    expect_end(in);
  }

  void read_reports(const Block& block) {
    FaultReport& report = share_of(block.subject, true).report;
    ByteReader in{block.columns.front().bytes};
    for (std::uint32_t row = 0; row < block.rows; ++row) {
      const auto part = decode<FaultReport>(in);
      if (std::ranges::any_of(part.faults,
                              [](const Fault& fault) { return fault.cost > Fault::Cost::action; }))
        throw InputError("damaged data: a fault has no cost");
      report.add(part);
    }
    expect_end(in);
  }

  std::optional<ChannelIndex> channel_for(const BlockLabel& subject, MessageStage queue,
                                          const ValueType& type) const {
    const bool for_base = queue < MessageStage::waiting;
    if (for_base != subject.layer.empty())
      throw InputError("damaged data: messages are in another layer's queue");
    if (queue == MessageStage::landing_changes)
      return plan_.channels.for_landing(plan_.components.index_of(type));
    // None if the game no longer reads such returned or unclaimed messages.
    return plan_.channels.find({&type, subject.returned, subject.unclaimed});
  }

  void check_message(const ChannelPlan& channel, MessageStage queue, const Envelope& envelope,
                     const std::optional<Area>& area, const void* value) const {
    check_decoded(envelope, area.value_or(Area{}));
    Area copy = area.value_or(Area{});
    if (envelope.has_area() != area.has_value()) throw InputError("damaged data: a message lacks its area");
    if (const auto problem = normalise(copy, plan_.domain))
      throw InputError(fmt::format("a {} does not fit the game: {}", channel.name, *problem));
    if ((queue == MessageStage::calls || route_target_of(channel, envelope).route == Route::service) &&
        !channel.service)
      throw InputError(
          fmt::format("a {} waits for a service, but the game has none that takes it", channel.name));
    if ((queue == MessageStage::timeouts || queue == MessageStage::landing_timeouts) &&
        envelope.reason != ReturnReason::timed_out)
      throw InputError("damaged data: a time-out is none");
    if (queue != MessageStage::landing_changes) return;
    if (envelope.route != Route::entity || envelope.recipient)
      throw InputError("damaged data: a change is for no entity");
    if (const auto problem = plan_.problem_with(channel.type, value); problem && brings_value(envelope))
      throw InputError("a layer's change does not fit the game: " + *problem);
  }

  void read_messages(const Block& block) {
    const Reading& reading = readings_[block.columns[2].type];
    if (reading.type == nullptr) return;
    const auto queue =
        static_cast<MessageStage>(std::ranges::find(queue_names, block.subject.name) - queue_names.begin());
    MessageBuffers& bag = share_of(block.subject, queue > MessageStage::waiting).messages[queue];
    const auto channel = channel_for(block.subject, queue, *reading.type);
    if (!channel) return;
    Column values{*reading.type};
    reading.append(block.columns[2].bytes, block.rows, values);
    ByteReader envelopes{block.columns[0].bytes};
    ByteReader areas{block.columns[1].bytes};
    for (std::uint32_t row = 0; row < block.rows; ++row) {
      const auto envelope = decode<Envelope>(envelopes);
      const auto area = decode<std::optional<Area>>(areas);
      check_message(plan_.channels[*channel], queue, envelope, area, values.at(row));
      bag.buffer(plan_.channels, *channel).add_moved(envelope, area ? &*area : nullptr, values.at(row));
    }
    expect_end(envelopes);
    expect_end(areas);
  }

  const Manifest& manifest_;
  Capture& capture_;
  const Plan& plan_;
  InterestMigration interests_;
  /// By the manifest's types. Conversions point into them, so they never move.
  std::vector<Reading> readings_;
  /// With those of the spawns that have yet to land.
  std::vector<EntityId> ids_;
  std::uint64_t entities_ = 0;
  std::set<std::pair<BlockLabel, std::uint32_t>> singles_;
  std::set<std::size_t> saved_tallies_;
  std::vector<std::string> lost_tallies_;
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

Capture read_snapshot(std::shared_ptr<const Plan> plan, const Manifest& manifest, BlockSource blocks,
                      const RestoreOptions& options, ReadShare portion) {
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
  reader.finish(portion.readers == 1);
  for (const auto& layer : capture.plan->layers) {
    const auto stored = manifest.layers.find(layer->layer.name);
    capture.shares[layer->number].ends_run = stored != manifest.layers.end() && stored->second.ends_run;
  }
  if (options.on_lost_field) std::ranges::for_each(reader.lost_fields(), options.on_lost_field);
  return capture;
}

}  // namespace shardless::persistence
