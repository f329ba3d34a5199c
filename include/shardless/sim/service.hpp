#pragma once

#include <shardless/sim/edit.hpp>
#include <shardless/sim/envelope.hpp>

#include <atomic>
#include <functional>
#include <memory>
#include <optional>

namespace shardless {

/// The most calls of one message type that a world can have open.
inline constexpr std::size_t max_open_calls = std::size_t{1} << 20U;

struct ServiceOptions {
  /// While the world has this many calls of the type open, new ones come back to their senders.
  std::size_t max_open_calls = shardless::max_open_calls;
};

/// One message from the world to a service. What the service sends back enters the world together, and
/// exactly once, if its function returns. If it throws, or the process dies first, the call is made again.
class Call {
 public:
  Call(std::uint64_t key, std::uint64_t tick, const Sender& sender, const ReplyTo& reply_to,
       std::uint64_t attempt = 1)
      : key_(key), tick_(tick), sender_(sender), reply_to_(reply_to), attempt_(attempt) {}

  /// Sixteen hexadecimal digits that are the same each time that this call is made, and differ from world to
  /// world. Store it with the effect, in one transaction, to tell a repeat.
  std::string key() const { return to_string(EntityId{key_}); }
  std::uint64_t sent_tick() const { return tick_; }
  const Sender& sender() const { return sender_; }
  /// 1, and one more for each time that the call has failed since the world was last resumed.
  std::uint64_t attempt() const { return attempt_; }

  /// Once the function returns, the call ends and goes back to its sender as `Returned`, with the reason
  /// `service_failed`. What it has sent is dropped, and `why` goes to the log.
  void give_up(std::string why) { given_up_ = std::move(why); }
  const std::optional<std::string>& given_up() const { return given_up_; }

  /// Goes to the entity that sent the call, or else to the background worker. An answer to a request that has
  /// timed out is `Unclaimed`.
  template <class Answer>
  void reply(const Answer& answer) {
    add(sender_.entity ? Destination{sender_.entity} : background_worker, reply_to_, answer);
  }

  template <class Content>
  void send(const Destination& to, const Content& message) {
    add(to, {}, message);
  }

  /// The inputs that carry what was sent.
  const std::vector<Bytes>& inputs() const { return inputs_; }

 private:
  template <class Content>
  void add(const Destination& to, const ReplyTo& reply_to, const Content& message) {
    ByteWriter out;
    encode(out, edit::detail::Kind::service_message);
    encode(out, reply_to);
    edit::detail::encode_message(out, to, message);
    inputs_.push_back(out.take());
  }

  std::uint64_t key_;
  std::uint64_t tick_;
  Sender sender_;
  ReplyTo reply_to_;
  std::uint64_t attempt_;
  std::optional<std::string> given_up_;
  std::vector<Bytes> inputs_;
};

namespace detail {

struct ServiceDefinition {
  std::string name;
  const ValueType* type;
  std::function<void(Call& call, const void* message)> handle;
  ServiceOptions options{};
  /// How many calls of worlds that have stopped are still in `handle`. Copies of a game share the count.
  std::shared_ptr<std::atomic<int>> left_running = std::make_shared<std::atomic<int>>(0);
};

}  // namespace detail
}  // namespace shardless
