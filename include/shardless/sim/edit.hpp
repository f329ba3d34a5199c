#pragma once

#include <shardless/detail/base/value_type.hpp>
#include <shardless/sim/destination.hpp>

/// The bytes of inputs. Those that change entities apply at the end of their tick, after the systems'
/// own changes. One that names a dead entity does nothing.
namespace shardless::edit {
namespace detail {

/// Journals hold these numbers, so add only at the end. A `mark` does nothing; journals before
/// version 3 have them.
enum class Kind : std::uint8_t {
  spawn,
  despawn,
  set,
  remove,
  message,
  service_message,
  call_done,
  client_call,
  mark,
  set_field,
  call_given_up
};

template <class... Components>
Bytes encode_edit(Kind kind, EntityId entity, const Components&... components) {
  ByteWriter out;
  encode(out, kind);
  encode(out, entity);
  out.count(sizeof...(Components));
  ((encode(out, std::string{shardless::detail::type_name<Components>()}), encode(out, components)), ...);
  return out.take();
}

template <class Content>
void encode_message(ByteWriter& out, const Destination& to, const Content& message) {
  const std::uint8_t flag = to.names_space ? shardless::detail::route_names_space : 0;
  encode(out, static_cast<std::uint8_t>(static_cast<std::uint8_t>(to.route) | flag));
  if (shardless::detail::has_area(to.route)) encode(out, to.area);
  if (!shardless::detail::has_area(to.route) || to.names_space) encode(out, to.target);
  encode(out, std::string{shardless::detail::type_name<Content>()});
  encode(out, message);
}

void check_field_type(const Shape& component, const std::string& field, const Shape& value);

inline Bytes encode_field_edit(EntityId entity, const std::string& component, const std::string& field,
                               const Bytes& value) {
  ByteWriter out;
  encode(out, Kind::set_field);
  encode(out, entity);
  encode(out, component);
  encode(out, field);
  out.raw(value.data(), value.size());
  return out.take();
}

}  // namespace detail

template <class... Components>
[[nodiscard]] Bytes spawn(const Components&... components) {
  return detail::encode_edit(detail::Kind::spawn, {}, components...);
}

[[nodiscard]] inline Bytes despawn(EntityId entity) {
  return detail::encode_edit(detail::Kind::despawn, entity);
}

/// Adds the components, or replaces their values.
template <class... Components>
[[nodiscard]] Bytes set(EntityId entity, const Components&... components) {
  return detail::encode_edit(detail::Kind::set, entity, components...);
}

/// Sets one field, such as `items[2].weight`, and leaves the others as the tick has made them. It does
/// nothing if the entity lacks the field by then, or would get a bad position. Throws `InputError` unless
/// `value` has the field's type.
template <class Component, class Field>
[[nodiscard]] Bytes set_field(EntityId entity, const std::string& field, const Field& value) {
  detail::check_field_type(shape_of<Component>(), field, shape_of<Field>());
  return detail::encode_field_edit(entity, std::string{shardless::detail::type_name<Component>()}, field,
                                   encode(value));
}

template <class... Components>
[[nodiscard]] Bytes remove(EntityId entity) {
  return detail::encode_edit(detail::Kind::remove, entity, Components{}...);
}

/// A message from the input's sender, as a user. It arrives in the input's own tick.
template <class Content>
[[nodiscard]] Bytes send(const Destination& to, const Content& message) {
  ByteWriter out;
  encode(out, detail::Kind::message);
  detail::encode_message(out, to, message);
  return out.take();
}

}  // namespace shardless::edit
