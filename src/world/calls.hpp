#pragma once

#include "sim/letters.hpp"

#include <map>

namespace shardless {

/// The messages to services that one worker has sent, and that no input has yet reported done.
class OpenCalls {
 public:
  /// Does nothing for one that is open already. Throws `Error` past `max_open_calls`.
  void open(const Channels& channels, ChannelIndex channel, const Letter& letter);
  std::size_t size() const { return by_key_.size(); }
  void close(std::uint64_t key) { by_key_.erase(key); }

  /// Calls `visit(channel, letter)`.
  void each(const auto& visit) const {
    for (const auto& [key, parcel] : by_key_) visit(parcel.channel(), parcel[0]);
  }
  /// The same for those opened since `forget_news`.
  void each_new(const auto& visit) const {
    for (const std::uint64_t key : news_) visit(by_key_.at(key).channel(), by_key_.at(key)[0]);
  }
  void forget_news() { news_.clear(); }

 private:
  /// A call's key is the `request` of its envelope.
  std::map<std::uint64_t, Parcel> by_key_;
  std::vector<std::uint64_t> news_;
};

}  // namespace shardless
