#include "inspector/request_relay.hpp"

#include "base/system/entropy.hpp"

namespace shardless::inspector {
namespace {

struct RelayedRequest {
  std::uint64_t asker = 0;
  std::uint64_t serial = 0;
  ApiRequest question{};

  static void describe(auto& field) {
    field("asker", &RelayedRequest::asker);
    field("serial", &RelayedRequest::serial);
    field("question", &RelayedRequest::question);
  }
};

/// NATS caps the size of a message, and keeps the order of those that arrive.
struct ResponsePart {
  std::uint64_t serial = 0;
  std::uint64_t offset = 0;
  std::uint64_t total = 0;
  std::string bytes{};

  static void describe(auto& field) {
    field("serial", &ResponsePart::serial);
    field("offset", &ResponsePart::offset);
    field("total", &ResponsePart::total);
    field("bytes", &ResponsePart::bytes);
  }
};

std::string heartbeat_subject(const cluster::Subjects& subjects) { return subjects.prefix + "heartbeat"; }

void publish_answer(nats::Broker& broker, const std::string& subject, std::uint64_t serial,
                    const ApiResponse& answer) {
  constexpr std::size_t part_header = 64;
  const Bytes bytes = cluster::pack(answer);
  const std::string_view text{reinterpret_cast<const char*>(bytes.data()), bytes.size()};
  const std::size_t room = broker.max_payload() - part_header;
  for (std::size_t offset = 0; offset < text.size(); offset += room)
    broker.publish(subject, cluster::pack(ResponsePart{serial, offset, text.size(),
                                                       std::string{text.substr(offset, room)}}));
}

}  // namespace

RequestRelay::RequestRelay(nats::Broker& broker, const std::string& world, Duration lease)
    : broker_(&broker),
      subjects_(world),
      lease_(lease),
      id_(unique_id()),
      last_announcement_(broker, system_clock(), world, [this] { begin_epoch(); }),
      answers_(broker.subscribe(subjects_.inspector_replies(id_),
                                [this](std::span<const std::byte> bytes) { hear(bytes); })),
      heartbeats_(broker.subscribe(heartbeat_subject(subjects_),
                                   [this](std::span<const std::byte> bytes) { hear_heartbeat(bytes); })) {}

bool RequestRelay::is_world_open() const {
  const auto latest = last_announcement_.latest();
  return latest && latest->announcement.has_world_open() &&
         system_clock().now() - latest->heard_at < lease_ && heartbeat_.seconds > 0;
}

bool RequestRelay::is_world_attended() const {
  const std::scoped_lock lock{mutex_};
  return is_world_open() && in_seconds(system_clock().now() - heartbeat_at_) < heartbeat_.seconds;
}

// A reply may ask again, so no request is answered or dropped under the lock.

void RequestRelay::ask(cluster::MemberId gateway, PendingRequest request) {
  decltype(pending_) expired;
  const std::scoped_lock lock{mutex_};
  while (!pending_.empty() && pending_.begin()->second.request.has_expired())
    expired.insert(pending_.extract(pending_.begin()));
  if (gateway == 0 && !is_world_open()) return;
  broker_->publish(subjects_.inspector_requests(gateway),
                   cluster::pack(RelayedRequest{id_, ++asked_, request.question()}));
  pending_.emplace(asked_, Pending{std::move(request)});
}

void RequestRelay::begin_epoch() {
  decltype(pending_) dropped;
  const std::scoped_lock lock{mutex_};
  dropped.swap(pending_);
  heartbeat_ = {};
}

void RequestRelay::hear_heartbeat(std::span<const std::byte> bytes) {
  auto heard = cluster::unpack<Heartbeat>(bytes);
  const auto latest = last_announcement_.latest();
  // A coordinator that has been replaced may not know that yet.
  if (!heard || !latest || heard->label != latest->announcement.label) return;
  const std::scoped_lock lock{mutex_};
  heartbeat_ = std::move(*heard);
  heartbeat_at_ = system_clock().now();
}

void RequestRelay::hear(std::span<const std::byte> bytes) {
  const auto part = cluster::unpack<ResponsePart>(bytes);
  if (!part) return;
  std::unique_lock lock{mutex_};
  const auto found = pending_.find(part->serial);
  if (found == pending_.end()) return;
  Bytes& answer = found->second.answer;
  const bool follows_on = part->offset == answer.size();
  const auto more = std::as_bytes(std::span{part->bytes});
  answer.insert(answer.end(), more.begin(), more.end());
  if (follows_on && answer.size() < part->total) return;
  auto done = pending_.extract(found);
  lock.unlock();
  const auto whole = cluster::unpack<ApiResponse>(done.mapped().answer);
  if (whole && follows_on) done.mapped().request.reply(*whole);
}

RelayedQueue::RelayedQueue(nats::Broker& broker, const std::string& world, cluster::MemberId gateway,
                           RequestQueue& request_queue)
    : request_queue_(&request_queue) {
  const cluster::Subjects subjects{world};
  request_queue.on_heartbeat([&broker, subject = heartbeat_subject(subjects)](const Heartbeat& heartbeat) {
    broker.publish(subject, cluster::pack(heartbeat));
  });
  questions_ = broker.subscribe(subjects.inspector_requests(gateway), [&broker, &request_queue, subjects](
                                                                          std::span<const std::byte> bytes) {
    auto asked = cluster::unpack<RelayedRequest>(bytes);
    if (!asked) return;
    request_queue.ask({std::move(asked->question),
                       [&broker, subject = subjects.inspector_replies(asked->asker), serial = asked->serial](
                           const ApiResponse& answer) { publish_answer(broker, subject, serial, answer); }});
  });
}

RelayedQueue::~RelayedQueue() {
  request_queue_->on_heartbeat({});
  questions_.reset();
  // Their replies use the broker, which the request queue may outlive.
  request_queue_->drop_all();
}

}  // namespace shardless::inspector
