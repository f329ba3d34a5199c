#pragma once

#include "base/system/clock.hpp"

#include <shardless/client/client.hpp>

namespace shardless::client_side {

/// The calls that wait for their answers.
class PendingCalls {
 public:
  static constexpr std::size_t max_open = 4096;
  using Done = std::function<void(std::optional<Client::ByteView>)>;

  /// Returns the call's number. Throws `UsageError` past `max_open`.
  std::uint32_t open(std::string_view answer_type, Instant deadline, Done done);
  bool is_open(std::uint32_t number) const { return calls_.contains(number); }
  /// An answer of another type than was asked for counts as none.
  void answer(std::uint32_t number, std::string_view type, Client::ByteView bytes);
  void expire(Instant now);

 private:
  struct Call {
    std::string_view answer_type;
    Instant deadline;
    Done done;
  };

  std::map<std::uint32_t, Call> calls_;
  std::uint32_t last_number_ = 0;
};

}  // namespace shardless::client_side
