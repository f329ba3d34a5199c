#include "storage/recorder.hpp"

#include "storage/conversion.hpp"
#include "storage/shapes.hpp"
#include "world/capture.hpp"
#include "world/world_state.hpp"

#include <shardless/core/error.hpp>

#include <absl/strings/str_split.h>
#include <fmt/format.h>

namespace shardless::storage {
namespace {

constexpr std::string_view csv_header = "tick,entity,field,value";
constexpr std::size_t max_recorded_fields = 1024;

/// Bare digits would become a rounded number in a spreadsheet.
std::string csv_id(EntityId id) { return id ? "#" + to_string(id) : ""; }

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

Recorder::Choice Recorder::choose(const Plan& plan, const std::string& path) {
  std::vector<std::string> fields = absl::StrSplit(path, '.');
  const std::string given = fields.front();
  fields.erase(fields.begin());
  const std::string name = given.substr(given.find(':') + 1);
  const auto may_be = [&](std::string_view kind) {
    return given == name || given == fmt::format("{}:{}", kind, name);
  };
  // One type can be several of these. Without a prefix, the last wins.
  std::optional<Choice> choice;
  if (const auto channel = plan.channels.for_sending(name); channel && may_be("message"))
    choice = {Choice::Kind::message, *channel, name, plan.channels[*channel].channel.type->shape()};
  for (std::size_t index = 0; index < plan.tallies.size(); ++index) {
    if (plan.tallies[index].name == name && may_be("tally"))
      choice = {Choice::Kind::tally, index, name, shape_of<Total>()};
  }
  for (std::size_t index = 0; index < plan.resources.size(); ++index) {
    const ValueType* global = plan.resources[index].plain_data;
    if (global != nullptr && global->name == name && may_be("global"))
      choice = {Choice::Kind::global, index, name, global->shape()};
  }
  if (const auto component = plan.components.find(name); component && may_be("component")) {
    if (plan.components[*component].transient)
      throw InputError(fmt::format("cannot record {}, which is transient", name));
    choice = {Choice::Kind::component, *component, name, plan.components[*component].shape};
  }
  if (!choice)
    throw InputError(
        fmt::format("cannot record {:?}: the game has no such component, global, tally or message", given));
  try {
    follow_path(choice->shape, path);
  } catch (const UsageError& error) {
    throw InputError(fmt::format("cannot record {}: {}", path, error.what()));
  }
  choice->fields = std::move(fields);
  return *choice;
}

Recorder::Recorder(const Game& game, RecordOptions options) : options_(std::move(options)) {
  if (options_.every == 0) throw InputError("cannot record every 0 ticks");
  if (options_.fields.size() > max_recorded_fields)
    throw InputError(
        fmt::format("cannot record {} fields; the limit is {}", options_.fields.size(), max_recorded_fields));
  const Plan plan{game.definition()};
  if (options_.fields.empty())
    throw InputError("a recording needs fields; name them with --record-fields, such as Position.x");
  for (const std::string& path : options_.fields) choices_.push_back(choose(plan, path));
}

void Recorder::start(const World& world) {
  file_.emplace(options_.file, csv_header, std::nullopt);
  record(world);
}

void Recorder::resume(const World& world) {
  file_.emplace(options_.file, csv_header, world.tick());
  if (file_->is_new()) record(world);
}

void Recorder::add_state(const World& world, const Choice& choice, std::vector<Item>& items) {
  const auto& state = WorldAccess::state(world);
  const Environment& environment = state.workers()[background_host]->state().environment;
  if (choice.kind == Choice::Kind::global) {
    items.push_back({{},
                     &choice,
                     choice.name,
                     state.plan.resources[choice.index].plain_data,
                     environment.globals.current(choice.index)});
  } else if (choice.kind == Choice::Kind::tally) {
    for (const auto& [key, total] : environment.totals[choice.index]->by_key)
      items.push_back(
          {{}, &choice, fmt::format("{}[{}]", choice.name, key), &detail::value_type<Total>, &total});
  } else {
    state.each_table(
        [&](const Table& table) {
          const Column* column = table.rows().find(static_cast<TypeIndex>(choice.index));
          for (std::uint32_t row = 0; column != nullptr && row < table.size(); ++row)
            items.push_back(
                {table.rows().ids()[row], &choice, choice.name, &column->type(), column->at(row)});
        },
        ComponentSet{static_cast<TypeIndex>(choice.index)});
  }
}

void Recorder::add_messages(const World& world, const Choice& choice, std::vector<Item>& items) {
  const auto& state = WorldAccess::state(world);
  std::vector<Letter> letters;
  state.each_in_flight(static_cast<ChannelIndex>(choice.index),
                       [&](ChannelIndex, const Letter& letter) { letters.push_back(letter); });
  std::ranges::sort(letters, in_canonical_order);
  std::map<EntityId, std::size_t> counts;
  for (const Letter& letter : letters) {
    const EntityId sender{letter.envelope->sender_kind == Sender::Kind::entity ? letter.envelope->sender : 0};
    items.push_back({sender, &choice, fmt::format("{}[{}]", choice.name, counts[sender]++),
                     state.plan.channels[choice.index].channel.type, letter.value});
  }
}

void Recorder::record(const World& world) {
  std::vector<Item> items;
  for (const Choice& choice : choices_) {
    if (choice.kind == Choice::Kind::message) {
      add_messages(world, choice, items);
    } else if (world.tick() % options_.every == 0) {
      add_state(world, choice, items);
    }
  }
  std::ranges::stable_sort(items, {}, &Item::entity);
  ByteWriter value;
  std::string rows;
  for (const Item& item : items) {
    value.clear();
    item.type->encode(value, item.value, 1);
    ByteReader in{value.bytes()};
    rows.clear();
    RowWriter{fmt::format("{},{},", world.tick(), csv_id(item.entity)), rows}.write(
        item.choice->shape, in, item.label, item.choice->fields);
    file_->append(rows);
  }
}

}  // namespace shardless::storage
