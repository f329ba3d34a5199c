#include "world/calls.hpp"

#include <shardless/core/error.hpp>

#include <fmt/core.h>

namespace shardless {

void OpenCalls::open(const Channels& channels, ChannelIndex channel, const Letter& letter) {
  const auto [call, is_new] = by_key_.try_emplace(letter.envelope->request, channels, channel);
  if (!is_new) return;
  call->second.add_copy(letter);
  news_.push_back(call->first);
  if (by_key_.size() > max_open_calls) {
    throw Error(
        fmt::format("the services have fallen too far behind, on {} among others; max_open_calls is {}",
                    channels[channel].name, max_open_calls));
  }
}

}  // namespace shardless
