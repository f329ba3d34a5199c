#include "persistence/journal/journal_writer.hpp"

#include <utility>

namespace shardless::persistence {
namespace {

constexpr std::chrono::milliseconds write_after{250};
constexpr std::chrono::milliseconds stall_after{900};
constexpr std::size_t stall_above_bytes = std::size_t{64} << 20U;

std::size_t memory_of(std::span<const WorldInput> inputs) {
  std::size_t bytes = inputs.size_bytes();
  for (const WorldInput& input : inputs) bytes += input.bytes.size();
  return bytes;
}

}  // namespace

JournalWriter::JournalWriter(Storage& storage, Clock& clock, Segment blank, std::uint64_t durable_tick,
                             std::optional<std::uint64_t> pending_until)
    : storage_(&storage),
      clock_(&clock),
      blank_(std::move(blank)),
      pending_until_(pending_until),
      changed_(clock),
      durable_(durable_tick),
      thread_(clock.start([this] { work(); })) {}

JournalWriter::~JournalWriter() {
  {
    const std::scoped_lock lock{mutex_};
    stopping_ = true;
  }
  changed_.notify_all();
}

void JournalWriter::work() {
  std::unique_lock lock{mutex_};
  while (!failure_) {
    changed_.wait(lock, [&] { return open_ || !pending_.empty() || stopping_; });
    if (!open_ && pending_.empty()) return;
    changed_.wait_until(lock, opened_at_ + write_after, [&] { return hurried_ || stopping_; });
    const std::optional<Segment> segment = std::exchange(open_, std::nullopt);
    std::vector<WorldInput> pending = std::exchange(pending_, {});
    const std::size_t count = pending.size();
    writing_since_ = segment ? opened_at_ : clock_->now();
    hurried_ = false;
    lock.unlock();
    std::exception_ptr failure;
    try {
      write(segment, std::move(pending));
    } catch (...) {
      failure = std::current_exception();
    }
    lock.lock();
    failure_ = failure;
    if (!failure && segment) durable_ = segment->last_tick;
    if (!failure) unwritten_pending_ -= count;
    writing_since_.reset();
    changed_.notify_all();
  }
}

void JournalWriter::write(const std::optional<Segment>& segment, std::vector<WorldInput> pending) {
  if (segment) {
    storage_->append(seal_segment(*segment));
    std::erase_if(pending, [&](const WorldInput& input) { return input.tick <= segment->last_tick; });
    if (pending_until_ && *pending_until_ <= segment->last_tick) {
      storage_->drop_pending_inputs();
      pending_until_.reset();
    }
  }
  if (pending.empty()) return;
  pending_until_ = pending.back().tick;
  storage_->add_pending_inputs(seal_pending_inputs({.inputs = std::move(pending)}));
}

void JournalWriter::wait(std::unique_lock<std::mutex>& lock, std::uint64_t tick) {
  if (durable_ < tick && open_ && open_->first_tick <= tick) {
    hurried_ = true;
    changed_.notify_all();
  }
  changed_.wait(lock, [&] { return durable_ >= tick || failure_; });
  if (failure_) std::rethrow_exception(failure_);
}

void JournalWriter::add(std::uint64_t tick, TickRecord record, bool has_faults,
                        std::optional<std::string> state_hash) {
  std::unique_lock lock{mutex_};
  if (!open_) {
    open_ = blank_;
    open_->first_tick = tick;
    opened_at_ = clock_->now();
    open_bytes_ = 0;
    changed_.notify_all();
  }
  open_->last_tick = added_ = tick;
  open_->has_faults = open_->has_faults || has_faults;
  open_bytes_ += memory_of(record.inputs);
  std::ranges::move(record.inputs, std::back_inserter(open_->inputs));
  for (GatewayRecord& gateway : record.gateways)
    open_bytes_ += memory_of(open_->gateways.emplace_back(std::move(gateway)).inputs);
  if (state_hash) open_->hashes.emplace(tick, std::move(*state_hash));
  const bool behind =
      clock_->now() - writing_since_.value_or(opened_at_) > stall_after || open_bytes_ > stall_above_bytes;
  wait(lock, behind ? tick : 0);
}

void JournalWriter::add_pending(WorldInput input) {
  const std::scoped_lock lock{mutex_};
  if (failure_) std::rethrow_exception(failure_);
  pending_.push_back(std::move(input));
  ++unwritten_pending_;
  hurried_ = true;
  changed_.notify_all();
}

std::size_t JournalWriter::unwritten_pending() const {
  const std::scoped_lock lock{mutex_};
  return unwritten_pending_;
}

void JournalWriter::wait_for_pending() {
  std::unique_lock lock{mutex_};
  changed_.wait(lock, [&] { return unwritten_pending_ == 0 || failure_; });
  if (failure_) std::rethrow_exception(failure_);
}

void JournalWriter::hurry() {
  const std::scoped_lock lock{mutex_};
  hurried_ = hurried_ || open_.has_value();
  changed_.notify_all();
}

void JournalWriter::wait_for(std::uint64_t tick) {
  std::unique_lock lock{mutex_};
  wait(lock, std::min(tick, added_));
}

std::uint64_t JournalWriter::durable_tick() const {
  const std::scoped_lock lock{mutex_};
  return durable_;
}

}  // namespace shardless::persistence
