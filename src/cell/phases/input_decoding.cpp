// From the bytes of an input to `TickInputs`.

#include "cell/phases/edits.hpp"

#include <shardless/core/error.hpp>

#include <fmt/format.h>

namespace shardless {
namespace {

using EditKind = edit::detail::Kind;

void check_all_read(const ByteReader& in) {
  if (in.remaining() != 0) throw InputError(fmt::format("an input has {} bytes too many", in.remaining()));
}

/// `too_late` marks a reply whose request has timed out.
void decode_message(const Plan& plan, ByteReader& in, Envelope envelope, bool too_late, TickInputs& into) {
  const auto kind = decode<std::uint8_t>(in);
  const auto route = static_cast<Route>(kind & ~unsigned{detail::route_names_space});
  const bool names_space = route != Route{kind} && has_area(route);
  envelope.route = names_space ? route : Route{kind};
  if (envelope.route > Route::nearest_cell || envelope.route == Route::service ||
      leads_to_clients(envelope.route))
    throw InputError(fmt::format("there is no destination of kind {}", static_cast<int>(envelope.route)));
  Area area;
  if (envelope.has_area()) {
    area = decode<Area>(in);
    area.is_box = envelope.route == Route::box;
    if (envelope.route == Route::sphere || envelope.route == Route::nearest_cell) area.to = area.from;
    if (const auto problem = normalise(area, plan.domain)) throw InputError("in an input, " + *problem);
  }
  envelope.target = !envelope.has_area() || names_space ? in.number<std::uint64_t>() : 0;
  const auto name = decode<std::string>(in);
  auto channel = plan.channels.for_sending(name);
  if (!channel) throw InputError(fmt::format("an input names the message {:?}, which the game lacks", name));
  Column value{*plan.channels[*channel].channel.type};
  value.append_decoded(in, 1);
  check_all_read(in);
  if (too_late && !plan.channels[*channel].unclaimed) return into.dropped.push_back(*channel);
  if (too_late) channel = plan.channels[*channel].unclaimed;
  into.messages.buffer(plan.channels, *channel).add_moved(envelope, &area, value.at(0));
}

TypeIndex read_component(const Plan& plan, ByteReader& in) {
  const auto name = decode<std::string>(in);
  const auto component = plan.components.find(name);
  if (!component)
    throw InputError(fmt::format("an input names the component {:?}, which the game lacks", name));
  return *component;
}

Edit decode_field_edit(const Plan& plan, ByteReader& in) {
  const auto entity = decode<EntityId>(in);
  const TypeIndex component = read_component(plan, in);
  FieldPath path{plan.components[component].shape, decode<std::string>(in)};
  const auto value = take_value(path.shape(), in);
  check_all_read(in);
  return {EditKind::set_field, entity, Rows{plan.components, {}},
          FieldEdit{component, std::move(path), {value.begin(), value.end()}}};
}

Edit decode_edit(const Plan& plan, EditKind kind, ByteReader& in, EntityId id_if_spawned) {
  const auto named = decode<EntityId>(in);

  std::map<TypeIndex, Column> values;
  ComponentSet components;
  for (std::size_t left = in.length(); left > 0; --left) {
    const TypeIndex component = read_component(plan, in);
    const ValueType& type = *plan.components[component].type;
    if (components.has(component))
      throw InputError(fmt::format("an input names the component {} twice", type.name));
    components.add(component);
    Column& value = values.try_emplace(component, type).first->second;
    value.append_decoded(in, 1);
    if (const auto problem = plan.problem_with(component, value.at(0)))
      throw InputError("in an input, " + *problem);
  }
  check_all_read(in);

  Edit edit{kind, kind == EditKind::spawn ? id_if_spawned : named, Rows{plan.components, components}};
  edit.values.begin_row(edit.entity);
  for (auto& [component, value] : values) edit.values.column(component) = std::move(value);
  return edit;
}

}  // namespace

void edit::detail::check_field_type(const Shape& component, const std::string& field, const Shape& value) {
  if (!FieldPath{component, field}.shape().same_as(value))
    throw InputError(
        fmt::format("set_field is given a value of another type than the field {:?} has", field));
}

EntityId decode_input(const Plan& plan, std::span<const std::byte> bytes, const InputPlace& place,
                      TickInputs& into) {
  ByteReader in{bytes};
  const auto kind = decode<EditKind>(in);
  Envelope envelope{.sender = place.sender,
                    .sent = place.tick,
                    .ordinal = place.sequence,
                    .sender_kind = Sender::Kind::user};
  if (kind <= EditKind::remove) {
    const std::uint64_t key =
        combine(combine(derive_key(place.seed, KeyUse::inputs, place.tick), place.sender), place.sequence);
    const Edit& edit = into.edits.emplace_back(decode_edit(plan, kind, in, id_from_key(key)));
    return kind == EditKind::spawn ? edit.entity : EntityId{};
  }
  if (kind == EditKind::set_field) {
    into.edits.push_back(decode_field_edit(plan, in));
  } else if (kind == EditKind::message) {
    decode_message(plan, in, envelope, false, into);
  } else if (kind == EditKind::service_message) {
    const auto reply_to = decode<ReplyTo>(in);
    envelope.sender_kind = Sender::Kind::service;
    envelope.request = reply_to.request.value;
    if (reply_to.request) envelope.role = Envelope::Role::reply;
    decode_message(plan, in, envelope, reply_to.request && place.tick >= reply_to.deadline, into);
  } else if (kind == EditKind::client_call) {
    envelope.role = Envelope::Role::request;
    envelope.request = in.number<std::uint64_t>();
    envelope.ticks = in.number<std::uint32_t>();
    decode_message(plan, in, envelope, false, into);
  } else if (kind == EditKind::call_done || kind == EditKind::call_given_up) {
    const auto key = in.number<std::uint64_t>();
    check_all_read(in);
    into.calls_ended.push_back({key, kind == EditKind::call_given_up});
  } else if (kind != EditKind::mark) {
    throw InputError(fmt::format("there is no input of kind {}", static_cast<int>(kind)));
  }
  return {};
}

}  // namespace shardless
