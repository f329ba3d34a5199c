#include "protocol/netcode/token_check.hpp"

#include <shardless/core/error.hpp>

#include <fmt/format.h>

namespace shardless::protocol {
namespace {

/// Clocks that are in step differ by less, and the client's next requests come within it.
constexpr double longest_wait_for_issue = 0.25;

/// Other user data, or a time in other units, lies after the token's end or at the very start of the epoch.
bool has_issue_time(UnixTime issued, std::uint64_t expires, UnixTime date) {
  constexpr std::uint64_t year_3000 = 32'503'680'000;
  // Milliseconds would give a thousandth of the date.
  constexpr std::uint64_t least_share = 500;
  return issued > UnixTime{} && unix_seconds(issued) <= std::min(expires, year_3000) &&
         unix_seconds(issued) >= std::min(expires, unix_seconds(date)) / least_share;
}

}  // namespace

TokenCheck::TokenCheck(std::vector<Address> own_addresses, std::size_t max_remembered, SpentTokens& spent,
                       UnixTime started)
    : own_addresses_(std::move(own_addresses)),
      max_remembered_(max_remembered),
      clock_(started),
      spent_(&spent) {}

void TokenCheck::observe(Instant now, UnixTime wall) {
  clock_.observe(now, wall);
  if (unknown_until_) return;
  unknown_until_ = clock_.start();
  for (const auto& [issued, tag] : spent_->entries()) {
    if (clock_.moment_of(issued) > clock_.start()) remember(tag, issued, {{}, true});
  }
}

double TokenCheck::lead_seconds(const PrivateToken& token) const {
  return std::chrono::duration<double>{token.user_data.issued - clock_.date()}.count();
}

std::optional<TokenRejection> TokenCheck::check_addresses(const ConnectionParameters& parameters) const {
  for (const Address& server : parameters.servers) {
    if (std::ranges::count(own_addresses_, server) != 0) continue;
    const std::string own = own_addresses_.front().text();
    return TokenRejection{
        Drop::wrong_server, Denial::wrong_server,
        parameters.servers.size() == 1
            ? fmt::format("its token names the server {}, but this one's public address is {}", server.text(),
                          own)
            : fmt::format("its token names {} servers, among them {}, and could be spent at each; it must "
                          "name only this one's public address, {}",
                          parameters.servers.size(), server.text(), own)};
  }
  return std::nullopt;
}

std::optional<TokenRejection> TokenCheck::check_times(const PrivateToken& token, std::uint64_t expires) {
  const UnixTime issued = token.user_data.issued;
  if (!has_issue_time(issued, expires, clock_.date())) {
    return TokenRejection{
        Drop::no_issue_time, Denial::no_issue_time,
        "its token lacks an issue time; bytes 8 to 15 of the user data must hold the time of "
        "issue in Unix microseconds, after the user id in bytes 0 to 7"};
  }
  clock_.compare_with(issued);
  const double lead = lead_seconds(token);
  const auto too_old = [&](std::string_view what) {
    return fmt::format(
        "its token {}, and was issued {:.1f} s ago by this server's clock; if it is fresh, the minter's "
        "clock "
        "is that far behind",
        what, -lead);
  };
  if (expires <= unix_seconds(clock_.date()))
    return TokenRejection{Drop::expired_token, Denial::expired, too_old("has expired")};
  if (clock_.moment_of(issued) <= unknown_until_) {
    return TokenRejection{
        Drop::token_before_start, Denial::before_start,
        too_old(unknown_until_ == clock_.start() ? "is from before the server's start"
                                                 : "is older than the max_remembered_tokens")};
  }
  if (lead > 0 && lead <= longest_wait_for_issue) return TokenRejection{Drop::token_from_future};
  return std::nullopt;
}

TokenCheck::Use TokenCheck::remember(const TokenTag& tag, UnixTime issued, const Use& use) {
  const auto [entry, is_new] = uses_.try_emplace(tag, use);
  const Use known = entry->second;
  // A time that is yet to come would lock everybody out until then, once the token is forgotten.
  if (is_new) by_age_.emplace(clock_.moment_of(std::min(issued, clock_.date())), tag);
  if (uses_.size() > max_remembered_) {
    const auto [age, oldest] = by_age_.extract(by_age_.begin()).value();
    unknown_until_ = std::max(unknown_until_.value(), age);
    uses_.erase(oldest);
  }
  return known;
}

std::optional<TokenRejection> TokenCheck::claim(const PrivateToken& token, std::uint64_t expires,
                                                const TokenTag& tag, const Peer& peer) {
  if (auto rejection = check_addresses(token.parameters)) return rejection;
  if (auto rejection = check_times(token, expires)) return rejection;
  const Use use = remember(tag, token.user_data.issued, {peer});
  if (use.peer != peer)
    return TokenRejection{Drop::replayed_token, Denial::spent,
                          "its token has been used before; each connection needs a fresh one"};
  // A request may be late, or doubled on its way.
  if (use.is_spent) return TokenRejection{Drop::replayed_token};
  return std::nullopt;
}

std::optional<TokenRejection> TokenCheck::spend(const PrivateToken& token, const TokenTag& tag) {
  const auto use = uses_.find(tag);
  if (use == uses_.end()) return TokenRejection{Drop::token_before_start};
  try {
    spent_->add({token.user_data.issued, tag});
  } catch (const Error& error) {
    // For any other token, the time of a restart does as well unless the clock is set back.
    if (lead_seconds(token) > 0) {
      return TokenRejection{
          Drop::token_from_future, Denial::from_future,
          fmt::format("the minter's clock is {:.1f} s ahead of this server's, so a restart would "
                      "let its token in again: {}",
                      lead_seconds(token), error.what())};
    }
  }
  use->second.is_spent = true;
  return std::nullopt;
}

}  // namespace shardless::protocol
