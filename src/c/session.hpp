#pragma once

#include "c/events.hpp"
#include "c/own_prediction.hpp"
#include "c/ticket_slot.hpp"

namespace shardless::c {

/// A client that learns its types from the server, and is polled for events. Its functions return false
/// for what is absent.
class Session {
 public:
  explicit Session(const shardless_options& options);
  Session(const Session&) = delete;
  Session& operator=(const Session&) = delete;
  ~Session() { tickets.close(); }

  void poll();
  /// Throws `UsageError` inside one.
  void refuse_callbacks(std::string_view function) const;
  void predict(std::optional<shardless_prediction> callbacks);
  const shardless_info& info();

  std::span<const std::uint64_t> entities();
  bool read(EntityId id, std::string_view component, bool is_smooth, Value& into) const;
  bool has_changed(EntityId id, std::string_view component) const;

  bool compose(std::string_view type, Value& into) const;
  bool send(const Value& message);
  /// Returns the call's number.
  std::optional<std::uint64_t> call(const Value& request, std::string_view answer_type,
                                    double timeout_seconds);

  TicketSlot tickets;
  Events events;
  Client client;

 private:
  using Types = std::vector<replicate::WireType> replicate::WireSchema::*;

  void listen();
  void update_prediction();
  bool is_connected() const { return client.state() == Client::State::connected; }
  /// In the schema of the last connection. Throws `UsageError`.
  std::size_t index_of(Types types, std::string_view name, std::string_view verb) const;
  Value::Kind kind_of(Types types, std::size_t index) const;
  const replicate::WireType& sendable_type_of(const Value& message) const;

  ClientAccess::Parts& link_;
  std::optional<shardless_prediction> callbacks_;
  std::optional<OwnPrediction> prediction_;
  /// By entity, in the last poll.
  absl::flat_hash_map<std::uint64_t, replicate::PartMask> changed_;
  bool is_polling_ = false;
  std::uint64_t calls_ = 0;
  shardless_info info_{};
  std::vector<std::uint64_t> ids_;
};

}  // namespace shardless::c

// NOLINTNEXTLINE(readability-identifier-naming): its name in C
struct shardless_client : shardless::c::Session {
  using Session::Session;
};
