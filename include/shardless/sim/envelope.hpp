#pragma once

#include <shardless/core/bytes.hpp>
#include <shardless/sim/destination.hpp>

namespace shardless {

/// The longest delay or time-out, in ticks.
inline constexpr std::uint64_t max_delay = UINT32_MAX;
/// How many messages and events one entity may send in one system in one tick.
inline constexpr std::uint32_t max_sends = 1U << 20U;

/// A message for games that do their own encoding.
struct RawMessage {
  std::uint32_t kind = 0;
  Bytes bytes{};

  static void describe(auto& field) {
    field("kind", &RawMessage::kind);
    field("bytes", &RawMessage::bytes);
  }
};

/// Who sent a message.
struct Sender {
  /// `world` is the start of the world, a cell, or a message that a cell handled.
  enum class Kind : std::uint8_t { user, service, background, world, entity };

  Kind kind = Kind::world;
  /// None unless `kind` is `entity`.
  EntityId entity{};
  /// Only if `kind` is `user`.
  UserId user{};
};

/// Ties a reply or a time-out to its request. The default value names none.
struct RequestId {
  std::uint64_t value = 0;

  explicit constexpr operator bool() const { return value != 0; }
  friend constexpr auto operator<=>(RequestId, RequestId) = default;
  static void describe(auto& field) { field("value", &RequestId::value); }
};

/// All that a reply needs. A component can keep it, to answer in a later tick.
struct ReplyTo {
  /// None for the background worker, and for a client.
  EntityId requester{};
  RequestId request{};
  /// The tick in which the time-out arrives, unless a reply was sent before it.
  std::uint64_t deadline = 0;
  /// Whose client has asked, if one has.
  UserId caller{};
  /// Which receiver's it is, if the request went to an area, a topic or a user.
  EntityId receiver{};

  static void describe(auto& field) {
    field("requester", &ReplyTo::requester);
    field("request", &ReplyTo::request);
    field("deadline", &ReplyTo::deadline);
    field("caller", &ReplyTo::caller);
    field("receiver", &ReplyTo::receiver);
  }
};

/// Why a message came back to its sender.
enum class ReturnReason : std::uint8_t {
  none,
  inbox_full,
  timed_out,
  /// Too many calls of its type were open. The service has not seen it.
  service_full,
  /// The service gave it up.
  service_failed,
};

namespace detail {

/// All of a message but its value and area.
struct Envelope {
  enum class Role : std::uint8_t { plain, request, reply };

  std::uint64_t sender = 0;
  std::uint64_t sent = 0;
  /// An entity, user or topic, or else where the area is kept.
  std::uint64_t target = 0;
  std::uint64_t request = 0;
  /// Whose inbox was full or, in a reply, `ReplyTo::receiver`.
  EntityId refused_by{};
  /// Only once it has arrived and waits for a layer's next run.
  EntityId recipient{};
  std::uint32_t ordinal = 0;
  /// From `sent` to the arrival of a delayed message, or to the deadline of a request or its reply.
  std::uint32_t ticks = 1;
  std::uint16_t system = 0;
  Sender::Kind sender_kind = Sender::Kind::world;
  Route route = Route::entity;
  Role role = Role::plain;
  ReturnReason reason = ReturnReason::none;

  /// Whether a time-out waits for it. A client keeps its own.
  bool answers_request() const { return role == Role::reply && route != Route::client; }
  bool has_area() const { return detail::has_area(route); }

  static void describe(auto& field) {
    field("sender", &Envelope::sender);
    field("sent", &Envelope::sent);
    field("target", &Envelope::target);
    field("request", &Envelope::request);
    field("refused_by", &Envelope::refused_by);
    field("recipient", &Envelope::recipient);
    field("ordinal", &Envelope::ordinal);
    field("ticks", &Envelope::ticks);
    field("system", &Envelope::system);
    field("sender_kind", &Envelope::sender_kind);
    field("route", &Envelope::route);
    field("role", &Envelope::role);
    field("reason", &Envelope::reason);
  }
};

/// Points at a message, which stays where its sender left it.
struct MessageRef {
  const Envelope* envelope;
  const void* value;
  /// Null unless the envelope has an area.
  const Area* area;
};

}  // namespace detail
}  // namespace shardless
