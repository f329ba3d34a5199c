#include "persistence/recording/recorder.hpp"

#include "base/text/file_format.hpp"
#include "persistence/recording/recording_writer.hpp"
#include "world/query/world_query.hpp"

#include <shardless/core/error.hpp>

#include <fmt/format.h>
#include <fmt/ranges.h>

namespace shardless::persistence {
namespace {

/// `row` starts after its tick.
bool is_row_of_tally(std::string_view row, const std::string& name) {
  return row.starts_with(",," + name + "[") || row.starts_with(",,\"'" + name + "[");
}

Bytes copy_of_written(const ByteWriter& writer) { return {writer.bytes().begin(), writer.bytes().end()}; }

}  // namespace

Recorder::Recorder(const Game& game, RecordOptions options) : options_(std::move(options)) {
  if (const auto problem = problem_with_file_name(options_.file, ".csv", {".gz", ".zst"}))
    throw InputError("cannot record: " + *problem);
  if (options_.every == 0) throw InputError("cannot record every 0 ticks");
  selections_ = select_fields(Plan{game.definition()}, options_.fields);
  states_.resize(selections_.size());
  for (const Selection& selection : selections_) {
    if (selection.kind == Selection::Kind::component && selection.slot == components_.size())
      components_.push_back(static_cast<TypeIndex>(selection.index));
  }
  printer_ = std::make_unique<RowPrinter>(selections_, options_.table);
}

Recorder::~Recorder() = default;

void Recorder::begin_writing(World& world) {
  if (std::ranges::count(selections_, Selection::Kind::message, &Selection::kind) != 0)
    world.subscribe({.inputs = true}, [this](const auto& frame) { frame_ = frame; });
  const bool is_new = file_->is_new();
  writer_ = std::make_unique<RecordingWriter>(clock_of(world), *printer_, *file_);
  if (is_new) record(world);
}

void Recorder::start(World& world) {
  file_ = std::make_unique<CsvFile>(options_.file, printer_->header(), std::nullopt);
  begin_writing(world);
  // The start fills no tally, so none has been missed.
  for (FieldState& state : states_) state.is_due = false;
}

void Recorder::resume(World& world) {
  const std::uint64_t last_due = world.tick() - (world.tick() % options_.every);
  for (std::size_t index = 0; index < selections_.size(); ++index)
    states_[index].is_due = selections_[index].kind == Selection::Kind::tally && last_due != 0;
  const auto note_tallies = [&](std::uint64_t tick, std::string_view row) {
    for (std::size_t index = 0; tick >= last_due && index < selections_.size(); ++index)
      states_[index].is_due = states_[index].is_due && !is_row_of_tally(row, selections_[index].name);
  };
  file_ = std::make_unique<CsvFile>(options_.file, printer_->header(), world.tick(), note_tallies);
  begin_writing(world);
}

std::function<void()> Recorder::request_sync() {
  return [writer = writer_.get(), number = writer_->request_sync()] { writer->wait_for_sync(number); };
}

void Recorder::sync() {
  if (!has_thrown_) request_sync()();
}

std::optional<std::string> Recorder::warning() const {
  std::vector<std::string_view> paths;
  for (std::size_t index = 0; index < selections_.size(); ++index) {
    if (!states_[index].has_rows) paths.push_back(selections_[index].path);
  }
  if (paths.empty()) return std::nullopt;
  return fmt::format("this run has recorded nothing of {} in {}", fmt::join(paths, ", "), options_.file);
}

TickInputs Recorder::take_inputs(const World& world) {
  TickInputs decoded;
  const std::shared_ptr<const Frame> frame = std::exchange(frame_, nullptr);
  if (!frame) return decoded;
  // They are by sender already, so this numbers each one's in order.
  std::uint32_t sequence = 0;
  for (const WorldInput& input : frame->inputs)
    decode_input(plan_of(world), input.bytes, {world.options().seed, input.tick, input.sender, sequence++},
                 decoded);
  return decoded;
}

void Recorder::copy_tables(const World& world, TickSample& sample) {
  ComponentSet wanted;
  for (const TypeIndex component : components_) wanted.add(component);
  ComponentSet found;
  each_table(world, wanted, [&](const Table& table) {
    const Rows& rows = table.rows();
    const auto is_in_table = [&](TypeIndex component) { return rows.components().has(component); };
    if (rows.empty() || std::ranges::none_of(components_, is_in_table)) return;
    TickSample::Table copy{{rows.ids().begin(), rows.ids().end()}, {}};
    for (const TypeIndex component : components_) {
      std::optional<Bytes>& column = copy.columns.emplace_back();
      if (!is_in_table(component)) continue;
      encoded_.clear();
      rows.column(component).encode(encoded_);
      column = copy_of_written(encoded_);
      found.add(component);
    }
    sample.tables.push_back(std::move(copy));
  });
  for (std::size_t index = 0; index < selections_.size(); ++index) {
    const Selection& selection = selections_[index];
    if (selection.kind == Selection::Kind::component && found.has(components_[selection.slot]))
      states_[index].has_rows = true;
  }
}

std::optional<TickSample::Values> Recorder::copy_values(const World& world, const MessageBuffers& from_inputs,
                                                        std::size_t index) {
  const Selection& selection = selections_[index];
  TickSample::Values values{index};
  encoded_.clear();
  if (selection.kind == Selection::Kind::global) {
    plan_of(world).resources[selection.index].plain_data->encode(encoded_,
                                                                 global_value(world, selection.index), 1);
  } else if (selection.kind == Selection::Kind::tally) {
    for (const auto& [key, total] : totals_of(world, selection.index).by_key) {
      values.keys.push_back(key);
      encode(encoded_, total);
    }
    if (values.keys.empty()) return std::nullopt;
  } else {
    const Channels& channels = plan_of(world).channels;
    const auto copy = [&](const MessageRef& message) {
      values.envelopes.push_back(*message.envelope);
      channels[selection.index].channel.type->encode(encoded_, message.value, 1);
    };
    each_message_in_flight(world, static_cast<ChannelIndex>(selection.index), copy);
    from_inputs.each([&](ChannelIndex channel, const MessageRef& message) {
      if (channels[channel].type == channels[selection.index].type) copy(message);
    });
    if (values.envelopes.empty()) return std::nullopt;
  }
  values.bytes = copy_of_written(encoded_);
  return values;
}

void Recorder::record(const World& world) {
  const TickInputs inputs = take_inputs(world);
  const bool is_chosen_tick = world.tick() % options_.every == 0;
  TickSample sample{world.tick()};
  if (is_chosen_tick && !components_.empty()) copy_tables(world, sample);
  for (std::size_t index = 0; index < selections_.size(); ++index) {
    const Selection::Kind kind = selections_[index].kind;
    FieldState& state = states_[index];
    const bool is_due = is_chosen_tick || state.is_due || kind == Selection::Kind::message;
    if (kind == Selection::Kind::component || !is_due) continue;
    std::optional<TickSample::Values> values = copy_values(world, inputs.messages, index);
    state.is_due = kind == Selection::Kind::tally && !values && world.tick() != 0;
    state.has_rows = state.has_rows || values;
    if (values) sample.others.push_back(std::move(*values));
  }
  // It stays set if the writer throws.
  has_thrown_ = true;
  sample.tables.empty() && sample.others.empty() ? writer_->raise_failure() : writer_->add(std::move(sample));
  has_thrown_ = false;
}

}  // namespace shardless::persistence
