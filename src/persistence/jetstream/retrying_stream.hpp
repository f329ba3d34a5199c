#pragma once

#include "persistence/jetstream/jetstream_world.hpp"

#include <atomic>

namespace shardless::persistence {

/// One of a world's streams, with subjects relative to it. Each call is as in `Broker`, but is tried again
/// until `on_outage` throws, and throws `InputError` if the stream was never made.
class RetryingStream {
 public:
  using Stored = nats::Broker::Stored;

  RetryingStream(nats::Broker& broker, Clock& clock, std::string_view purpose, std::string world,
                 JetStreamWorld::OnOutage on_outage);

  /// The most bytes of a body in one message.
  std::size_t chunk_size() const;

  void create();
  /// Returns none only if the stream has moved on from `after`.
  std::optional<std::uint64_t> append(const std::string& subject, const Bytes& message, std::uint64_t after);
  /// Makes sure that the stream has had a message. Several may be added, and at any later time too.
  void append_if_empty(const std::string& subject, const Bytes& message);
  std::uint64_t last_sequence();
  std::optional<Stored> next(const std::string& subject, std::uint64_t from);
  std::vector<Stored> range(const std::string& subject, std::uint64_t from, std::uint64_t before);
  void erase(std::uint64_t sequence);
  void erase_between(const std::string& subject, std::uint64_t from, std::uint64_t before);
  void purge(const std::string& subject, std::uint64_t before);
  /// Tries once, and is silent about failure.
  void purge_if_available(const std::string& subject, std::uint64_t before);

 private:
  auto with_retries(const auto& call);
  auto on_stream(const auto& call);

  nats::Broker* broker_;
  Clock* clock_;
  std::string world_;
  std::string stream_;
  std::string prefix_;
  JetStreamWorld::OnOutage on_outage_;
  std::atomic<bool> exists_ = false;
};

}  // namespace shardless::persistence
