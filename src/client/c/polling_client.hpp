#pragma once

#include "client/c/callback_prediction.hpp"
#include "client/c/event_queue.hpp"
#include "client/c/ticket_handoff.hpp"

namespace shardless::c {

/// A client that learns its types from the server, and is polled for events. Its functions return false
/// for what is absent.
class PollingClient {
 public:
  explicit PollingClient(const shardless_options& options);
  PollingClient(const PollingClient&) = delete;
  PollingClient& operator=(const PollingClient&) = delete;
  ~PollingClient() { tickets.close(); }

  void poll();
  /// Throws `UsageError` inside one.
  void refuse_callbacks(std::string_view function) const;
  void predict(std::optional<shardless_prediction> callbacks);
  const shardless_info& info();

  std::span<const std::uint64_t> entities();
  bool read(EntityId id, std::string_view component, bool is_smooth, DynamicValue& into) const;
  /// `numbers` has room for each field of each id.
  bool read_numbers(std::span<const std::uint64_t> ids, std::string_view component, bool is_smooth,
                    std::span<const char* const> fields, double* numbers) const;
  bool has_changed(EntityId id, std::string_view component) const;

  bool compose(std::string_view type, DynamicValue& into) const;
  bool send(const DynamicValue& message);
  /// Returns the call's number.
  std::optional<std::uint64_t> call(const DynamicValue& request, std::string_view answer_type,
                                    double timeout_seconds);

  TicketHandoff tickets;
  EventQueue events;
  Client client;

 private:
  using Types = std::vector<protocol::WireType> protocol::WireSchema::*;

  void listen();
  void update_prediction();
  bool is_connected() const { return client.state() == Client::State::connected; }
  /// In the schema of the last connection. Throws `UsageError`.
  std::size_t index_of(Types types, std::string_view name, std::string_view verb) const;
  /// Null if it is absent.
  const ByteWriter* peek(EntityId id, std::size_t component, bool is_smooth) const;
  DynamicValue::Kind kind_of(Types types, std::size_t index) const;
  const protocol::WireType& sendable_type_of(const DynamicValue& message) const;

  ClientAccess::Impl& client_impl_;
  std::optional<shardless_prediction> callbacks_;
  std::optional<CallbackPrediction> prediction_;
  /// By entity, in the last poll.
  absl::flat_hash_map<std::uint64_t, protocol::PartMask> changed_;
  bool is_polling_ = false;
  std::uint64_t calls_ = 0;
  shardless_info info_{};
  std::vector<std::uint64_t> ids_;
};

}  // namespace shardless::c

// NOLINTNEXTLINE(readability-identifier-naming): its name in C
struct shardless_client : shardless::c::PollingClient {
  using PollingClient::PollingClient;
};
