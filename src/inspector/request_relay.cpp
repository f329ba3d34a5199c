#include "inspector/request_relay.hpp"

#include "base/system/entropy.hpp"

namespace shardless::inspector {
namespace {

struct RelayedRequest {
  std::uint64_t sender = 0;
  std::uint64_t serial = 0;
  ApiRequest request{};

  static void describe(auto& field) {
    field("sender", &RelayedRequest::sender);
    field("serial", &RelayedRequest::serial);
    field("request", &RelayedRequest::request);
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

void publish_response(nats::Broker& broker, const std::string& subject, std::uint64_t serial,
                      const ApiResponse& response) {
  constexpr std::size_t part_header = 64;
  const Bytes bytes = cluster::pack(response);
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
      responses_(broker.subscribe(subjects_.inspector_replies(id_),
                                  [this](std::span<const std::byte> bytes) { receive_part(bytes); })),
      heartbeats_(broker.subscribe(heartbeat_subject(subjects_),
                                   [this](std::span<const std::byte> bytes) { receive_heartbeat(bytes); })) {}

bool RequestRelay::is_world_open() const {
  const auto latest = last_announcement_.latest();
  return latest && latest->announcement.has_world_open() &&
         system_clock().now() - latest->heard_at < lease_ && heartbeat_.seconds > 0;
}

bool RequestRelay::is_world_responsive() const {
  const std::scoped_lock lock{mutex_};
  return is_world_open() && in_seconds(system_clock().now() - heartbeat_at_) < heartbeat_.seconds;
}

// A reply may submit another, so no request is answered or dropped under the lock.

void RequestRelay::submit(cluster::MemberId gateway, PendingRequest pending) {
  decltype(pending_) expired;
  const std::scoped_lock lock{mutex_};
  while (!pending_.empty() && pending_.begin()->second.pending.has_expired())
    expired.insert(pending_.extract(pending_.begin()));
  if (gateway == 0 && !is_world_open()) return;
  broker_->publish(subjects_.inspector_requests(gateway),
                   cluster::pack(RelayedRequest{id_, ++submitted_, pending.request()}));
  pending_.emplace(submitted_, Entry{std::move(pending)});
}

void RequestRelay::begin_epoch() {
  decltype(pending_) dropped;
  const std::scoped_lock lock{mutex_};
  dropped.swap(pending_);
  heartbeat_ = {};
}

void RequestRelay::receive_heartbeat(std::span<const std::byte> bytes) {
  auto received = cluster::unpack<Heartbeat>(bytes);
  const auto latest = last_announcement_.latest();
  // A coordinator that has been replaced may not know that yet.
  if (!received || !latest || received->label != latest->announcement.label) return;
  const std::scoped_lock lock{mutex_};
  heartbeat_ = std::move(*received);
  heartbeat_at_ = system_clock().now();
}

void RequestRelay::receive_part(std::span<const std::byte> bytes) {
  const auto part = cluster::unpack<ResponsePart>(bytes);
  if (!part) return;
  std::unique_lock lock{mutex_};
  const auto found = pending_.find(part->serial);
  if (found == pending_.end()) return;
  Bytes& response = found->second.response;
  const bool follows_on = part->offset == response.size();
  const auto more = std::as_bytes(std::span{part->bytes});
  response.insert(response.end(), more.begin(), more.end());
  if (follows_on && response.size() < part->total) return;
  auto done = pending_.extract(found);
  lock.unlock();
  const auto whole = cluster::unpack<ApiResponse>(done.mapped().response);
  if (whole && follows_on) done.mapped().pending.reply(*whole);
}

RelayedQueue::RelayedQueue(nats::Broker& broker, const std::string& world, cluster::MemberId gateway,
                           RequestQueue& request_queue)
    : queue_(&request_queue) {
  const cluster::Subjects subjects{world};
  request_queue.on_heartbeat([&broker, subject = heartbeat_subject(subjects)](const Heartbeat& heartbeat) {
    broker.publish(subject, cluster::pack(heartbeat));
  });
  requests_ = broker.subscribe(subjects.inspector_requests(gateway), [&broker, &request_queue, subjects](
                                                                         std::span<const std::byte> bytes) {
    auto relayed = cluster::unpack<RelayedRequest>(bytes);
    if (!relayed) return;
    request_queue.submit(
        {std::move(relayed->request),
         [&broker, subject = subjects.inspector_replies(relayed->sender), serial = relayed->serial](
             const ApiResponse& response) { publish_response(broker, subject, serial, response); }});
  });
}

RelayedQueue::~RelayedQueue() {
  queue_->on_heartbeat({});
  requests_.reset();
  // Their replies use the broker, which the request queue may outlive.
  queue_->drop_all();
}

}  // namespace shardless::inspector
