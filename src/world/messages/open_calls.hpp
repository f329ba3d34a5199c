#pragma once

#include "cell/messages/message_buffer.hpp"

#include <map>

namespace shardless {

struct GameTypes;
struct TickInputs;
struct WorkerState;

/// The messages to services that no input has yet reported done or given up. Those of the whole world are on
/// the background worker's host, so that their limit does not depend on the layout.
class OpenCalls {
 public:
  /// Whatever the limit, for a call that a snapshot has open.
  void open(const Channels& channels, ChannelIndex channel, const MessageRef& message);
  /// Returns the call, if it was open.
  std::optional<MessageBuffer> close(std::uint64_t key);

  /// The message must last until `admit`. One that is open already is ignored.
  void offer(ChannelIndex channel, const MessageRef& message);
  /// Opens the offered calls in canonical order, as far as their types' limits allow, and refuses the rest.
  void admit(const GameTypes& types);
  /// Those of the last tick. They are still in flight, so a restored world refuses them again.
  const MessageBuffers& refused() const { return refused_; }

  std::size_t size() const { return by_key_.size(); }
  /// Calls `visit(channel, message)`.
  void each(const auto& visit) const {
    for (const auto& [key, buffer] : by_key_) visit(buffer.channel(), buffer[0]);
  }
  /// The same for those opened since `clear_added`.
  void each_new(const auto& visit) const {
    for (const std::uint64_t key : added_) visit(by_key_.at(key).channel(), by_key_.at(key)[0]);
  }
  void clear_added();

 private:
  /// A call's key is the `request` of its envelope.
  std::map<std::uint64_t, MessageBuffer> by_key_;
  std::map<ChannelIndex, std::size_t> counts_;
  std::vector<std::uint64_t> added_;
  std::map<ChannelIndex, std::vector<MessageRef>> offered_;
  MessageBuffers refused_;
};

/// At the start of a tick: closes the calls that its inputs name, and sends back those that were refused or
/// given up.
void close_calls(WorkerState& worker, const TickInputs& inputs);

/// In the first round. A cluster's workers each restore a share of the calls, and pass it on here.
void send_restored_calls(WorkerState& worker);
void receive_restored_calls(WorkerState& worker);

}  // namespace shardless
