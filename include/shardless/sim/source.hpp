#pragma once

#include <shardless/core/random.hpp>
#include <shardless/detail/cell/batch.hpp>

#include <array>

namespace shardless {

/// Whoever spawns, sends or draws random numbers: an entity, a message, the background worker or the
/// world's start. The results derive from the source, so they are the same on every layout. It is valid
/// only inside the system that was given it.
class Source {
 public:
  explicit Source(detail::Row row) : row_(row) {}

  /// The space that an entity was in at the start of the tick, or that a message's area is in. No id stands
  /// for the open world. A `Space` without a position gives its own id.
  EntityId space() const { return detail::space_of(row_); }

  /// The entity exists from the end of this tick; its id is known now. One with a position is in `space()`,
  /// unless it is given an `InSpace`.
  template <class... Components>
  EntityId spawn(Components... components) const {
    static_assert(detail::all_different<Components...>,
                  "shardless: an entity has each component at most once");
    const std::array<detail::TypedValue, sizeof...(Components)> values{detail::typed(components)...};
    return detail::spawn(*row_.batch, row_.index, values);
  }

  /// A new stream at each call.
  Random random() const { return Random{detail::next_key(*row_.batch, row_.index)}; }

  /// The message arrives in the next tick, once.
  template <class Content>
  void send(const Destination& to, Content message) const {
    detail::send(row_, to, detail::typed(message), 1);
  }

  /// The message arrives this many ticks from now, even if the sender is gone by then.
  template <class Content>
  void send_after(std::uint64_t ticks, const Destination& to, Content message) const {
    detail::send(row_, to, detail::typed(message), ticks);
  }

  /// Sends a message that can be replied to. If no reply has arrived `timeout` ticks from now, at least
  /// two, the message comes back as `Returned`. Only entities and the background worker can ask.
  template <class Content>
  RequestId request(const Destination& to, Content message, std::uint64_t timeout) const {
    return detail::request(row_, to, detail::typed(message), timeout);
  }

  /// Returns false, and sends nothing, if there was no request, this source has answered it already, or the
  /// answer would be too late.
  template <class Content>
  bool reply(const ReplyTo& to, Content answer) const {
    return detail::reply(row_, to, detail::typed(answer));
  }

  /// Makes this tick the last of the run.
  void end_run() const { detail::end_run(); }

  detail::Row row() const { return row_; }

 private:
  detail::Row row_;
};

/// The source that `Game::on_start` functions take.
class Start : public Source {
 public:
  using Source::Source;
};

/// The source that `Game::background` systems take.
class Background : public Source {
 public:
  using Source::Source;
};

}  // namespace shardless
