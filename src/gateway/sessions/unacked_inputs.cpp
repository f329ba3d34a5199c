#include "gateway/sessions/unacked_inputs.hpp"

#include "cell/messages/message_buffer.hpp"

namespace shardless::gateway {

void UnackedInputs::add(ClientEvent event, std::span<const std::byte> bytes) {
  if (!std::exchange(is_open_, true) || batches_.back()->events.size() == InputBatch::max_events)
    batches_.push_back(std::make_shared<InputBatch>(InputBatch{++last_serial_}));
  InputBatch& batch = *batches_.back();
  event.size = static_cast<std::uint32_t>(bytes.size());
  batch.events.push_back(event);
  batch.bytes.insert(batch.bytes.end(), bytes.begin(), bytes.end());
  bytes_ += sizeof event + bytes.size();
}

std::vector<SharedBatch> UnackedInputs::take_new() {
  is_open_ = false;
  const auto first =
      std::ranges::upper_bound(batches_, std::exchange(uploaded_, last_serial_), {}, &InputBatch::serial);
  return {first, batches_.end()};
}

std::optional<ResumeState> UnackedInputs::rewind() {
  uploaded_ = 0;
  if (!published_) return std::nullopt;
  ResumeState resume{
      .published = *published_, .durable = durable_, .confirmed = std::max(current_, durable_)};
  for (const auto& [number, tick] : ticks_)
    std::ranges::copy(tick.batch_acks, std::back_inserter(resume.batch_acks));
  return resume;
}

void UnackedInputs::forget_up_to(std::uint64_t durable) {
  durable_ = std::max(durable_, durable);
  for (; !ticks_.empty() && ticks_.begin()->first <= durable_; ticks_.erase(ticks_.begin())) {
    for (const BatchAck& batch_ack : ticks_.begin()->second.batch_acks) {
      for (;
           batch_ack.gateway == gateway_ && !batches_.empty() && batches_.front()->serial <= batch_ack.serial;
           batches_.pop_front()) {
        bytes_ -= (batches_.front()->events.size() * sizeof(ClientEvent)) + batches_.front()->bytes.size();
      }
    }
  }
}

bool UnackedInputs::confirm(std::uint64_t tick, const TickAck& ack) {
  // The tick's own messages are still to come.
  forget_up_to(std::min(ack.durable, tick - 1));
  current_ = tick;
  is_first_run_ = tick > published_;
  if (is_first_run_) published_ = tick;
  if (tick <= durable_) return false;
  Tick& record = ticks_[tick];
  record.batch_acks = ack.batch_acks;
  return std::exchange(record.input_hash, ack.input_hash) != ack.input_hash && !is_first_run_;
}

bool UnackedInputs::is_new(const OutboundMessage& message) {
  if (current_ <= durable_) return false;
  const std::uint64_t envelope_hash =
      combine(identity_of(message.envelope), message.envelope.target + message.type);
  return ticks_[current_].message_hashes.insert(content_hash(message.bytes, envelope_hash)).second ||
         is_first_run_;
}

}  // namespace shardless::gateway
