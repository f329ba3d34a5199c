#include "inspect/relay.hpp"

#include "core/entropy.hpp"

namespace shardless::inspect {
namespace {

struct RelayedQuestion {
  std::uint64_t asker = 0;
  std::uint64_t serial = 0;
  Question question{};

  static void describe(auto& field) {
    field("asker", &RelayedQuestion::asker);
    field("serial", &RelayedQuestion::serial);
    field("question", &RelayedQuestion::question);
  }
};

/// NATS caps the size of a message, and keeps the order of those that arrive.
struct AnswerPart {
  std::uint64_t serial = 0;
  std::uint64_t offset = 0;
  std::uint64_t total = 0;
  std::string bytes{};

  static void describe(auto& field) {
    field("serial", &AnswerPart::serial);
    field("offset", &AnswerPart::offset);
    field("total", &AnswerPart::total);
    field("bytes", &AnswerPart::bytes);
  }
};

std::string heartbeat_subject(const cluster::Subjects& subjects) { return subjects.prefix + "heartbeat"; }

void publish_answer(net::Broker& broker, const std::string& subject, std::uint64_t serial,
                    const Answer& answer) {
  constexpr std::size_t part_header = 64;
  const Bytes bytes = cluster::pack(answer);
  const std::string_view text{reinterpret_cast<const char*>(bytes.data()), bytes.size()};
  const std::size_t room = broker.max_payload() - part_header;
  for (std::size_t offset = 0; offset < text.size(); offset += room)
    broker.publish(subject, cluster::pack(AnswerPart{serial, offset, text.size(),
                                                     std::string{text.substr(offset, room)}}));
}

}  // namespace

Relay::Relay(net::Broker& broker, const std::string& world, Duration lease)
    : broker_(&broker),
      subjects_(world),
      lease_(lease),
      id_(unique_id()),
      tidings_(broker, system_clock(), world, [this] { begin_epoch(); }),
      answers_(broker.subscribe(subjects_.answers(id_),
                                [this](std::span<const std::byte> bytes) { hear(bytes); })),
      heartbeats_(broker.subscribe(heartbeat_subject(subjects_),
                                   [this](std::span<const std::byte> bytes) { hear_heartbeat(bytes); })) {}

bool Relay::is_world_open() const {
  const auto latest = tidings_.latest();
  return latest && latest->announcement.has_world_open() &&
         system_clock().now() - latest->heard_at < lease_ && heartbeat_.seconds > 0;
}

bool Relay::is_world_attended() const {
  const std::scoped_lock lock{mutex_};
  return is_world_open() && in_seconds(system_clock().now() - heartbeat_at_) < heartbeat_.seconds;
}

// A reply may ask again, so no request is answered or dropped under the lock.

void Relay::ask(cluster::MemberId gateway, Request request) {
  decltype(pending_) expired;
  const std::scoped_lock lock{mutex_};
  while (!pending_.empty() && pending_.begin()->second.request.has_expired())
    expired.insert(pending_.extract(pending_.begin()));
  if (gateway == 0 && !is_world_open()) return;
  broker_->publish(subjects_.questions(gateway),
                   cluster::pack(RelayedQuestion{id_, ++asked_, request.question()}));
  pending_.emplace(asked_, Pending{std::move(request)});
}

void Relay::begin_epoch() {
  decltype(pending_) dropped;
  const std::scoped_lock lock{mutex_};
  dropped.swap(pending_);
  heartbeat_ = {};
}

void Relay::hear_heartbeat(std::span<const std::byte> bytes) {
  auto heard = cluster::unpack<Heartbeat>(bytes);
  const auto latest = tidings_.latest();
  // A coordinator that has been replaced may not know that yet.
  if (!heard || !latest || heard->label != latest->announcement.label) return;
  const std::scoped_lock lock{mutex_};
  heartbeat_ = std::move(*heard);
  heartbeat_at_ = system_clock().now();
}

void Relay::hear(std::span<const std::byte> bytes) {
  const auto part = cluster::unpack<AnswerPart>(bytes);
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
  const auto whole = cluster::unpack<Answer>(done.mapped().answer);
  if (whole && follows_on) done.mapped().request.reply(*whole);
}

RelayedDesk::RelayedDesk(net::Broker& broker, const std::string& world, cluster::MemberId gateway, Desk& desk)
    : desk_(&desk) {
  const cluster::Subjects subjects{world};
  desk.on_heartbeat([&broker, subject = heartbeat_subject(subjects)](const Heartbeat& heartbeat) {
    broker.publish(subject, cluster::pack(heartbeat));
  });
  questions_ = broker.subscribe(
      subjects.questions(gateway), [&broker, &desk, subjects](std::span<const std::byte> bytes) {
        auto asked = cluster::unpack<RelayedQuestion>(bytes);
        if (!asked) return;
        desk.ask({std::move(asked->question),
                  [&broker, subject = subjects.answers(asked->asker), serial = asked->serial](
                      const Answer& answer) { publish_answer(broker, subject, serial, answer); }});
      });
}

RelayedDesk::~RelayedDesk() {
  desk_->on_heartbeat({});
  questions_.reset();
  // Their replies use the broker, which the desk may outlive.
  desk_->drop_all();
}

}  // namespace shardless::inspect
