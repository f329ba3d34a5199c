#include "persistence/jetstream/retrying_stream.hpp"

#include <fmt/format.h>

namespace shardless::persistence {

RetryingStream::RetryingStream(nats::Broker& broker, Clock& clock, std::string_view purpose,
                               std::string world, JetStreamWorld::OnOutage on_outage)
    : broker_(&broker),
      clock_(&clock),
      world_(std::move(world)),
      stream_(fmt::format("shardless-{}-{}", purpose, world_)),
      prefix_(fmt::format("shardless-{}.{}", purpose, world_)),
      on_outage_(std::move(on_outage)) {}

auto RetryingStream::with_retries(const auto& call) {
  constexpr std::chrono::milliseconds pause{50};
  const Instant began = clock_->now();
  while (true) {
    std::optional<Outage> why;
    try {
      return call();
    } catch (const nats::Unavailable& error) {
      why.emplace(error, clock_->now() - began);
    }
    on_outage_(*why);
    clock_->sleep_for(pause);
  }
}

auto RetryingStream::on_stream(const auto& call) {
  if (!exists_ && !with_retries([&] { return broker_->has_stream(stream_); }))
    throw InputError(fmt::format("there is no world '{}' on that NATS server", world_));
  exists_ = true;
  return with_retries(call);
}

std::size_t RetryingStream::chunk_size() const {
  constexpr std::size_t largest_message = std::size_t{256} << 10U;
  constexpr std::size_t header_bytes = 96;
  const std::size_t payload = std::min(broker_->max_payload(), largest_message);
  if (payload <= header_bytes) throw Error(fmt::format("a max_payload of {} bytes is too small", payload));
  return payload - header_bytes;
}

void RetryingStream::create() {
  with_retries([&] { broker_->create_stream(stream_, prefix_); });
  exists_ = true;
}

std::optional<std::uint64_t> RetryingStream::append(const std::string& subject, const Bytes& message,
                                                    std::uint64_t after) {
  return on_stream([&] {
    const auto sequence = broker_->append(prefix_ + '.' + subject, message, after);
    // What is in the way may be an earlier try of this very message, and may never be stored.
    if (!sequence && broker_->last_sequence(stream_) == after)
      throw nats::Unavailable(
          fmt::format("the replicas of the stream {} have yet to agree on a write", stream_));
    return sequence;
  });
}

void RetryingStream::append_if_empty(const std::string& subject, const Bytes& message) {
  on_stream([&] {
    if (broker_->last_sequence(stream_) == 0) broker_->append(prefix_ + '.' + subject, message, 0);
  });
}

std::uint64_t RetryingStream::last_sequence() {
  return on_stream([&] { return broker_->last_sequence(stream_); });
}

std::optional<RetryingStream::Stored> RetryingStream::next(const std::string& subject, std::uint64_t from) {
  return on_stream([&] { return broker_->next(stream_, prefix_ + '.' + subject, from); });
}

std::vector<RetryingStream::Stored> RetryingStream::range(const std::string& subject, std::uint64_t from,
                                                          std::uint64_t before) {
  return on_stream([&] { return broker_->range(stream_, prefix_ + '.' + subject, from, before); });
}

void RetryingStream::erase(std::uint64_t sequence) {
  on_stream([&] { broker_->erase(stream_, sequence); });
}

void RetryingStream::erase_between(const std::string& subject, std::uint64_t from, std::uint64_t before) {
  on_stream([&] { broker_->erase_between(stream_, prefix_ + '.' + subject, from, before); });
}

void RetryingStream::purge(const std::string& subject, std::uint64_t before) {
  on_stream([&] { broker_->purge(stream_, prefix_ + '.' + subject, before); });
}

void RetryingStream::purge_if_available(const std::string& subject, std::uint64_t before) {
  try {
    broker_->purge(stream_, prefix_ + '.' + subject, before);
  } catch (const nats::Unavailable&) {
    return;
  }
}

}  // namespace shardless::persistence
