#pragma once

#include <shardless/detail/cell/channel.hpp>
#include <shardless/sim/source.hpp>

#include <iterator>
#include <optional>

namespace shardless {

/// In place of a message type: those of that type that came back to their sender. See `ReturnReason`.
template <class Content>
struct Returned {};

/// In place of a message type, for the background worker: those that were sent to a dead entity, or that
/// nobody claimed. They arrive one tick later than they would have.
template <class Content>
struct Unclaimed {};

/// A message that has arrived; `*` and `->` give its value. As a source it stands for the entity that got
/// it, or the background worker, or else for itself.
template <class Content>
class Message : public Source {
  using Route = detail::Route;

 public:
  using Value = typename detail::ChannelTraits<Content>::Value;

  Message(detail::Row source, const detail::MessageRef& message) : Source(source), message_(&message) {}

  const Value& operator*() const { return *operator->(); }
  const Value* operator->() const { return static_cast<const Value*>(message_->value); }

  Sender sender() const {
    const Sender::Kind kind = envelope().sender_kind;
    return {kind, EntityId{kind == Sender::Kind::entity ? envelope().sender : 0},
            UserId{kind == Sender::Kind::user ? envelope().sender : 0}};
  }
  std::uint64_t sent_tick() const { return envelope().sent; }

  /// Where it was sent, if that was an `EntityId`, `UserId`, `Sphere`, `Box`, `Ray` or `NearestCell`. In a
  /// wrapping world an area is moved by whole sides so that it starts inside.
  template <class To>
  std::optional<To> sent_to() const {
    const auto only = [&](Route route, const auto& make) {
      return envelope().route == route ? std::optional<To>{make()} : std::nullopt;
    };
    const detail::Area* area = message_->area;
    if constexpr (std::is_same_v<To, EntityId> || std::is_same_v<To, UserId>) {
      return only(std::is_same_v<To, UserId> ? Route::user : Route::entity,
                  [&] { return To{envelope().target}; });
    } else if constexpr (std::is_same_v<To, Sphere>) {
      return only(Route::sphere, [&] { return To{area->from, area->radius}; });
    } else if constexpr (std::is_same_v<To, Box>) {
      return only(Route::box, [&] { return To{area->from, area->to}; });
    } else if constexpr (std::is_same_v<To, Ray>) {
      return only(Route::ray, [&] { return To{area->from, area->to, area->radius}; });
    } else {
      static_assert(std::is_same_v<To, NearestCell>, "shardless: for a topic, ask message.is_on(topic)");
      return only(Route::nearest_cell, [&] { return To{area->from}; });
    }
  }
  bool is_on(Topic topic) const {
    return envelope().route == Route::topic && envelope().target == topic.hash();
  }

  /// The request that this is, or answers.
  RequestId request_id() const { return {envelope().request}; }
  bool is_request() const { return envelope().role == detail::Envelope::Role::request; }

  /// Names no request unless this is one that still waits for its reply.
  ReplyTo reply_to() const {
    if (!is_request() || reason() != ReturnReason::none) return {};
    return detail::reply_to(row(), envelope());
  }
  using Source::reply;
  template <class Answer>
  bool reply(Answer answer) const {
    return reply(reply_to(), std::move(answer));
  }

  ReturnReason reason() const { return envelope().reason; }
  /// The entity whose inbox was full.
  EntityId refused_by() const {
    return reason() == ReturnReason::inbox_full ? envelope().refused_by : EntityId{};
  }

 private:
  const detail::Envelope& envelope() const { return *message_->envelope; }

  const detail::MessageRef* message_;
};

/// A range of `Message`, in canonical order, that are for no entity: those for the background worker in its
/// systems, and elsewhere those for this cell, as the `NearestCell` or by a topic of its own.
template <class Content>
class Mail {
 public:
  class Iterator {
   public:
    explicit Iterator(const detail::MailView& view) : view_(&view) {}
    Message<Content> operator*() const {
      detail::MessageCursor::move_to(view_->messages[index_]);
      return {{&view_->sources, view_->sources.size == 1 ? 0 : index_}, view_->messages[index_]};
    }
    Iterator& operator++() {
      ++index_;
      return *this;
    }
    bool operator==(std::default_sentinel_t /*end*/) const { return index_ == view_->messages.size(); }

   private:
    const detail::MailView* view_;
    std::uint32_t index_ = 0;
    detail::MessageCursor cursor_;
  };

  explicit Mail(const detail::MailView& view) : view_(&view) {}

  Iterator begin() const { return Iterator{*view_}; }
  std::default_sentinel_t end() const { return {}; }
  std::size_t size() const { return view_->messages.size(); }
  bool empty() const { return size() == 0; }

 private:
  const detail::MailView* view_;
};

}  // namespace shardless
