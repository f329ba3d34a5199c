#include "support/simulated/streams.hpp"

#include <algorithm>

namespace shardless::simulation {

bool subject_matches(std::string_view pattern, std::string_view subject) {
  while (pattern != ">") {
    const std::size_t pattern_dot = pattern.find('.');
    const std::size_t subject_dot = subject.find('.');
    const std::string_view token = pattern.substr(0, pattern_dot);
    if (token != "*" && token != subject.substr(0, subject_dot)) return false;
    if (pattern_dot == std::string_view::npos || subject_dot == std::string_view::npos)
      return pattern_dot == subject_dot;
    pattern.remove_prefix(pattern_dot + 1);
    subject.remove_prefix(subject_dot + 1);
  }
  return true;
}

void SimulatedStreams::create(const std::string& stream, const std::string& prefix) {
  if (has(stream)) return;
  const std::string dotted = prefix + '.';
  const auto overlaps = [&](const auto& other) {
    return other.second.prefix.starts_with(dotted) || dotted.starts_with(other.second.prefix);
  };
  if (std::ranges::any_of(streams_, overlaps))
    throw Error("the subjects of the stream " + stream + " overlap those of another");
  streams_.emplace(stream, Stream{dotted});
}

std::optional<std::uint64_t> SimulatedStreams::append(const std::string& subject, const Bytes& message,
                                                      std::uint64_t after) {
  Stream* stream = stream_for(subject);
  // Nobody answers, just as when the stream has no leader.
  if (stream == nullptr) throw nats::Unavailable("no stream keeps the subject " + subject);
  if (after != 0 && after != stream->last_sequence) return std::nullopt;
  stream->messages.emplace(++stream->last_sequence, Entry{subject, message});
  return stream->last_sequence;
}

std::optional<SimulatedStreams::Stored> SimulatedStreams::next(const std::string& stream,
                                                               const std::string& subject,
                                                               std::uint64_t from) {
  const auto& messages = named(stream).messages;
  const auto found = std::find_if(messages.lower_bound(from), messages.end(), [&](const auto& entry) {
    return subject_matches(subject, entry.second.subject);
  });
  if (found == messages.end()) return std::nullopt;
  return Stored{found->first, found->second.bytes};
}

std::optional<SimulatedStreams::Stored> SimulatedStreams::last(const std::string& stream,
                                                               const std::string& subject) {
  const auto& messages = named(stream).messages;
  const auto found = std::find_if(messages.rbegin(), messages.rend(), [&](const auto& entry) {
    return subject_matches(subject, entry.second.subject);
  });
  if (found == messages.rend()) return std::nullopt;
  return Stored{found->first, found->second.bytes};
}

std::vector<SimulatedStreams::Stored> SimulatedStreams::range(const std::string& stream,
                                                              const std::string& subject, std::uint64_t from,
                                                              std::uint64_t before) {
  const auto& messages = named(stream).messages;
  std::vector<Stored> found;
  for (auto entry = messages.lower_bound(from); entry != messages.end() && entry->first < before; ++entry) {
    if (subject_matches(subject, entry->second.subject)) found.push_back({entry->first, entry->second.bytes});
  }
  return found;
}

void SimulatedStreams::erase_between(const std::string& stream, const std::string& subject,
                                     std::uint64_t from, std::uint64_t before) {
  std::erase_if(named(stream).messages, [&](const auto& entry) {
    return entry.first >= from && entry.first < before && subject_matches(subject, entry.second.subject);
  });
}

bool SimulatedStreams::ends_at(const std::string& subject, std::uint64_t sequence) {
  const Stream* stream = stream_for(subject);
  return stream != nullptr && stream->last_sequence == sequence;
}

SimulatedStreams::Stream& SimulatedStreams::named(const std::string& stream) {
  const auto found = streams_.find(stream);
  if (found == streams_.end()) throw Error("there is no stream " + stream);
  return found->second;
}

SimulatedStreams::Stream* SimulatedStreams::stream_for(const std::string& subject) {
  for (auto& [name, stream] : streams_) {
    if (subject.starts_with(stream.prefix)) return &stream;
  }
  return nullptr;
}

}  // namespace shardless::simulation
