#include "persistence/recording/recorder.hpp"

#include "base/fields/shape_encoding.hpp"
#include "base/text/file_format.hpp"
#include "cell/phases/edits.hpp"
#include "persistence/snapshot/conversion.hpp"
#include "world/query/world_query.hpp"

#include <shardless/core/error.hpp>

#include <absl/strings/str_split.h>
#include <fmt/format.h>
#include <fmt/ranges.h>

namespace shardless::persistence {
namespace {

constexpr std::string_view csv_header = "tick,entity,field,value";
constexpr std::size_t max_recorded_fields = 1024;

/// Bare digits would become a rounded number in a spreadsheet.
std::string csv_id(EntityId id) { return id ? "#" + to_string(id) : ""; }

/// `row` starts after its tick.
bool is_row_of_tally(std::string_view row, const std::string& name) {
  return row.starts_with(",," + name + "[") || row.starts_with(",,\"'" + name + "[");
}

/// Turns one value into rows.
struct RowWriter {
  std::string start;
  std::string& rows;

  void add(const std::string& path, std::string_view value) const {
    const bool plain = path.find_first_of(",\"\r\n") == std::string::npos;
    fmt::format_to(std::back_inserter(rows), "{}{},{}\n", start, plain ? path : csv_text(path), value);
  }

  void write(const Shape& shape, ByteReader& in, const std::string& path,
             std::span<const std::string> fields) const {
    const auto write_items = [&](std::size_t count) {
      for (std::size_t item = 0; item < count; ++item)
        write(shape.parts.front(), in, fmt::format("{}[{}]", path, item), fields);
    };
    switch (shape.kind) {
      case Shape::Kind::string:
        return add(path, csv_text(decode<std::string>(in)));
      case Shape::Kind::entity:
        return add(path, csv_id(decode<EntityId>(in)));
      case Shape::Kind::boolean:
        return add(path, in.number<bool>() ? "1" : "0");
      case Shape::Kind::array:
        return write_items(shape.size);
      case Shape::Kind::list:
        return write_items(in.length());
      case Shape::Kind::optional:
        return in.number<bool>() ? write(shape.parts.front(), in, path, fields) : add(path, "");
      case Shape::Kind::record:
        return write_fields(shape, in, path, fields);
      default:
        return add(path, read_fields(shape, in).front().text);
    }
  }

  void write_fields(const Shape& shape, ByteReader& in, const std::string& path,
                    std::span<const std::string> fields) const {
    if (shape.parts.empty()) add(path, "1");
    for (const Shape& part : shape.parts) {
      if (fields.empty() || fields.front() == part.name) {
        write(part, in, path + "." + part.name, fields.subspan(fields.empty() ? 0 : 1));
      } else {
        take_value(part, in);
      }
    }
  }
};

}  // namespace

std::optional<Recorder::Selection> Recorder::find(const Plan& plan, std::string_view kind,
                                                  const std::string& name) {
  const auto may_be = [&](std::string_view other) { return kind.empty() || kind == other; };
  // One type can be several of these. Without a prefix, the last wins.
  std::optional<Selection> selection;
  if (const auto channel = plan.channels.for_sending(name); channel && may_be("message"))
    selection = {Selection::Kind::message, *channel, name, plan.channels[*channel].channel.type->shape()};
  for (std::size_t index = 0; index < plan.tallies.size(); ++index) {
    if (plan.tallies[index].name == name && may_be("tally"))
      selection = {Selection::Kind::tally, index, name, shape_of<Total>()};
  }
  for (std::size_t index = 0; index < plan.resources.size(); ++index) {
    const ValueType* global = plan.resources[index].plain_data;
    if (global != nullptr && global->name == name && may_be("global"))
      selection = {Selection::Kind::global, index, name, global->shape()};
  }
  if (const auto component = plan.components.find(name); component && may_be("component")) {
    if (plan.components[*component].transient)
      throw InputError(fmt::format("cannot record {}, which is transient", name));
    selection = {Selection::Kind::component, *component, name, plan.components[*component].shape};
  }
  return selection;
}

Recorder::Selection Recorder::select(const Plan& plan, const std::string& path) {
  const std::size_t colon = path.find(':');
  const bool has_kind = colon != std::string::npos && colon != 0 && path.compare(colon, 2, "::") != 0;
  const std::string kind = has_kind ? path.substr(0, colon) : "";
  const std::string rest = path.substr(has_kind ? colon + 1 : 0);
  // A type's name can hold dots too, so the longest that the game has is meant.
  for (std::size_t end = rest.size(); end != 0 && end != std::string::npos; end = rest.rfind('.', end - 1)) {
    std::optional<Selection> selection = find(plan, kind, rest.substr(0, end));
    if (!selection) continue;
    try {
      follow_path(selection->shape, "it" + rest.substr(end));
    } catch (const UsageError& error) {
      throw InputError(fmt::format("cannot record {}: {}", path, error.what()));
    }
    if (end != rest.size()) selection->fields = absl::StrSplit(rest.substr(end + 1), '.');
    selection->path = path;
    return *selection;
  }
  throw InputError(fmt::format("cannot record {:?}: the game has no such component, global, tally or message",
                               path.substr(0, path.find('.'))));
}

Recorder::Recorder(const Game& game, RecordOptions options) : options_(std::move(options)) {
  if (const auto problem = problem_with_file_name(options_.file, ".csv"))
    throw InputError("cannot record: " + *problem);
  if (options_.every == 0) throw InputError("cannot record every 0 ticks");
  if (options_.fields.size() > max_recorded_fields)
    throw InputError(
        fmt::format("cannot record {} fields; the limit is {}", options_.fields.size(), max_recorded_fields));
  const Plan plan{game.definition()};
  if (options_.fields.empty())
    throw InputError("a recording needs fields; name them with --record-fields, such as Position.x");
  for (const std::string& path : options_.fields) selections_.push_back(select(plan, path));
}

void Recorder::watch_inputs(World& world) {
  if (std::ranges::count(selections_, Selection::Kind::message, &Selection::kind) != 0)
    world.subscribe({.inputs = true}, [this](const auto& frame) { frame_ = frame; });
}

void Recorder::start(World& world) {
  watch_inputs(world);
  file_.emplace(options_.file, csv_header, std::nullopt);
  record(world);
  // The start fills no tally, so none has been missed.
  for (Selection& selection : selections_) selection.is_due = false;
}

void Recorder::resume(World& world) {
  watch_inputs(world);
  const std::uint64_t last_due = world.tick() - (world.tick() % options_.every);
  for (Selection& selection : selections_)
    selection.is_due = selection.kind == Selection::Kind::tally && last_due != 0;
  file_.emplace(options_.file, csv_header, world.tick(), [&](std::uint64_t tick, std::string_view row) {
    if (tick < last_due) return;
    for (Selection& selection : selections_)
      selection.is_due = selection.is_due && !is_row_of_tally(row, selection.name);
  });
  if (file_->is_new()) record(world);
}

std::optional<std::string> Recorder::warning() const {
  std::vector<std::string_view> paths;
  for (const Selection& selection : selections_) {
    if (!selection.has_rows) paths.push_back(selection.path);
  }
  if (paths.empty()) return std::nullopt;
  return fmt::format("this run has recorded nothing of {} in {}", fmt::join(paths, ", "), options_.file);
}

void Recorder::add_state(const World& world, const Selection& selection, std::vector<Item>& items) {
  if (selection.kind == Selection::Kind::global) {
    items.push_back({{},
                     &selection,
                     selection.name,
                     plan_of(world).resources[selection.index].plain_data,
                     global_value(world, selection.index)});
  } else if (selection.kind == Selection::Kind::tally) {
    for (const auto& [key, total] : totals_of(world, selection.index).by_key)
      items.push_back(
          {{}, &selection, fmt::format("{}[{}]", selection.name, key), &detail::value_type<Total>, &total});
  } else {
    each_table(world, {static_cast<TypeIndex>(selection.index)}, [&](const Table& table) {
      const Column* column = table.rows().find(static_cast<TypeIndex>(selection.index));
      for (std::uint32_t row = 0; column != nullptr && row < table.size(); ++row)
        items.push_back(
            {table.rows().ids()[row], &selection, selection.name, &column->type(), column->at(row)});
    });
  }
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

void Recorder::add_messages(const World& world, const MessageBuffers& from_inputs, const Selection& selection,
                            std::vector<Item>& items) {
  const Channels& channels = plan_of(world).channels;
  std::vector<MessageRef> messages;
  each_message_in_flight(world, static_cast<ChannelIndex>(selection.index),
                         [&](const MessageRef& message) { messages.push_back(message); });
  from_inputs.each([&](ChannelIndex channel, const MessageRef& message) {
    if (channels[channel].type == channels[selection.index].type) messages.push_back(message);
  });
  std::ranges::sort(messages, in_canonical_order);
  std::map<std::pair<EntityId, std::optional<UserId>>, std::size_t> counts;
  for (const MessageRef& message : messages) {
    const Envelope& envelope = *message.envelope;
    const EntityId sender{envelope.sender_kind == Sender::Kind::entity ? envelope.sender : 0};
    const auto user =
        envelope.sender_kind == Sender::Kind::user ? std::optional{UserId{envelope.sender}} : std::nullopt;
    items.push_back({sender, &selection, fmt::format("{}[{}]", selection.name, counts[{sender, user}]++),
                     channels[selection.index].channel.type, message.value, user});
  }
}

void Recorder::record(const World& world) {
  const TickInputs inputs = take_inputs(world);
  std::vector<Item> items;
  for (Selection& selection : selections_) {
    const std::size_t before = items.size();
    if (selection.kind == Selection::Kind::message) {
      add_messages(world, inputs.messages, selection, items);
    } else if (selection.is_due || world.tick() % options_.every == 0) {
      add_state(world, selection, items);
      selection.is_due =
          selection.kind == Selection::Kind::tally && items.size() == before && world.tick() != 0;
    }
    selection.has_rows = selection.has_rows || items.size() != before;
  }
  std::ranges::stable_sort(items, {}, &Item::entity);
  ByteWriter value;
  std::string rows;
  for (const Item& item : items) {
    value.clear();
    item.type->encode(value, item.value, 1);
    ByteReader in{value.bytes()};
    rows.clear();
    const std::string whose = item.user ? fmt::format("user {}", item.user->value) : csv_id(item.entity);
    RowWriter{fmt::format("{},{},", world.tick(), whose), rows}.write(item.selection->shape, in, item.label,
                                                                      item.selection->fields);
    file_->append(rows);
  }
}

}  // namespace shardless::persistence
