#pragma once

#include "nats/broker.hpp"

#include <map>

namespace shardless::simulation {

/// In a pattern, `*` stands for one token, and a final `>` for one or more.
bool subject_matches(std::string_view pattern, std::string_view subject);

/// JetStream's streams in memory. Its calls are those of a `nats::Broker`.
class SimulatedStreams {
 public:
  using Stored = nats::Broker::Stored;

  bool has(const std::string& stream) const { return streams_.contains(stream); }
  bool stores(const std::string& subject) { return stream_for(subject) != nullptr; }
  void create(const std::string& stream, const std::string& prefix);
  std::optional<std::uint64_t> append(const std::string& subject, const Bytes& message, std::uint64_t after);
  std::uint64_t last_sequence(const std::string& stream) { return named(stream).last_sequence; }
  std::optional<Stored> next(const std::string& stream, const std::string& subject, std::uint64_t from);
  std::optional<Stored> last(const std::string& stream, const std::string& subject);
  void erase(const std::string& stream, std::uint64_t sequence) { named(stream).messages.erase(sequence); }
  std::vector<Stored> range(const std::string& stream, const std::string& subject, std::uint64_t from,
                            std::uint64_t before);
  void erase_between(const std::string& stream, const std::string& subject, std::uint64_t from,
                     std::uint64_t before);
  /// Whether an `append` would be stored.
  bool ends_at(const std::string& subject, std::uint64_t sequence);

 private:
  struct Entry {
    std::string subject;
    Bytes bytes;
  };

  struct Stream {
    /// With its dot.
    std::string prefix;
    std::map<std::uint64_t, Entry> messages{};
    std::uint64_t last_sequence = 0;
  };

  Stream& named(const std::string& stream);
  Stream* stream_for(const std::string& subject);

  std::map<std::string, Stream> streams_;
};

}  // namespace shardless::simulation
