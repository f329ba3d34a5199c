#include "cluster/wire/mpi_wire.hpp"

#ifdef SHARDLESS_WITH_MPI

#include "cluster/wire/wire_inbox.hpp"

#include <mpi.h>

#include <algorithm>
#include <array>
#include <thread>

namespace shardless::cluster {
namespace {

constexpr int finish_tag = MpiWire::last_lane + 1;
constexpr int leaving_tag = MpiWire::last_lane + 2;

/// Covers the hops of a round between workers that are all waiting.
constexpr std::chrono::microseconds spin_time{300};
constexpr std::chrono::microseconds shortest_pause{50};
constexpr std::chrono::microseconds longest_pause{1000};
/// A pause is this fraction of the silence so far, so it adds little to any wait.
constexpr int silence_per_pause = 8;

/// A size as MPI takes it. Its counts are `int`s, so a large message is one item of a type made to measure.
class Extent {
 public:
  explicit Extent(std::size_t size) {
    constexpr std::size_t block_size = std::size_t{1} << 20U;
    if (size < block_size) {
      count_ = static_cast<int>(size);
      return;
    }
    std::array<MPI_Datatype, 2> types{MPI_BYTE, MPI_BYTE};
    MPI_Type_contiguous(block_size, MPI_BYTE, types.data());
    const std::array counts{static_cast<int>(size / block_size), static_cast<int>(size % block_size)};
    const std::array<MPI_Aint, 2> offsets{0, static_cast<MPI_Aint>(size - size % block_size)};
    MPI_Type_create_struct(2, counts.data(), offsets.data(), types.data(), &type_);
    MPI_Type_commit(&type_);
    MPI_Type_free(types.data());
  }
  Extent(const Extent&) = delete;
  Extent& operator=(const Extent&) = delete;
  /// MPI keeps a type for as long as a request uses it.
  ~Extent() {
    if (type_ != MPI_BYTE) MPI_Type_free(&type_);
  }

  int count() const { return count_; }
  MPI_Datatype type() const { return type_; }

 private:
  int count_ = 1;
  MPI_Datatype type_ = MPI_BYTE;
};

bool is_complete(MPI_Request& request) {
  int complete = 0;
  MPI_Test(&request, &complete, MPI_STATUS_IGNORE);
  return complete != 0;
}

/// Open MPI moves a large message only while both ends are inside its calls, and none of its calls sleeps. So
/// a thread of ours polls: often while a message is under way, and ever more rarely in a silence. One mutex
/// covers all calls, since `MPI_THREAD_MULTIPLE` rules out some of its interconnects.
class PollingMpiWire final : public MpiWire {
 public:
  PollingMpiWire(WorkerIndex self, WorkerIndex workers)
      : self_(self), workers_(workers), sent_(workers), poller_(clock_->start([this] { run_poller(); })) {}
  ~PollingMpiWire() override;

  WorkerIndex self() const override { return self_; }
  WorkerIndex workers() const override { return workers_; }

  void send(WorkerIndex to, Lane lane, Bytes message) override;
  std::optional<Message> poll(Lane lane) override;
  Message receive(Lane lane) override;
  void hang_up() override { inbox_.hang_up(); }

  void finish(const Bytes& outcome) override;
  Bytes await_finish() override;
  [[noreturn]] void abort(int code) override;

 private:
  struct Transfer {
    Bytes bytes;
    MPI_Request request = MPI_REQUEST_NULL;
  };

  // All but `run_poller` need the mutex.
  void begin_send(WorkerIndex to, int tag, Bytes message);
  void tell_others(int tag, const Bytes& message);
  void begin_receives();
  void deliver(WorkerIndex from, int tag, Bytes message);
  void progress();
  bool is_transferring() const { return !sending_.empty() || !receiving_.empty(); }
  void wake_poller();
  void run_poller();

  Clock* clock_ = &system_clock();
  WorkerIndex self_;
  WorkerIndex workers_;
  WireInbox inbox_{*clock_};

  std::mutex mutex_;
  std::vector<Transfer> sending_;
  /// By sender and tag. A small message may be complete before the large one that it must follow.
  std::map<std::pair<WorkerIndex, int>, std::deque<Transfer>> receiving_;
  /// How many messages, by receiver.
  std::vector<std::uint64_t> sent_;
  std::uint64_t received_ = 0;

  std::optional<Bytes> outcome_;
  bool first_has_left_ = false;
  Condition ended_{*clock_};

  Instant last_activity_ = clock_->now();
  Instant polls_at_ = Instant::min();
  bool stopping_ = false;
  std::unique_ptr<Clock::Signal> poller_signal_ = clock_->make_signal();
  std::unique_ptr<Clock::Thread> poller_;
};

PollingMpiWire::~PollingMpiWire() {
  inbox_.hang_up();
  {
    const std::lock_guard lock{mutex_};
    if (!outcome_ && !first_has_left_) tell_others(leaving_tag, {});
    stopping_ = true;
    poller_signal_->notify_all();
  }
  poller_.reset();

  // MPI may be finalised only once every message is received, so each rank learns how many it was sent.
  std::uint64_t expected = 0;
  MPI_Request counting = MPI_REQUEST_NULL;
  MPI_Ireduce_scatter_block(sent_.data(), &expected, 1, MPI_UINT64_T, MPI_SUM, MPI_COMM_WORLD, &counting);
  while (!is_complete(counting) || received_ < expected || is_transferring()) {
    progress();
    clock_->sleep_for(is_transferring() ? shortest_pause : longest_pause);
  }
  MPI_Finalize();
}

void PollingMpiWire::send(WorkerIndex to, Lane lane, Bytes message) {
  check_recipient(*this, to);
  if (lane > last_lane) throw UsageError("MPI has no lane " + std::to_string(lane));
  const std::lock_guard lock{mutex_};
  begin_send(to, lane, std::move(message));
}

std::optional<Wire::Message> PollingMpiWire::poll(Lane lane) {
  if (auto message = inbox_.poll(lane)) return message;
  // If the mutex is taken, another thread is most likely doing just this.
  if (const std::unique_lock lock{mutex_, std::try_to_lock}) progress();
  return inbox_.poll(lane);
}

Wire::Message PollingMpiWire::receive(Lane lane) {
  const Instant spins_until = clock_->now() + spin_time;
  do {
    if (auto message = poll(lane)) return std::move(*message);
    std::this_thread::yield();
  } while (clock_->now() < spins_until);
  {
    const std::lock_guard lock{mutex_};
    wake_poller();
  }
  return inbox_.receive(lane);
}

void PollingMpiWire::finish(const Bytes& outcome) {
  const std::lock_guard lock{mutex_};
  if (self_ != 0 || outcome_) throw UsageError("only rank 0 finishes a run, and only once");
  outcome_ = outcome;
  tell_others(finish_tag, outcome);
}

Bytes PollingMpiWire::await_finish() {
  if (self_ == 0) throw UsageError("rank 0 cannot wait for itself to finish");
  std::unique_lock lock{mutex_};
  ended_.wait(lock, [&] { return outcome_ || first_has_left_; });
  if (!outcome_) throw Interrupted{};
  return *outcome_;
}

void PollingMpiWire::abort(int code) {
  const std::lock_guard lock{mutex_};
  MPI_Abort(MPI_COMM_WORLD, code);
  std::_Exit(code);
}

void PollingMpiWire::begin_send(WorkerIndex to, int tag, Bytes message) {
  Transfer transfer{std::move(message)};
  const Extent extent{transfer.bytes.size()};
  MPI_Isend(transfer.bytes.data(), extent.count(), extent.type(), static_cast<int>(to), tag, MPI_COMM_WORLD,
            &transfer.request);
  ++sent_[to];
  if (is_complete(transfer.request)) return;
  sending_.push_back(std::move(transfer));
  wake_poller();
}

void PollingMpiWire::tell_others(int tag, const Bytes& message) {
  for (WorkerIndex to = 0; to < workers_; ++to) {
    if (to != self_) begin_send(to, tag, message);
  }
}

void PollingMpiWire::begin_receives() {
  // A probe that finds nothing lets MPI read the network, and only the next one sees what came.
  for (int misses = 0; misses < 2;) {
    int found = 0;
    MPI_Message message = MPI_MESSAGE_NULL;
    MPI_Status status;
    MPI_Improbe(MPI_ANY_SOURCE, MPI_ANY_TAG, MPI_COMM_WORLD, &found, &message, &status);
    if (found == 0) {
      ++misses;
      continue;
    }
    MPI_Count size = 0;
    MPI_Get_elements_x(&status, MPI_BYTE, &size);
    Transfer& transfer = receiving_[{status.MPI_SOURCE, status.MPI_TAG}].emplace_back();
    transfer.bytes.resize(static_cast<std::size_t>(size));
    const Extent extent{transfer.bytes.size()};
    MPI_Imrecv(transfer.bytes.data(), extent.count(), extent.type(), &message, &transfer.request);
    ++received_;
  }
}

void PollingMpiWire::deliver(WorkerIndex from, int tag, Bytes message) {
  last_activity_ = clock_->now();
  if (tag <= last_lane) {
    inbox_.add(static_cast<Lane>(tag), {from, std::move(message)});
    return;
  }
  inbox_.hang_up();
  if (tag == finish_tag) outcome_ = std::move(message);
  if (tag == leaving_tag && from == 0) first_has_left_ = true;
  ended_.notify_all();
}

void PollingMpiWire::progress() {
  begin_receives();
  for (auto entry = receiving_.begin(); entry != receiving_.end();) {
    auto& [source, transfers] = *entry;
    for (; !transfers.empty() && is_complete(transfers.front().request); transfers.pop_front())
      deliver(source.first, source.second, std::move(transfers.front().bytes));
    entry = transfers.empty() ? receiving_.erase(entry) : std::next(entry);
  }
  for (Transfer& transfer : sending_) is_complete(transfer.request);
  std::erase_if(sending_, [](const Transfer& transfer) { return transfer.request == MPI_REQUEST_NULL; });
  if (is_transferring()) wake_poller();
}

void PollingMpiWire::wake_poller() {
  last_activity_ = clock_->now();
  if (polls_at_ <= last_activity_ + shortest_pause) return;
  polls_at_ = last_activity_;
  poller_signal_->notify_all();
}

void PollingMpiWire::run_poller() {
  std::unique_lock lock{mutex_};
  while (!stopping_) {
    progress();
    const Instant now = clock_->now();
    polls_at_ =
        now + std::clamp<Duration>((now - last_activity_) / silence_per_pause, shortest_pause, longest_pause);
    poller_signal_->wait_until(lock, polls_at_);
  }
}

}  // namespace

std::unique_ptr<MpiWire> open_mpi() {
  int initialised = 0;
  MPI_Initialized(&initialised);
  if (initialised != 0) throw UsageError("MPI can be started only once in a process");
  int level = 0;
  MPI_Init_thread(nullptr, nullptr, MPI_THREAD_SERIALIZED, &level);
  if (level < MPI_THREAD_SERIALIZED) {
    MPI_Finalize();
    throw Error("this MPI library does not support MPI_THREAD_SERIALIZED, which a cluster needs");
  }
  int rank = 0;
  int size = 0;
  MPI_Comm_rank(MPI_COMM_WORLD, &rank);
  MPI_Comm_size(MPI_COMM_WORLD, &size);
  return std::make_unique<PollingMpiWire>(rank, size);
}

}  // namespace shardless::cluster

#else

std::unique_ptr<shardless::cluster::MpiWire> shardless::cluster::open_mpi() {
  throw InputError(
      "this program was built without MPI; install libopenmpi-dev and build with SHARDLESS_WITH_MPI");
}

#endif
