#pragma once

#include <cstdint>
#include <deque>
#include <exception>
#include <functional>
#include <memory>

namespace shardless::client_side {

/// Keeps what a game's callbacks throw until the update that ran them is done. Unwinding through the client
/// would leave a packet half read.
class CallbackErrors {
 public:
  /// Any more are only counted.
  static constexpr std::size_t max_waiting = 64;

  void guard(const auto& call) {
    try {
      call();
    } catch (...) {
      ++count_;
      if (waiting_.size() < max_waiting) waiting_.push_back(std::current_exception());
    }
  }

  /// The result does not throw, and may be replaced while it runs. An empty callback stays empty.
  template <class... Arguments>
  std::function<void(Arguments...)> guarded(std::function<void(Arguments...)> callback) {
    if (!callback) return {};
    return [this, shared = std::make_shared<decltype(callback)>(std::move(callback))](
               Arguments... arguments) { guard([&, kept = shared] { (*kept)(arguments...); }); };
  }

  /// Throws the oldest that waits, if any does.
  void rethrow() {
    if (waiting_.empty()) return;
    const std::exception_ptr oldest = waiting_.front();
    waiting_.pop_front();
    std::rethrow_exception(oldest);
  }

  std::uint64_t count() const { return count_; }

 private:
  std::deque<std::exception_ptr> waiting_;
  std::uint64_t count_ = 0;
};

}  // namespace shardless::client_side
