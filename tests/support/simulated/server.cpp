#include "support/simulated/server.hpp"

namespace shardless::simulation {
namespace {

constexpr std::size_t max_pending_messages = 65'536;
constexpr std::size_t max_pending_bytes = std::size_t{64} << 20U;

}  // namespace

void SimulatedServer::listen(const std::shared_ptr<Listener>& listener) {
  Listeners& listeners =
      listener->subject.find_first_of("*>") == std::string::npos ? literal_listeners_ : wildcard_listeners_;
  std::erase_if(listeners, [](const auto& entry) { return entry.second.expired(); });
  listeners.emplace(listener->subject, listener);
}

void SimulatedServer::publish(Connection& connection, const std::string& subject,
                              std::span<const std::byte> message) {
  if (!reaches(connection) || message.size() > max_payload_) return;
  clock_->run_at(arrival_after(connection.inward),
                 [server = shared_from_this(), &connection, subject,
                  bytes = std::make_shared<const Bytes>(message.begin(), message.end())] {
                   if (!server->reaches(connection)) return;
                   if (!connection.lacks_streams && server->streams_.stores(subject))
                     server->streams_.append(subject, *bytes, 0);
                   server->route(subject, bytes, connection.stranded);
                 });
}

void SimulatedServer::call(Connection& connection, std::function<void()> request) {
  struct Outcome {
    bool happened = false;
    std::exception_ptr error;
  };
  const auto outcome = std::make_shared<Outcome>();
  const bool is_lost =
      !reaches(connection) || connection.lacks_streams || random_.chance(faults_.failure_before);
  const bool is_late = random_.chance(faults_.failure_late);
  const bool answer_is_lost = random_.chance(faults_.failure_after);
  const Instant arrival = arrival_after(connection.inward);
  const Instant answer = arrival + latency();
  const Instant giving_up = answer + up_to(faults_.time_out);

  if (!is_lost) {
    clock_->run_at(is_late ? giving_up + latency() + up_to(faults_.time_out) : arrival,
                   [server = shared_from_this(), &connection, is_late, outcome, run = std::move(request)] {
                     // A late request has been inside the server all along.
                     if (is_late ? !server->running_ : !server->reaches(connection)) return;
                     outcome->happened = true;
                     try {
                       run();
                     } catch (const Error&) {
                       outcome->error = std::current_exception();
                     }
                   });
  }
  clock_->sleep_for(answer - clock_->now());
  if (!outcome->happened || is_late || answer_is_lost || !hears(connection)) {
    clock_->sleep_for(giving_up - clock_->now());
    throw nats::Unavailable("the simulated NATS server does not answer");
  }
  if (outcome->error) std::rethrow_exception(outcome->error);
}

std::optional<std::uint64_t> SimulatedServer::append(const std::string& subject,
                                                     const std::shared_ptr<const Bytes>& message,
                                                     std::uint64_t after) {
  // To the subject's subscribers it is a message like any other, stored or not.
  route(subject, message, false);
  if (after == 0) return store(subject, message, after);
  if (is_committing_) return std::nullopt;
  if (faults_.slow_commit == 0 || !streams_.ends_at(subject, after) || !random_.chance(faults_.slow_commit))
    return store(subject, message, after);
  is_committing_ = true;
  clock_->run_at(clock_->now() + up_to(faults_.longest_commit), [=, server = shared_from_this()] {
    server->is_committing_ = false;
    if (server->random_.chance(0.5)) server->store(subject, message, after);
  });
  throw nats::Unavailable("the simulated replicas are slow to agree");
}

std::optional<std::uint64_t> SimulatedServer::store(const std::string& subject,
                                                    const std::shared_ptr<const Bytes>& message,
                                                    std::uint64_t after) {
  const auto sequence = streams_.append(subject, *message, faults_.ignores_fences ? 0 : after);
  if (!sequence) return sequence;
  for (const auto& watcher : watchers_) watcher(subject, {*sequence, *message});
  return sequence;
}

void SimulatedServer::route(const std::string& subject, const std::shared_ptr<const Bytes>& message,
                            bool stranded) {
  const auto offer = [&](const std::shared_ptr<Listener>& listener) {
    if (listener && listener->connection->stranded == stranded) forward(listener, message);
  };
  const auto [first, end] = literal_listeners_.equal_range(subject);
  for (auto entry = first; entry != end; ++entry) offer(entry->second.lock());
  for (const auto& [pattern, listener] : wildcard_listeners_) {
    if (subject_matches(pattern, subject)) offer(listener.lock());
  }
}

Duration SimulatedServer::up_to(Duration most) { return Duration{random_.between(0, most.count())}; }

/// Never 0, so that an answer comes after its request.
Duration SimulatedServer::latency() { return std::max(faults_.delay + up_to(faults_.jitter), Duration{1}); }

Instant SimulatedServer::arrival_after(Instant& previous) {
  previous = std::max(previous, clock_->now() + latency());
  return previous;
}

void SimulatedServer::forward(const std::shared_ptr<Listener>& listener,
                              const std::shared_ptr<const Bytes>& message) {
  if (!hears(*listener->connection) || random_.chance(faults_.loss)) return;
  for (int copies = random_.chance(faults_.duplication) ? 2 : 1; copies > 0; --copies) {
    Instant arrival = arrival_after(listener->connection->outward);
    if (random_.chance(faults_.reordering)) arrival += up_to(faults_.reordering_delay);
    clock_->run_at(arrival, [server = shared_from_this(), weak = std::weak_ptr{listener}, message] {
      if (const auto alive = weak.lock()) server->hand_over(alive, message);
    });
  }
}

void SimulatedServer::hand_over(const std::shared_ptr<Listener>& listener,
                                const std::shared_ptr<const Bytes>& message) {
  if (!hears(*listener->connection) || listener->pending_messages == max_pending_messages ||
      listener->pending_bytes + message->size() > max_pending_bytes) {
    return;
  }
  ++listener->pending_messages;
  listener->pending_bytes += message->size();
  listener->connection->process->run_at(clock_->now(), [weak = std::weak_ptr{listener}, message] {
    const auto alive = weak.lock();
    if (!alive) return;
    --alive->pending_messages;
    alive->pending_bytes -= message->size();
    alive->handler(*message);
  });
}

}  // namespace shardless::simulation
