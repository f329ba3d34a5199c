#include "gateway/sessions/input_validator.hpp"

#include "cell/messages/message_buffer.hpp"
#include "protocol/format/message_kinds.hpp"

#include <fmt/format.h>

namespace shardless::gateway {

InputValidator::RateLimiter::RateLimiter(double per_second, double least_burst, Instant now)
    : per_second_(per_second), most_(std::max(10 * per_second, least_burst)), left_(most_), filled_(now) {}

bool InputValidator::RateLimiter::spend(double amount, Instant now, Duration silence_limit) {
  const Duration pause = now - std::exchange(filled_, now);
  // After a silence reliable messages come all at once, so the allowance must outlast the longest one.
  constexpr double seconds_to_catch_up = 5;
  const double most = std::max(
      {most_, left_, per_second_ * (in_seconds(std::min(pause, silence_limit)) + seconds_to_catch_up)});
  left_ = std::min(most, left_ + (per_second_ * in_seconds(pause)));
  if (left_ < amount) return false;
  left_ -= amount;
  return true;
}

InputValidator::InputValidator(const ReplicationSchema& schema, UserId user, std::uint64_t connection,
                               Duration silence_limit, Instant now)
    : schema_(&schema),
      user_(user),
      connection_(connection),
      silence_limit_(silence_limit),
      bytes_(schema.options().input_bytes_per_second, static_cast<double>(schema.protocol().max_message),
             now),
      flood_(flood_factor * schema.options().input_bytes_per_second,
             flood_factor * static_cast<double>(schema.protocol().max_message), now) {
  for (const double per_second : schema.rate_limits) messages_.emplace_back(per_second, 1, now);
}

void InputValidator::count_bytes(std::size_t bytes, Instant now) {
  if (flood_.spend(static_cast<double>(bytes), now, silence_limit_)) return;
  throw InputError(fmt::format("it sends over {} times input_bytes_per_second, which is {}", flood_factor,
                               schema_->options().input_bytes_per_second));
}

bool InputValidator::take(bool is_call, ByteReader& in, Instant now, ByteWriter& input) {
  double call_seconds = 0;
  if (is_call) {
    // The world takes the ids of requests to be unique.
    const auto call = in.number<std::uint32_t>();
    if (call <= last_call_)
      throw InputError(fmt::format("call {} follows call {}; their numbers must rise", call, last_call_));
    last_call_ = call;
    call_seconds = std::min(in.number<std::uint32_t>() / 1000.0, protocol::max_call_seconds);
  }
  const std::uint64_t index = in.count();
  if (index >= messages_.size())
    throw InputError(fmt::format("there is no client message of type {}", index));
  const protocol::WireType& type = schema_->wire_schema.from_clients[index];
  const ByteView value = in.raw(in.remaining());
  if (value.size() > type.max_bytes)
    throw InputError(
        fmt::format("a {} has {} bytes; its max_bytes is {}", type.name, value.size(), type.max_bytes));

  const bool is_too_frequent = !messages_[index].spend(1, now, silence_limit_);
  if (is_too_frequent || !bytes_.spend(static_cast<double>(value.size()), now, silence_limit_)) {
    if (type.reliability == Reliability::unreliable && !is_call) return false;
    throw InputError(is_too_frequent ? fmt::format("{} comes too often; its per_second is {}", type.name,
                                                   schema_->rate_limits[index])
                                     : fmt::format("it sends too much; input_bytes_per_second is {}",
                                                   schema_->options().input_bytes_per_second));
  }
  ByteReader fields{value};
  if (!protocol::skip_finite(type.shape, fields))
    throw InputError(fmt::format("a {} holds a number that is not finite", type.name));
  if (fields.remaining() != 0)
    throw InputError(fmt::format("a {} has {} bytes too many", type.name, fields.remaining()));

  encode(input, is_call ? edit::detail::Kind::client_call : edit::detail::Kind::message);
  if (is_call) {
    input.number((connection_ << 32U) | last_call_);
    input.number(static_cast<std::uint32_t>(std::max<std::uint64_t>(schema_->ticks_in(call_seconds), 2)));
  }
  encode(input, Route::user);
  encode(input, user_);
  encode(input, type.name);
  input.raw(value.data(), value.size());
  return true;
}

}  // namespace shardless::gateway
