#include "base/fields/shape_encoding.hpp"
#include "persistence/snapshot/snapshot.hpp"
#include "persistence/snapshot/type_readers.hpp"
#include "persistence/snapshot/validation.hpp"

#include <shardless/core/error.hpp>

#include <fmt/format.h>

#include <set>

namespace shardless::persistence {
namespace {

class SnapshotReader {
 public:
  SnapshotReader(const Manifest& manifest, const TypeReaders& types, Capture& capture)
      : manifest_(manifest), types_(types), capture_(capture), plan_(*capture.plan) {}

  void read(const Block& block) {
    if (block.label.kind == BlockLabel::Kind::entities) return read_entities(block);
    if (block.label.kind == BlockLabel::Kind::messages) return read_messages(block);
    if (block.label.kind == BlockLabel::Kind::partial_totals) return read_partial_totals(block);
    if (block.label.kind == BlockLabel::Kind::reports) return read_reports(block);
    if (!singles_.emplace(block.label, block.columns.front().type).second)
      throw InputError("damaged data: a global or a tally is there twice");
    block.label.kind == BlockLabel::Kind::global ? read_global(block) : read_totals(block);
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

 private:
  /// What has yet to land is due at a tick that follows from the layer's period.
  Capture::Share& share_of(const BlockLabel& label, bool has_yet_to_land) {
    if (label.layer.empty()) return capture_.shares.front();
    const auto stored = manifest_.layers.find(label.layer);
    if (stored == manifest_.layers.end()) throw InputError("damaged data: a block names no layer");
    for (const auto& layer : plan_.layers) {
      if (layer->layer.name == label.layer &&
          (!has_yet_to_land || layer->layer.options.every == stored->second.every))
        return capture_.shares[layer->number];
    }
    throw InputError(
        fmt::format("layer {:?} has work under way, but is gone or has another period; let the old build "
                    "stop at a tick that is a multiple of {}, with no message waiting for the layer",
                    label.layer, stored->second.every));
  }

  void read_entities(const Block& block) {
    ComponentSet components;
    for (const Block::Values& column : std::span{block.columns}.subspan(1)) {
      const ValueType* type = types_[column.type].type;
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
    if (block.label.layer.empty()) entities_ += block.rows;
    for (const Block::Values& column : std::span{block.columns}.subspan(1)) {
      const TypeReader& reader = types_[column.type];
      if (reader.type != nullptr)
        reader.append(column.bytes, block.rows, rows.column(plan_.components.index_of(*reader.type)));
    }
    check_positions(plan_, rows, block.label.layer.empty());
    share_of(block.label, true).entities.push_back(std::move(rows));
  }

  void read_global(const Block& block) {
    const TypeReader& reader = types_[block.columns.front().type];
    for (auto& [resource, value] : capture_.globals) {
      if (&value.type() != reader.type) continue;
      ByteWriter initial;
      value.encode(initial);
      value.resize(0);
      reader.append(block.columns.front().bytes, 1, value, initial.bytes());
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
    const auto tally = find_tally(block.label.name);
    if (!tally && totals.all.count != 0) lost_tallies_.push_back(block.label.name);
    if (!tally) return;
    saved_tallies_.insert(*tally);
    capture_.totals[*tally] = std::make_shared<detail::GroupedTotals>(std::move(totals));
  }

  void read_partial_totals(const Block& block) {
    const auto tally = find_tally(block.label.name);
    if (!tally && is_dropped(plan_, block.label.name)) return;
    if (!tally) refuse_missing_type("tally", block.label.name);
    const auto partial = decode_whole<Bytes>(block.columns.front().bytes);
    ByteReader in{partial};
    share_of(block.label, true).tallies[*tally].absorb(in);
    expect_end(in);
  }

  void read_reports(const Block& block) {
    FaultReport& report = share_of(block.label, true).report;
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

  std::optional<ChannelIndex> channel_for(const BlockLabel& label, MessageStage queue,
                                          const ValueType& type) const {
    const bool for_base = queue < MessageStage::waiting;
    if (for_base != label.layer.empty())
      throw InputError("damaged data: messages are in another layer's queue");
    if (queue == MessageStage::output_changes)
      return plan_.channels.for_layer_changes(plan_.components.index_of(type));
    // None if the game no longer reads such returned or unclaimed messages.
    return plan_.channels.find({&type, label.returned, label.unclaimed});
  }

  void read_messages(const Block& block) {
    const TypeReader& reader = types_[block.columns[2].type];
    if (reader.type == nullptr) return;
    const auto queue =
        static_cast<MessageStage>(std::ranges::find(queue_names, block.label.name) - queue_names.begin());
    MessageBuffers& buffers = share_of(block.label, queue > MessageStage::waiting).messages[queue];
    const auto channel = channel_for(block.label, queue, *reader.type);
    if (!channel) return;
    Column values{*reader.type};
    reader.append(block.columns[2].bytes, block.rows, values);
    ByteReader envelopes{block.columns[0].bytes};
    ByteReader areas{block.columns[1].bytes};
    for (std::uint32_t row = 0; row < block.rows; ++row) {
      const auto envelope = decode<Envelope>(envelopes);
      const auto area = decode<std::optional<Area>>(areas);
      check_message(plan_, plan_.channels[*channel], queue, envelope, area, values.at(row));
      buffers.buffer(plan_.channels, *channel).add_moved(envelope, area ? &*area : nullptr, values.at(row));
    }
    expect_end(envelopes);
    expect_end(areas);
  }

  const Manifest& manifest_;
  const TypeReaders& types_;
  Capture& capture_;
  const Plan& plan_;
  /// With those of the spawns that have yet to land.
  std::vector<EntityId> ids_;
  std::uint64_t entities_ = 0;
  std::set<std::pair<BlockLabel, std::uint32_t>> singles_;
  std::set<std::size_t> saved_tallies_;
  std::vector<std::string> lost_tallies_;
};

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
  const TypeReaders types{*capture.plan, manifest};
  SnapshotReader reader{manifest, types, capture};
  for (std::uint64_t index = 0; index < manifest.blocks; ++index) {
    if (part_of_block(block_key(manifest, index)) % portion.readers == portion.reader)
      reader.read(blocks(index));
  }
  reader.finish(portion.readers == 1);
  for (const auto& layer : capture.plan->layers) {
    const auto stored = manifest.layers.find(layer->layer.name);
    capture.shares[layer->number].ends_run = stored != manifest.layers.end() && stored->second.ends_run;
  }
  if (options.on_lost_field) std::ranges::for_each(types.lost_fields(), options.on_lost_field);
  return capture;
}

}  // namespace shardless::persistence
