#include "cell/messages/outbox.hpp"

#include <utility>

namespace shardless {

void Outbox::leave_unclaimed(const Channels& channels, ChannelIndex channel, const MessageRef& message) {
  if (const auto unclaimed = channels[channel].unclaimed) {
    now.buffer(channels, *unclaimed).add_copy(message);
  } else {
    count_dropped(channels, channel);
  }
}

void Outbox::note_replies(const MessageBuffers& messages) {
  messages.each([&](ChannelIndex, const MessageRef& message) {
    const Envelope& envelope = *message.envelope;
    if (envelope.answers_request())
      answered.emplace_back(EntityId{envelope.target}, RequestId{envelope.request});
  });
}

void Outbox::absorb(Outbox& other) {
  now.absorb(other.now);
  delayed.absorb(other.delayed);
  timeouts.absorb(other.timeouts);
  answered.insert(answered.end(), other.answered.begin(), other.answered.end());
  other.answered.clear();
  client_replies.absorb(other.client_replies);
  for (const auto& [channel, count] : other.dropped) dropped[channel] += count;
  other.dropped.clear();
  for (std::size_t index = 0; index < other.tallies.size(); ++index)
    tally(index).absorb(other.tallies[index]);
  for (std::size_t layer = 0; layer < other.for_layers.size(); ++layer)
    for_layer(layer).absorb(other.for_layers[layer]);
  std::ranges::move(other.replacements, std::back_inserter(replacements));
  other.replacements.clear();
  std::ranges::move(other.for_gateways, std::back_inserter(for_gateways));
  other.for_gateways.clear();
  ends_run = std::exchange(other.ends_run, false) || ends_run;
}

}  // namespace shardless
