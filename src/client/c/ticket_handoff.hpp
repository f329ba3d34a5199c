#pragma once

#include <shardless/core/error.hpp>
#include <shardless/replicate/ticket.hpp>

#include <condition_variable>
#include <optional>
#include <utility>

namespace shardless::c {

/// Passes a ticket from the caller to the thread that waits for one. A game engine then has no callback from
/// a thread that it does not know.
class TicketHandoff {
 public:
  Ticket wait() {
    std::unique_lock lock{mutex_};
    is_wanted_ = !ticket_;
    changed_.wait(lock, [&] { return ticket_ || is_closed_; });
    if (!ticket_) throw Error("no ticket was given");
    return *std::exchange(ticket_, std::nullopt);
  }

  /// True once for each wait.
  bool take_request() {
    const std::scoped_lock lock{mutex_};
    return std::exchange(is_wanted_, false);
  }

  void give(Ticket ticket) {
    const std::scoped_lock lock{mutex_};
    ticket_ = std::move(ticket);
    is_wanted_ = false;
    changed_.notify_all();
  }

  void close() {
    const std::scoped_lock lock{mutex_};
    is_closed_ = true;
    changed_.notify_all();
  }

 private:
  std::mutex mutex_;
  std::condition_variable changed_;
  std::optional<Ticket> ticket_;
  bool is_wanted_ = false;
  bool is_closed_ = false;
};

}  // namespace shardless::c
