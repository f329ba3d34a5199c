#include "nats/libnats/connection.hpp"

#include "base/system/entropy.hpp"
#include "base/text/number_text.hpp"

#include <fmt/format.h>

#include <utility>

namespace shardless::nats {
namespace {

/// For the first reply, and from each to the next.
constexpr std::chrono::milliseconds longest_reply{2000};
constexpr std::chrono::milliseconds longest_flush{1000};
constexpr std::int64_t header_room = 128;

class SupervisedSubscription final : public Broker::Subscription {
 public:
  SupervisedSubscription(const std::shared_ptr<SessionSupervisor>& supervisor, const std::string& subject,
                         std::function<void(natsMsg&)> handler)
      : supervisor_(supervisor) {
    listener_->subject = subject;
    listener_->handler = std::move(handler);
    supervisor->add(listener_);
  }

  ~SupervisedSubscription() override {
    if (const auto supervisor = supervisor_.lock()) supervisor->remove(listener_);
    const std::scoped_lock lock{listener_->mutex};
    listener_->handler = nullptr;
  }

 private:
  std::weak_ptr<SessionSupervisor> supervisor_;
  std::shared_ptr<Listener> listener_ = std::make_shared<Listener>();
};

}  // namespace

/// Matches replies to requests, by a number at the end of their subject. libnats's own requests go one at a
/// time, and wait by the wall clock.
class NatsConnection::Inbox {
 public:
  struct Reply {
    std::string body;
    /// As in HTTP. It is empty unless the server itself has turned the request away.
    std::string status;
  };

  /// The replies that one caller waits for.
  class Wait {
   public:
    Wait(Inbox& inbox, std::size_t count) : inbox_(&inbox) {
      const std::scoped_lock lock{inbox.mutex_};
      first_ = std::exchange(inbox.next_number_, inbox.next_number_ + count);
      for (std::size_t index = 0; index < count; ++index) inbox.replies_[first_ + index];
      end_ = inbox.next_number_;
    }
    Wait(const Wait&) = delete;
    Wait& operator=(const Wait&) = delete;

    ~Wait() {
      const std::scoped_lock lock{inbox_->mutex_};
      inbox_->replies_.erase(inbox_->replies_.lower_bound(first_), inbox_->replies_.lower_bound(end_));
    }

    std::string subject_of(std::size_t index) const {
      return inbox_->prefix + std::to_string(first_ + index);
    }

    /// None if the time runs out, or the session closes.
    std::optional<Reply> take(std::size_t index, const LibnatsSession& session) {
      std::unique_lock lock{inbox_->mutex_};
      std::optional<Reply>& reply = inbox_->replies_.at(first_ + index);
      inbox_->changed_.wait_for(lock, longest_reply, [&] { return reply || inbox_->is_lost(session); });
      return std::move(reply);
    }

   private:
    Inbox* inbox_;
    std::uint64_t first_ = 0;
    std::uint64_t end_ = 0;
  };

  void receive(natsMsg& message) {
    const auto number = parse_number<std::uint64_t>(natsMsg_GetSubject(&message) + prefix.size());
    const char* status = "";
    const auto bytes = bytes_of(message);
    if (bytes.empty() && natsMsgHeader_Get(&message, "Status", &status) != NATS_OK) status = "";
    const std::scoped_lock lock{mutex_};
    const auto awaited = replies_.find(number.value_or(0));
    if (awaited == replies_.end() || awaited->second) return;
    awaited->second = {{reinterpret_cast<const char*>(bytes.data()), bytes.size()}, status};
    changed_.notify_all();
  }

  void note_loss(const std::shared_ptr<LibnatsSession>& session) {
    const std::scoped_lock lock{mutex_};
    lost_ = session;
    changed_.notify_all();
  }

  const std::string prefix = fmt::format("_INBOX.{:016x}{:016x}.", unique_id(), unique_id());

 private:
  bool is_lost(const LibnatsSession& session) const { return lost_.lock().get() == &session; }

  std::mutex mutex_;
  std::condition_variable changed_;
  std::uint64_t next_number_ = 1;
  std::map<std::uint64_t, std::optional<Reply>> replies_;
  std::weak_ptr<LibnatsSession> lost_;
};

NatsConnection::NatsConnection(const NatsAddress& address, const NatsOptions& options, ConnectionLog log)
    : inbox_(std::make_shared<Inbox>()),
      supervisor_(std::make_shared<SessionSupervisor>(
          address, options, std::move(log), [inbox = inbox_](const auto& lost) { inbox->note_loss(lost); })),
      replies_(std::make_unique<SupervisedSubscription>(
          supervisor_, inbox_->prefix + '*', [this](natsMsg& message) { inbox_->receive(message); })) {}

std::size_t NatsConnection::max_payload() const {
  return static_cast<std::size_t>(supervisor_->max_payload() - header_room);
}

void NatsConnection::publish(const std::string& subject, std::span<const std::byte> message) {
  if (message.size() <= max_payload()) supervisor_->session()->publish(subject, message);
}

std::unique_ptr<Broker::Subscription> NatsConnection::subscribe(const std::string& subject,
                                                                Broker::Handler handler) {
  auto subscription = std::make_unique<SupervisedSubscription>(
      supervisor_, subject, [handler = std::move(handler)](natsMsg& message) { handler(bytes_of(message)); });
  // Once the server has it, it hears what any of that server's clients sends next.
  supervisor_->session()->flush(longest_flush);
  return subscription;
}

std::vector<std::string> NatsConnection::request(std::span<const NatsRequest> requests) {
  const std::shared_ptr<LibnatsSession> session = supervisor_->session();
  Inbox::Wait wait{*inbox_, requests.size()};
  for (std::size_t index = 0; index < requests.size(); ++index) {
    // The server would close the connection.
    if (const std::size_t size = requests[index].body.size(); size > max_payload())
      throw Error(fmt::format("{} takes {} bytes in a message, not {}", name(), max_payload(), size));
    if (!session->send(requests[index], wait.subject_of(index))) supervisor_->throw_loss();
  }
  std::vector<std::string> replies;
  while (replies.size() < requests.size()) {
    std::optional<Inbox::Reply> reply = wait.take(replies.size(), *session);
    if (!reply && !session->is_open()) supervisor_->throw_loss();
    if (!reply) {
      throw Unavailable(
          fmt::format("{} did not answer within {} ms{}", name(), longest_reply.count(),
                      session->was_denied_a_subject() ? "; it denies this user a subject" : ""));
    }
    if (reply->status == "503")
      throw Unavailable(name() + " has no JetStream, or no leader for this world's streams just now");
    if (reply->status == "429") throw Unavailable(name() + " has too many requests just now");
    replies.push_back(std::move(reply->body));
  }
  return replies;
}

}  // namespace shardless::nats
