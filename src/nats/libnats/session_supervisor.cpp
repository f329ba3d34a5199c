#include "nats/libnats/session_supervisor.hpp"

#include "base/system/entropy.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <future>
#include <random>
#include <utility>

namespace shardless::nats {
namespace {

using std::chrono::milliseconds;

/// libnats allows 2 s for the socket and 2 s for the greeting.
constexpr milliseconds longest_handshake{4000};
/// A handshake that was left behind keeps a thread and a socket until the other end closes that.
constexpr int most_stalled_handshakes = 256;
constexpr milliseconds watch_interval{50};
constexpr milliseconds ping_after{1000};
constexpr milliseconds longest_pong{3000};
constexpr milliseconds reconnect_pause{100};
constexpr std::int64_t least_server_payload = 1024;

std::vector<NatsEndpoint> shuffled(std::vector<NatsEndpoint> servers) {
  std::ranges::shuffle(servers, std::mt19937_64{unique_id()});
  return servers;
}

}  // namespace

SessionSupervisor::SessionSupervisor(const NatsAddress& address, NatsOptions options, ConnectionLog log,
                                     OnLoss on_loss)
    : name_(address.text()),
      servers_(address.servers),
      options_(std::move(options)),
      log_(log ? std::move(log) : [](std::string_view) {}),
      on_loss_(std::move(on_loss)) {
  if (servers_.empty()) throw UsageError("a NATS address needs a server");
  const bool requires_tls = std::ranges::any_of(
      servers_, [](const NatsEndpoint& server) { return server.url.starts_with("tls:"); });
  for (NatsEndpoint& server : servers_) {
    if (server.secret.empty()) server.secret = secret_in_environment();
    if (requires_tls) server.url.replace(0, server.url.find(':'), "tls");
  }
  adopt(connect_to_any(shuffled(servers_)));
  thread_ = std::thread{[this] { supervise(); }};
}

SessionSupervisor::~SessionSupervisor() {
  {
    const std::scoped_lock lock{mutex_};
    is_stopping_ = true;
  }
  changed_.notify_all();
  thread_.join();
  session_->close();
}

std::shared_ptr<LibnatsSession> SessionSupervisor::session() const {
  const std::scoped_lock lock{mutex_};
  return session_;
}

void SessionSupervisor::throw_loss() const {
  const std::scoped_lock lock{mutex_};
  if (has_given_up_) throw Error(fmt::format("{} has closed the connection for good: {}", name_, failure_));
  throw Unavailable(failure_.empty() ? fmt::format("the connection to {} is lost", name_) : failure_);
}

void SessionSupervisor::add(const std::shared_ptr<Listener>& listener) {
  const std::scoped_lock lock{subscribing_};
  session()->subscribe(listener);
  listeners_.insert(listener);
}

void SessionSupervisor::remove(const std::shared_ptr<Listener>& listener) {
  const std::scoped_lock lock{subscribing_};
  listeners_.erase(listener);
  session()->unsubscribe(*listener);
}

bool SessionSupervisor::pause(milliseconds time) {
  std::unique_lock lock{mutex_};
  return !changed_.wait_for(lock, time, [&] { return is_stopping_; });
}

bool SessionSupervisor::finishes_within(milliseconds limit, std::function<void()> job) {
  std::packaged_task<void()> task{std::move(job)};
  std::future<void> result = task.get_future();
  ++*running_jobs_;
  std::thread thread{[task = std::move(task), running = running_jobs_]() mutable {
    task();
    --*running;
  }};
  // Time is counted in slices, so that a pause of this process does not count.
  constexpr milliseconds slice{200};
  for (milliseconds waited = slice; result.wait_for(slice) != std::future_status::ready; waited += slice) {
    if (waited < limit && pause({})) continue;
    thread.detach();
    return false;
  }
  thread.join();
  result.get();
  return true;
}

std::shared_ptr<LibnatsSession> SessionSupervisor::connect_to(const NatsEndpoint& server) {
  if (*running_jobs_ >= most_stalled_handshakes) {
    throw Unavailable(fmt::format("cannot connect to {}: {} handshakes are stalled, which is the limit",
                                  name_, most_stalled_handshakes));
  }
  const auto made = std::make_shared<std::shared_ptr<LibnatsSession>>();
  if (!finishes_within(longest_handshake, [made, server, options = options_, name = name_] {
        *made = std::make_shared<LibnatsSession>(server, options, name);
      })) {
    throw Unavailable(fmt::format("cannot connect to {}: the handshake with {} did not end within {} ms",
                                  name_, server.url, longest_handshake.count()));
  }
  if (const std::int64_t payload = (*made)->max_payload(); payload < least_server_payload) {
    throw InputError(fmt::format("{} has a max_payload of {} bytes; raise it to {} or more", name_, payload,
                                 least_server_payload));
  }
  return *made;
}

/// A refusal says more than a server that is away, so that is what it throws.
std::shared_ptr<LibnatsSession> SessionSupervisor::connect_to_any(const std::vector<NatsEndpoint>& servers) {
  std::exception_ptr refusal;
  std::exception_ptr outage;
  for (const NatsEndpoint& server : servers) {
    try {
      return connect_to(server);
    } catch (const Unavailable&) {
      outage = std::current_exception();
    } catch (const InputError&) {
      refusal = std::current_exception();
    }
    if (!pause({})) break;
  }
  std::rethrow_exception(refusal ? refusal : outage);
}

void SessionSupervisor::adopt(std::shared_ptr<LibnatsSession> session) {
  const std::scoped_lock subscribing{subscribing_};
  for (const auto& listener : listeners_) session->subscribe(listener);
  max_payload_ = session->max_payload();
  const std::scoped_lock lock{mutex_};
  session_.swap(session);
  failure_.clear();
}

/// Returns once it is closed or silent. libnats's own pings pause when the wall clock is stepped back.
void SessionSupervisor::watch(const std::shared_ptr<LibnatsSession>& session) {
  std::uint64_t received = 0;
  for (milliseconds quiet{}; pause(watch_interval) && session->is_open(); quiet += watch_interval) {
    if (const std::int64_t now = session->max_payload(); now >= least_server_payload) max_payload_ = now;
    if (const std::uint64_t now = session->messages_received(); std::exchange(received, now) != now)
      quiet = {};
    if (quiet < ping_after) continue;
    if (!finishes_within(longest_pong, [session] { session->flush(std::chrono::minutes{1}); })) return;
    quiet = {};
  }
}

bool SessionSupervisor::reconnect(const LibnatsSession& lost) {
  std::vector<NatsEndpoint> servers = servers_;
  for (NatsEndpoint& other : lost.other_servers()) {
    if (std::ranges::count(servers, other.url, &NatsEndpoint::url) == 0) servers.push_back(std::move(other));
  }
  servers = shuffled(std::move(servers));
  std::ranges::stable_partition(servers,
                                [&](const NatsEndpoint& server) { return server.url != lost.server().url; });
  // A server that is starting may refuse once.
  for (bool was_refused = false;;) {
    try {
      adopt(connect_to_any(servers));
      return true;
    } catch (const std::exception& error) {
      const bool is_refused = dynamic_cast<const CredentialsRefused*>(&error) != nullptr;
      const std::scoped_lock lock{mutex_};
      failure_ = error.what();
      has_given_up_ = std::exchange(was_refused, is_refused) && is_refused;
      if (has_given_up_) return false;
    }
    // The jitter keeps a cluster's workers from all coming at once.
    if (!pause(reconnect_pause + milliseconds{unique_id() % reconnect_pause.count()})) return false;
  }
}

void SessionSupervisor::supervise() {
  while (true) {
    const std::shared_ptr<LibnatsSession> current = session();
    watch(current);
    if (!pause({})) return;
    current->close();
    on_loss_(current);
    log_(fmt::format("the connection to {} is lost", name_));
    if (!reconnect(*current)) return;
    log_(fmt::format("the connection to {} is back", name_));
  }
}

}  // namespace shardless::nats
