#include "gateway/backlog.hpp"

#include "sim/letters.hpp"

namespace shardless::gateway {

void Backlog::add(Deed deed, std::span<const std::byte> bytes) {
  if (!std::exchange(is_open_, true) || bundles_.back().deeds.size() == Bundle::max_deeds)
    bundles_.push_back({++last_serial_});
  Bundle& bundle = bundles_.back();
  deed.size = static_cast<std::uint32_t>(bytes.size());
  bundle.deeds.push_back(deed);
  bundle.bytes.insert(bundle.bytes.end(), bytes.begin(), bytes.end());
  bytes_ += sizeof deed + bytes.size();
}

std::vector<Bundle> Backlog::take_new() {
  is_open_ = false;
  const auto first =
      std::ranges::upper_bound(bundles_, std::exchange(uploaded_, last_serial_), {}, &Bundle::serial);
  return {first, bundles_.end()};
}

std::optional<Past> Backlog::rewind() {
  uploaded_ = 0;
  if (!published_) return std::nullopt;
  Past past{*published_, durable_};
  for (const auto& [number, tick] : ticks_)
    std::ranges::copy(tick.receipts, std::back_inserter(past.receipts));
  return past;
}

void Backlog::forget_up_to(std::uint64_t durable) {
  durable_ = std::max(durable_, durable);
  for (; !ticks_.empty() && ticks_.begin()->first <= durable_; ticks_.erase(ticks_.begin())) {
    for (const Receipt& receipt : ticks_.begin()->second.receipts) {
      for (; receipt.gateway == gateway_ && !bundles_.empty() && bundles_.front().serial <= receipt.serial;
           bundles_.pop_front()) {
        bytes_ -= (bundles_.front().deeds.size() * sizeof(Deed)) + bundles_.front().bytes.size();
      }
    }
  }
}

bool Backlog::confirm(std::uint64_t tick, const Ledger& ledger) {
  // The tick's own dispatches are still to come.
  forget_up_to(std::min(ledger.durable, tick - 1));
  current_ = tick;
  is_first_run_ = tick > published_;
  if (is_first_run_) published_ = tick;
  if (tick <= durable_) return false;
  Tick& record = ticks_[tick];
  record.receipts = ledger.receipts;
  return std::exchange(record.input_hash, ledger.input_hash) != ledger.input_hash && !is_first_run_;
}

bool Backlog::is_new(const Dispatch& dispatch) {
  if (current_ <= durable_) return false;
  const std::uint64_t heading =
      combine(identity_of(dispatch.envelope), dispatch.envelope.target + dispatch.type);
  return ticks_[current_].dispatched.insert(content_hash(dispatch.bytes, heading)).second || is_first_run_;
}

}  // namespace shardless::gateway
