#pragma once

#include <shardless/sim/inbox.hpp>

namespace shardless {
namespace detail {

void push_event(Slot channel, Row entity, void* event);

template <class Event>
struct EventReader {
  static const Event& read(Row /*entity*/, const MessageRef& message) {
    return *static_cast<const Event*>(message.value);
  }
};

}  // namespace detail

/// Adds to the queue of one type that each entity has for the length of a tick. Any number of systems can
/// do so at the same time, and all run before the one that takes the `Drain`.
template <class Event>
class Events {
 public:
  explicit Events(detail::Slot channel) : channel_(channel) {}

  void push(const Entity& entity, Event event) const { detail::push_event(channel_, entity.row(), &event); }

 private:
  detail::Slot channel_;
};

/// This tick's events of the entities that match the terms, each entity's in the order of the systems and
/// then of the calls. Those of other entities are dropped.
///
///     for (auto [change, entity, health] : changes) health.value += change.amount;
template <class Event, class... Terms>
class Drain : public detail::InboxRange<detail::EventReader<Event>, Terms...> {
 public:
  using detail::InboxRange<detail::EventReader<Event>, Terms...>::InboxRange;
};

}  // namespace shardless
