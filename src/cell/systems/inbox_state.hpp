#pragma once

#include "cell/systems/ordinals.hpp"
#include "cell/systems/query_state.hpp"

namespace shardless::detail {

/// One `Inbox` or `Drain` of one system in one cell.
class InboxState {
 public:
  InboxState(QueryState& query, ChannelIndex channel) : query_(&query), channel_(channel) {}

  /// Finds this tick's deliveries. The query must be bound.
  void bind();

  std::span<const Delivered> open();
  Delivered delivered_to(Row entity) const;

 private:
  std::span<const Delivery> visible(const Batch& batch, std::span<const Delivery> all);

  QueryState* query_;
  ChannelIndex channel_;
  /// By table.
  std::vector<Delivered> delivered_;
  /// What they point into if the cell has exclusions.
  std::vector<std::vector<Delivery>> visible_;
  std::atomic<bool> opened_ = false;
};

/// One `Mail` of one system in one cell.
class MailState {
 public:
  /// The background worker is the source of all that it does for its mail.
  const MailView& bind(std::span<const MessageRef> messages, const Batch& background);

  /// Each message is a source. `salt` tells apart two readers in one system, and `cell` those of a message
  /// that reaches several cells.
  const MailView& bind(std::vector<MessageRef> messages, std::uint64_t salt, std::uint64_t cell);

  const MailView& view() const { return view_; }

 private:
  std::vector<MessageRef> messages_;
  std::vector<EntityId> sources_;
  Ordinals ordinals_;
  MailView view_{};
};

}  // namespace shardless::detail
