#include "cell/systems/inbox_state.hpp"

#include "cell/systems/system_run.hpp"

namespace shardless::detail {
namespace {

/// Every system that pushes the events has finished, and only one drains them.
void gather_events(CellData& cell, ChannelIndex channel) {
  Mailbox& box = cell.mail[channel];
  for (const std::size_t producer : cell.plan().channels[channel].producers) {
    for (const auto& task : cell.runs[producer]->tasks()) {
      for (const MessageBuffer& buffer : task->events.buffers()) {
        for (std::uint32_t index = 0; buffer.channel() == channel && index < buffer.size(); ++index) {
          const std::uint64_t place = box.messages.emplace_back(buffer[index]).envelope->target;
          box.deliver({static_cast<std::uint32_t>(place >> 32U), static_cast<std::uint32_t>(place)},
                      static_cast<std::uint32_t>(box.messages.size() - 1));
        }
      }
    }
  }
  box.sort(cell.store, false);
}

}  // namespace

std::span<const Delivery> InboxState::visible(const Batch& batch, std::span<const Delivery> all) {
  const SystemRun& run = query_->run();
  if (!run.cell().exclusions.any()) return all;
  if (const auto& window = run.cell().exclusions.window;
      window && !window->deliveries.empty() && window->channel == channel_ && window->index == batch.table)
    all = window->deliveries;
  std::vector<Delivery>& seen = visible_.emplace_back();
  run.cell().exclusions.each_range(run.system(), run.cell().store.table(batch.table),
                                   [&](std::uint32_t first, std::uint32_t last) {
                                     auto next = std::ranges::lower_bound(all, first, {}, &Delivery::row);
                                     for (; next != all.end() && next->row < last; ++next) {
                                       if ((next->message & withheld_bit) == 0) seen.push_back(*next);
                                     }
                                   });
  return seen;
}

void InboxState::bind() {
  CellData& cell = query_->run().cell();
  const Channels& channels = cell.plan().channels;
  const Mailbox& box = cell.mail[channel_];
  if (channels[channel_].is_event() && box.messages.empty()) gather_events(cell, channel_);
  opened_.store(false, std::memory_order_relaxed);
  delivered_.clear();
  visible_.clear();
  std::size_t count = 0;
  for (const Batch& batch : query_->batches()) {
    if (batch.table >= box.by_table.size()) continue;
    const std::span<const Delivery> deliveries = visible(batch, box.by_table[batch.table]);
    if (!deliveries.empty()) delivered_.push_back({&batch, box.messages.data(), deliveries});
    count += deliveries.size();
  }
  if (channels[channel_].is_event())
    query_->run().tasks().front()->outbox.count_dropped(channels, channel_, box.messages.size() - count);
}

std::span<const Delivered> InboxState::open() {
  if (opened_.load(std::memory_order_acquire) || query_->plan().filter.writes.empty()) return delivered_;
  const std::scoped_lock lock{query_->run().marking()};
  for (const auto& [batch, messages, deliveries] : delivered_) {
    for (auto next = deliveries.begin(); next != deliveries.end();) {
      query_->mark_written(*batch, next->row, next->row + 1);
      const std::uint32_t next_chunk = ((next->row / chunk_rows) + 1) * chunk_rows;
      next = std::ranges::lower_bound(next, deliveries.end(), next_chunk, {}, &Delivery::row);
    }
  }
  opened_.store(true, std::memory_order_release);
  return delivered_;
}

Delivered InboxState::delivered_to(Row entity) const {
  const auto found = std::ranges::lower_bound(
      delivered_, entity.batch->table, {}, [](const Delivered& delivered) { return delivered.batch->table; });
  if (found == delivered_.end() || found->batch->table != entity.batch->table) return {};
  return {found->batch, found->messages,
          std::ranges::equal_range(found->deliveries, entity.index, {}, &Delivery::row)};
}

std::span<const Delivered> open(InboxState& inbox) { return inbox.open(); }

Delivered delivered_to(const InboxState& inbox, Row entity) {
  const Delivered delivered = inbox.delivered_to(entity);
  if (!delivered.deliveries.empty()) Task::current().last_inbox = delivered;
  return delivered;
}

const MailView& MailState::bind(std::span<const MessageRef> messages, const Batch& background) {
  return view_ = {messages, background};
}

const MailView& MailState::bind(std::vector<MessageRef> messages, std::uint64_t salt, std::uint64_t cell) {
  messages_ = std::move(messages);
  std::ranges::sort(messages_, in_canonical_order);
  sources_.clear();
  for (const MessageRef& message : messages_) {
    const bool reaches_one = message.envelope->route == Route::nearest_cell;
    sources_.push_back({combine(combine(identity_of(*message.envelope), salt), reaches_one ? 0 : cell)});
  }
  const auto count = static_cast<std::uint32_t>(messages_.size());
  ordinals_.reset(count);
  return view_ = {messages_,
                  {.ids = sources_.data(),
                   .ordinals = &ordinals_,
                   .size = count,
                   .kind = Sender::Kind::world,
                   .messages = messages_.data()}};
}

}  // namespace shardless::detail
