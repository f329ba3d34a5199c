#include "client/pending_calls.hpp"

#include <fmt/format.h>

namespace shardless::client_side {

std::uint32_t PendingCalls::open(std::string_view answer_type, Instant deadline, Done done) {
  if (calls_.size() == max_open)
    throw UsageError(fmt::format("a client has at most {} calls open", max_open));
  last_number_ = (last_number_ % UINT32_MAX) + 1;
  calls_[last_number_] = {answer_type, deadline, std::move(done)};
  return last_number_;
}

void PendingCalls::answer(std::uint32_t number, std::string_view type, Client::ByteView bytes) {
  if (const auto call = calls_.extract(number))
    call.mapped().done(type == call.mapped().answer_type ? std::optional{bytes} : std::nullopt);
}

void PendingCalls::expire(Instant now) {
  std::vector<std::uint32_t> expired;
  for (const auto& [number, call] : calls_) {
    if (call.deadline <= now) expired.push_back(number);
  }
  for (const std::uint32_t number : expired) answer(number, {}, {});
}

}  // namespace shardless::client_side
