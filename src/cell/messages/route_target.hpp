#pragma once

#include "cell/plan/channels.hpp"

namespace shardless {

using detail::Envelope;
using detail::Route;

/// Where a message is bound for now, which differs from its envelope once it is returned or unclaimed.
struct RouteTarget {
  Route route;
  std::uint64_t target;

  bool is_area() const { return detail::has_area(route) && route != Route::nearest_cell; }
  bool is_subscribed_to() const { return route == Route::user || route == Route::topic; }
  /// Users and topics share one kind of key.
  std::uint64_t key() const { return route == Route::user ? combine(golden_gamma, target) : target; }
};

inline RouteTarget route_target_of(const ChannelPlan& plan, const Envelope& envelope) {
  if (plan.channel.unclaimed) return {Route::background, 0};
  if (envelope.recipient) return {Route::entity, envelope.recipient.value};
  if (!plan.channel.returned) return {envelope.route, envelope.target};
  switch (envelope.sender_kind) {
    case Sender::Kind::user:
      return {Route::user, envelope.sender};
    case Sender::Kind::background:
      return {Route::background, 0};
    case Sender::Kind::service:
      return {Route::entity, 0};
    default:
      // No entity has the id of a cell or the start, so theirs end up unclaimed.
      return {Route::entity, envelope.sender};
  }
}

/// Whether no single cell can tell that nobody claimed the message. It then counts as unclaimed unless some
/// cell sends a receipt. Inputs are among these, since every worker is given all of them.
inline bool needs_receipt(const ChannelPlan& plan, const Envelope& envelope) {
  const RouteTarget destination = route_target_of(plan, envelope);
  return destination.is_area() || destination.is_subscribed_to() ||
         (destination.route == Route::entity && envelope.sender_kind <= Sender::Kind::service &&
          !envelope.recipient);
}

/// Whether a message that nobody claims is passed on or counted.
inline bool tracks_unclaimed(const ChannelPlan& plan) { return plan.unclaimed || !plan.is_optional; }

/// Whether a cell that claims the message must say so, since otherwise it would be passed on or counted.
inline bool must_report_claim(const ChannelPlan& plan, const Envelope& envelope) {
  return tracks_unclaimed(plan) && needs_receipt(plan, envelope);
}

}  // namespace shardless
