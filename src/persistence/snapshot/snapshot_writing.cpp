#include "base/fields/shape_encoding.hpp"
#include "persistence/build_id.hpp"
#include "persistence/snapshot/migrations.hpp"
#include "persistence/snapshot/snapshot.hpp"

#include <ctime>

namespace shardless::persistence {
namespace {

class SnapshotWriter {
 public:
  using Role = StoredType::Role;

  SnapshotWriter(const Capture& capture, Manifest& manifest, BlockSink sink, WorkerIndex part)
      : capture_(capture), plan_(*capture.plan), manifest_(manifest), sink_(sink), part_(part) {}

  void write_share(const Capture::Share& share, const std::string& layer) {
    std::vector<const Rows*> tables;
    for (const Rows& rows : share.entities) tables.push_back(&rows);
    // Those with the same components then share blocks.
    std::ranges::stable_sort(tables, [](const Rows* left, const Rows* right) {
      return std::ranges::lexicographical_compare(left->slots(), right->slots());
    });
    for (const Rows* rows : tables) write_entities(*rows, layer);
    for (const auto& [queue, messages] : share.messages) {
      for (const MessageBuffer& buffer : messages.buffers()) write_messages(buffer, queue, layer);
    }
    for (std::size_t tally = 0; tally < share.tallies.size(); ++tally) {
      if (share.tallies[tally].empty()) continue;
      ByteWriter partial;
      share.tallies[tally].encode(partial);
      write_single({BlockLabel::Kind::partial_totals, std::string{plan_.tallies[tally].name}, layer},
                   "partial_totals", partial.take());
    }
    // One row for each, so that no number of them is too large for a block.
    for (const Fault& fault : share.report.faults) write_report({.faults = {fault}}, layer);
    if (!share.report.dropped.empty()) write_report({.dropped = share.report.dropped}, layer);
  }

  void write_globals_and_totals() {
    for (const auto& [resource, value] : capture_.globals) {
      begin({BlockLabel::Kind::global}, {type_of(Role::global, value.type().name, value.type().shape)});
      value.encode(columns_.front());
      rows_ = 1;
      finish();
    }
    for (std::size_t tally = 0; tally < capture_.totals.size(); ++tally)
      write_single({BlockLabel::Kind::totals, std::string{plan_.tallies[tally].name}}, "totals",
                   *capture_.totals[tally]);
  }

  void finish() {
    if (rows_ == 0) return;
    Block block{label_, std::exchange(rows_, 0)};
    for (std::size_t column = 0; column < types_.size(); ++column)
      block.columns.push_back({types_[column], columns_[column].take()});
    const std::uint64_t key = block_key(part_, manifest_.blocks++);
    sink_(key, seal_block(block, manifest_.tick, key));
  }

 private:
  std::uint32_t type_of(Role role, std::string_view name, Shape (*shape)()) {
    const auto [entry, is_new] =
        type_indices_.try_emplace({role, name}, static_cast<std::uint32_t>(manifest_.types.size()));
    if (is_new) manifest_.types.push_back({role, std::string{name}, encode_shape(shape())});
    return entry->second;
  }

  /// Goes on with the open block if it is of the same sort and not yet large.
  void begin(const BlockLabel& label, const std::vector<std::uint32_t>& types) {
    constexpr std::size_t large = std::size_t{2} << 20U;
    std::size_t bytes = 0;
    for (const ByteWriter& column : columns_) bytes += column.size();
    if (bytes < large && label == label_ && types == types_) return;
    finish();
    label_ = label;
    types_ = types;
    columns_.resize(types.size());
  }

  void write_entities(const Rows& rows, const std::string& layer) {
    constexpr std::uint32_t rows_at_once = 64;
    std::vector<std::uint32_t> types{type_of(Role::engine, "id", &shape_of<EntityId>)};
    for (const TypeIndex component : rows.slots()) {
      const Schema::Entry& entry = plan_.components[component];
      types.push_back(type_of(Role::component, entry.type->name,
                              entry.transient ? +[] { return Shape{}; } : entry.type->shape));
    }
    const BlockLabel label{.kind = BlockLabel::Kind::entities, .layer = layer};
    for (std::uint32_t first = 0; first < rows.size(); first += rows_at_once) {
      const std::uint32_t count = std::min(rows_at_once, rows.size() - first);
      begin(label, types);
      columns_.front().raw(&rows.ids()[first], count * sizeof(EntityId));
      for (std::size_t slot = 0; slot < rows.slots().size(); ++slot) {
        const Column& column = rows.column(rows.slots()[slot]);
        if (column.type().size != 0 && !plan_.components[rows.slots()[slot]].transient)
          column.type().encode(columns_[slot + 1], column.at(first), count);
      }
      rows_ += count;
    }
  }

  void write_messages(const MessageBuffer& buffer, MessageStage queue, const std::string& layer) {
    const ChannelPlan& plan = plan_.channels[buffer.channel()];
    const ValueType& type = *plan.channel.type;
    const bool lands = queue == MessageStage::output_changes;
    const bool transient = lands && plan_.components[plan.type].transient;
    const std::vector types{type_of(Role::engine, "envelope", &shape_of<Envelope>),
                            type_of(Role::engine, "area", &shape_of<std::optional<Area>>),
                            type_of(lands ? Role::component : Role::message, type.name,
                                    transient ? +[] { return Shape{}; } : type.shape)};
    const BlockLabel label{BlockLabel::Kind::messages,
                           std::string{queue_names.at(static_cast<std::size_t>(queue))}, layer,
                           plan.channel.returned, plan.channel.unclaimed};
    for (std::uint32_t index = 0; index < buffer.size(); ++index) {
      const MessageRef message = buffer[index];
      begin(label, types);
      encode(columns_[0], *message.envelope);
      encode(columns_[1], message.area != nullptr ? std::optional{*message.area} : std::nullopt);
      if (!transient) type.encode(columns_[2], message.value, 1);
      ++rows_;
    }
  }

  void write_report(const FaultReport& report, const std::string& layer) {
    begin({.kind = BlockLabel::Kind::reports, .layer = layer},
          {type_of(Role::engine, "report", &shape_of<FaultReport>)});
    encode(columns_.front(), report);
    ++rows_;
  }

  template <class Value>
  void write_single(const BlockLabel& label, std::string_view type, const Value& value) {
    begin(label, {type_of(Role::engine, type, &shape_of<Value>)});
    encode(columns_.front(), value);
    rows_ = 1;
    finish();
  }

  const Capture& capture_;
  const Plan& plan_;
  Manifest& manifest_;
  BlockSink sink_;
  WorkerIndex part_;
  std::map<std::pair<Role, std::string_view>, std::uint32_t> type_indices_;

  // The open block.
  BlockLabel label_;
  std::vector<std::uint32_t> types_;
  std::vector<ByteWriter> columns_;
  std::uint32_t rows_ = 0;
};

}  // namespace

Manifest write_snapshot(const Capture& capture, const std::string& build, BlockSink sink, WorkerIndex part) {
  const Plan& plan = *capture.plan;
  Manifest manifest{.tick = capture.tick,
                    .seed = capture.seed,
                    .build = build,
                    .state_hash = capture.state_hash(),
                    .saved_at = std::time(nullptr),
                    .dimensions = plan.world.dimensions,
                    .settings = settings_of(plan.world),
                    .conversions = conversions_of(plan)};
  for (const Rows& rows : capture.shares.front().entities) manifest.entities += rows.size();
  for (const auto& resource : plan.resources) {
    if (resource.kind == detail::ResourceDefinition::Kind::asset)
      manifest.asset_hashes.emplace(resource.name, resource.content_hash);
  }
  SnapshotWriter writer{capture, manifest, sink, part};
  writer.write_share(capture.shares.front(), {});
  for (const auto& layer : plan.layers) {
    const Capture::Share& share = capture.shares[layer->number];
    manifest.layers[layer->layer.name] = {layer->layer.options.every, share.ends_run};
    writer.write_share(share, layer->layer.name);
  }
  if (part == background_host) writer.write_globals_and_totals();
  writer.finish();
  return manifest;
}

Manifest join_parts(std::span<const Manifest> parts) {
  Manifest whole = parts.front();
  whole.entities = whole.blocks = 0;
  StateHash hash;
  for (const Manifest& part : parts) {
    whole.entities += part.entities;
    whole.blocks += part.blocks;
    hash += StateHash::from_text(part.state_hash);
    for (const auto& [name, layer] : part.layers) whole.layers[name].ends_run |= layer.ends_run;
    StoredPart& stored = whole.parts.emplace_back(StoredPart{part.blocks});
    for (const StoredType& type : part.types) {
      const auto known = std::ranges::find_if(whole.types, [&](const StoredType& other) {
        return other.role == type.role && other.name == type.name;
      });
      stored.types.push_back(static_cast<std::uint32_t>(known - whole.types.begin()));
      if (known == whole.types.end()) whole.types.push_back(type);
    }
  }
  whole.state_hash = hash.text();
  return whole;
}

}  // namespace shardless::persistence
