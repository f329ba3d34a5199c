#pragma once

#include "cell/messages/message_buffer.hpp"
#include "cell/messages/tallies.hpp"

#include <map>

namespace shardless {

/// An entity has been given a new value of a component that another layer writes.
struct Replacement {
  EntityId entity;
  TypeIndex component;
  /// The encoded value that it had, if only a field was edited.
  std::optional<Bytes> before{};

  static void describe(auto& field) {
    field("entity", &Replacement::entity);
    field("component", &Replacement::component);
    field("before", &Replacement::before);
  }
};

/// All that leaves a task, cell or worker at the end of a tick, other than entities.
struct Outbox {
  /// Arrives in the next tick.
  MessageBuffers now;
  /// Arrives later.
  MessageBuffers delayed;
  /// Copies of requests, which go back to their senders unless they are answered.
  MessageBuffers timeouts;
  /// Requests that need no time-out any more: the requester, and the request.
  std::vector<std::pair<EntityId, RequestId>> answered;
  /// Replies to clients that others may have given too. The background worker's host lets the first through.
  MessageBuffers client_replies;
  /// By channel: how many messages or events nothing has read.
  std::map<ChannelIndex, std::uint64_t> dropped;
  std::vector<PartialTally> tallies;
  /// Messages that have arrived, and wait for each layer's next run.
  std::vector<MessageBuffers> for_layers;
  std::vector<Replacement> replacements;
  /// See `Cell::tell_gateways`.
  std::vector<std::pair<CellInfo, Bytes>> for_gateways;
  bool ends_run = false;

  MessageBuffers& for_layer(std::size_t layer) {
    if (for_layers.size() <= layer) for_layers.resize(layer + 1);
    return for_layers[layer];
  }

  PartialTally& tally(std::size_t index) {
    if (tallies.size() <= index) tallies.resize(index + 1);
    return tallies[index];
  }

  /// Sends the message to the background worker if that reads such, and else counts it.
  void leave_unclaimed(const Channels& channels, ChannelIndex channel, const MessageRef& message);
  void count_dropped(const Channels& channels, ChannelIndex channel, std::uint64_t count = 1) {
    if (count != 0 && !channels[channel].is_optional) dropped[channel] += count;
  }

  /// Adds to `answered` the requests that these messages reply to.
  void note_replies(const MessageBuffers& messages);

  /// Leaves `other` empty.
  void absorb(Outbox& other);
};

}  // namespace shardless
