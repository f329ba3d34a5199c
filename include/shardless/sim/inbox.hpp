#pragma once

#include <shardless/detail/cell/inbox_range.hpp>

namespace shardless {

/// The messages of one type for the entities that match the terms, which are those of a `Query`. Such
/// entities *claim* the type. Each gets its messages in canonical order, and only those that got any cost
/// anything.
///
///     for (auto [hit, target, health] : hits) health.value -= hit->damage;
template <class Content, class... Terms>
class Inbox : public detail::InboxRange<detail::MessageReader<Content>, Terms...> {
  static_assert(!detail::channel_of<Content>.unclaimed,
                "shardless: unclaimed messages go to the background worker; read them there with Mail");

 public:
  using detail::InboxRange<detail::MessageReader<Content>, Terms...>::InboxRange;
};

}  // namespace shardless
