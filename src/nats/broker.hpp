#pragma once

#include <shardless/core/bytes.hpp>
#include <shardless/core/error.hpp>

#include <functional>
#include <memory>
#include <optional>
#include <string>
#include <vector>

namespace shardless::nats {

/// NATS did not answer, or has no leader just now. What was asked may have happened, or may yet happen.
class Unavailable : public Error {
 public:
  using Error::Error;
};

/// JetStream has no room for a message. It still reads and deletes.
class StoreFull : public Error {
 public:
  using Error::Error;
};

/// What the engine uses of NATS: messages that may be lost, and JetStream's streams. Threads may call it at
/// the same time.
class Broker {
 public:
  /// It is called on another thread, for one message of its subscription at a time. It may publish, and must
  /// neither wait nor throw.
  using Handler = std::function<void(std::span<const std::byte> message)>;

  /// Once its destructor returns, the handler is not running and is never called again.
  class Subscription {
   public:
    Subscription() = default;
    Subscription(const Subscription&) = delete;
    Subscription& operator=(const Subscription&) = delete;
    virtual ~Subscription() = default;
  };

  struct Stored {
    /// Counts from 1 in each stream.
    std::uint64_t sequence;
    Bytes bytes;
  };

  /// How many sequences one `range` may span. Its answers must fit into a server's `max_pending` of 64 MiB.
  static constexpr std::uint64_t longest_range = 128;

  Broker() = default;
  Broker(const Broker&) = delete;
  Broker& operator=(const Broker&) = delete;
  virtual ~Broker() = default;

  /// For messages. It holds no secret.
  virtual const std::string& name() const = 0;
  /// The most bytes that `publish` and `append` take.
  virtual std::size_t max_payload() const = 0;

  /// Never throws, and drops what it cannot send. A process hears its own messages too.
  virtual void publish(const std::string& subject, std::span<const std::byte> message) = 0;
  virtual std::unique_ptr<Subscription> subscribe(const std::string& subject, Handler handler) = 0;

  // The rest wait for an answer. They throw `Unavailable` if trying again may help, and else `Error`.

  virtual bool has_stream(const std::string& stream) = 0;
  /// It keeps the subjects that begin with `prefix` and a dot. One that exists is left as it is.
  virtual void create_stream(const std::string& stream, const std::string& prefix) = 0;
  /// Returns the message's sequence. With `after` not 0, it stores nothing and returns none unless that is
  /// the last sequence of the whole stream. From nats-server 2.12, a message that the replicas have yet to
  /// agree on counts too, though no read finds it.
  virtual std::optional<std::uint64_t> append(const std::string& subject, std::span<const std::byte> message,
                                              std::uint64_t after) = 0;
  /// Of the last message that was ever stored, or 0.
  virtual std::uint64_t last_sequence(const std::string& stream) = 0;
  /// The first message of the subject at or after the sequence. The subject may end in `.>`.
  virtual std::optional<Stored> next(const std::string& stream, const std::string& subject,
                                     std::uint64_t from) = 0;
  virtual std::optional<Stored> last(const std::string& stream, const std::string& subject) = 0;
  /// The subject's messages from one sequence to before another, in order, and in one round trip.
  virtual std::vector<Stored> range(const std::string& stream, const std::string& subject, std::uint64_t from,
                                    std::uint64_t before) = 0;
  /// Does nothing if it is gone already.
  virtual void erase(const std::string& stream, std::uint64_t sequence) = 0;
  /// Drops the subject's messages before the sequence, or with 0 all of them. The subject may end in `.>`.
  virtual void purge(const std::string& stream, const std::string& subject, std::uint64_t before) = 0;
  /// The same, but it keeps those before `from`.
  virtual void erase_between(const std::string& stream, const std::string& subject, std::uint64_t from,
                             std::uint64_t before) = 0;
};

/// How many sequences to ask for next, after a `range` of `length` has found these. It grows for as long as
/// a fair share of what is asked for is there, and small.
std::uint64_t next_range_length(std::uint64_t length, std::span<const Broker::Stored> found);

}  // namespace shardless::nats
