#include "gateway/gateway.hpp"

#include "transport/ticket.hpp"

#include <fmt/format.h>

namespace shardless::gateway {
namespace {

std::shared_ptr<const CompiledInterest> compile_default_interest(const ReplicationSchema& schema) {
  try {
    return std::make_shared<const CompiledInterest>(schema, schema.options().interest);
  } catch (const InputError& error) {
    throw UsageError(fmt::format("GatewayOptions::interest cannot be used: {}", error.what()));
  }
}

transport::ServerOptions server_options(const ReplicationSchema& schema, const ListenConfig& listen_config) {
  transport::ServerOptions options{
      {transport::protocol_id, listen_config.key, listen_config.public_addresses, listen_config.max_clients},
      transport::link_options(schema.protocol())};
  options.link.rate.max = std::max(options.link.rate.max, 2 * schema.options().bytes_per_second);
  options.spent_tokens_file = listen_config.spent_tokens_file;
  return options;
}

/// Each client's memory has left the CPU's cache since the last round, so it is fetched while those before it
/// are served. That goes in steps, since each needs what another has fetched, and a long burst would be
/// dropped.
class Prefetcher {
 public:
  Prefetcher(std::span<ClientSession* const> sessions, const transport::ConnectionServer& server)
      : sessions_(sessions), server_(&server) {}

  void prefetch_session() const {
    if (const ClientSession* session = ahead(3)) prefetch_memory(session, sizeof(ClientSession));
  }
  void prefetch_lists() const {
    if (const ClientSession* session = ahead(2)) {
      session->sender.view.prefetch_lists();
      server_->prefetch(session->index, transport::PrefetchStep::slot);
    }
  }
  void prefetch_link() const {
    if (const ClientSession* session = ahead(1))
      server_->prefetch(session->index, transport::PrefetchStep::state);
  }
  void prefetch_views() const {
    if (const ClientSession* session = ahead(1)) session->sender.view.prefetch_views();
  }

 private:
  const ClientSession* ahead(std::size_t places) const {
    return places < sessions_.size() ? sessions_[places] : nullptr;
  }

  std::span<ClientSession* const> sessions_;
  const transport::ConnectionServer* server_;
};

}  // namespace

Gateway::Gateway(const ReplicationSchema& schema, const ListenConfig& listen_config, GatewayId id,
                 protocol::UnixTime started)
    : schema_(&schema),
      listen_config_(&listen_config),
      id_(id),
      default_interest_(compile_default_interest(schema)),
      server_(server_options(schema, listen_config), listen_config.sockets, started),
      session_table_({schema, entities_, server_, unacked_, subscriptions_, statistics_, log_}, mix(id)),
      executor_(listen_config.threads) {
  while (std::ssize(threads_) < executor_.threads()) threads_.emplace_back(schema, entities_, tilings_);
  subscriptions_.add({SubscriptionKey::Kind::component, 0, schema.always_component});
  for (const std::string_view name : schema.unread_messages()) {
    listen_config.log(
        fmt::format("clients may send {0}, but no system reads it; add one that takes Inbox<{0}>", name));
  }
}

void Gateway::log_rate_limited(std::string_view text) {
  constexpr int lines_per_window = 10;
  if (now_ >= log_window_) {
    log_window_ = now_ + std::chrono::seconds{10};
    lines_logged_ = 0;
  }
  if (++lines_logged_ > lines_per_window) return;
  listen_config_->log(fmt::format(
      "{}{}", text, lines_logged_ == lines_per_window ? " (and no more such lines for a while)" : ""));
}

void Gateway::receive(Instant now, protocol::UnixTime date) {
  now_ = now;
  // Clients wait in their sockets until there is a world to tell them of.
  if (entities_.frame() == 0) return;
  const bool is_world_paused =
      in_seconds(now - last_tick_at_) > std::max(1.0, 4 / schema_->plan.world.tick_hz);
  session_table_.receive(now, date, tick_, is_world_paused, executor_);
}

Upload Gateway::take_upload() { return {unacked_.take_new(), subscriptions_.take_changes()}; }

Upload Gateway::begin_epoch() {
  subscriptions_.rewind();
  entities_.expect_all();
  // A tick that is replayed from the journal does not repeat its evictions, which may never have come here.
  for (const ClientSession* session : session_table_.sessions()) {
    if (session->is_ready) unacked_.add({ClientEvent::Kind::presence, session->user, session->connection});
  }
  const std::optional<ResumeState> resume = unacked_.rewind();
  Upload upload = take_upload();
  upload.resume = resume;
  return upload;
}

void Gateway::apply(std::span<TickDelta> deltas, Instant now) {
  const TickAck& ack = deltas.front().tick_ack.value();
  // Frame numbers last for over a year at 60 ticks a second.
  needs_restart_ =
      needs_restart_ || std::ranges::count(ack.rejected, id_) != 0 || entities_.frame() >= UINT32_MAX / 2;
  if (needs_restart_) return;
  now_ = last_tick_at_ = now;
  has_diverged_ = unacked_.confirm(deltas.front().tick, ack) || has_diverged_;
  entities_.apply(deltas);
  if (deltas.front().has_entities) {
    tick_ = deltas.front().tick;
    pace_.note_tick(now);
  }

  std::vector<OutboundMessage> messages;
  for (TickDelta& delta : deltas) {
    for (OutboundMessage& message : delta.outbound_messages) {
      if (unacked_.is_new(message)) messages.push_back(std::move(message));
    }
  }
  fanout_.take(std::move(messages));
  for (const Eviction& eviction : ack.evictions) session_table_.evict(eviction);
  if (!unacked_.is_first_run()) return;
  fanout_.run_hooks(deltas);
  fanout_.report_cells(deltas, ack);
}

void Gateway::prepare(ClientSession& session, bool has_frame, Instant now, ThreadState& thread) {
  constexpr std::chrono::seconds ready_timeout{30};
  if (!session.is_ready && now - session.arrived > ready_timeout)
    session.dismiss("it has not answered the welcome");
  if (!session.is_ready) return;
  if (std::exchange(session.pace, pace_share_) != pace_share_)
    session.link->send(protocol::LinkChannel::reliable,
                       encode(std::pair{protocol::FromGateway::pace, pace_share_}));
  if (!has_frame) return;
  if (const auto problem = session.viewer.follow_avatar(default_interest_))
    thread.bad_interests.emplace_back(session.viewer.avatar(), *problem);
  if (subscriptions_.must_follow(session.viewer, session.subscriptions))
    thread.resubscribing.push_back(&session);
  if (std::exchange(session.avatar, session.viewer.avatar()) != session.avatar)
    session.link->send(protocol::LinkChannel::reliable,
                       encode(std::pair{protocol::FromGateway::avatar, session.avatar}));
  if (session.viewer.has_changed_space()) session.sender.enter_space(session.viewer.space(), tick_);
  if (!has_diverged_) return;
  session.link->send(protocol::LinkChannel::reliable, encode(protocol::FromGateway::reset));
  session.sender.view.views.forget_baselines();
}

void Gateway::serve(std::span<ClientSession* const> sessions, const SendRound& round, Instant now,
                    ThreadState& thread) {
  ClientSession& session = *sessions.front();
  SendScratch& scratch = thread.scratch;
  StateSender& sender = session.sender;
  const Prefetcher prefetcher{sessions, server_};
  prefetcher.prefetch_link();
  sender.settle(*session.link, now);
  prepare(session, round.frames != 0, now, thread);
  if (session.is_ready && round.frames != 0) {
    prefetcher.prefetch_lists();
    sender.view.plan(session.viewer, round, scratch.plan);
    prefetcher.prefetch_views();
    fanout_.deliver(session, round);
    if (session.meter && session.meter->has_lapsed(now)) session.meter.reset();
    sender.prepare(*session.link, tick_, round, session.meter.get(), scratch.writer);
    const auto write_state = [&](std::uint64_t packet, std::span<std::byte> room) {
      const std::size_t size = sender.write(packet, room, scratch.writer);
      // Sealing the packet takes long and needs little memory.
      if (size != 0) prefetcher.prefetch_session();
      return size;
    };
    server_.write(session.index, now, thread.outbox, write_state);
    if (StateSender::send_large_ones(*session.link, scratch.writer))
      server_.write(session.index, now, thread.outbox);
    thread.updates += sender.finish(*session.link, scratch);
  } else {
    server_.write(session.index, now, thread.outbox);
  }
  const std::uint64_t bytes = session.link->statistics().bytes_sent;
  thread.bytes += bytes - std::exchange(session.bytes_counted, bytes);
}

void Gateway::send(Instant now) {
  constexpr FrameNumber frames_between_sorts = 16;
  constexpr std::size_t clients_per_turn = 64;
  now_ = now;
  const SendRound round{entities_.frame(), entities_.frame() - std::exchange(sent_frame_, entities_.frame()),
                        slowdown_};
  if (round.frames != 0) tilings_.begin(round, executor_);
  if (round.frame % frames_between_sorts < round.frames) session_table_.sort_by_place();
  const std::span<ClientSession* const> sessions = session_table_.sessions();
  pace_share_ = pace_.share(now);

  std::atomic<std::size_t> next = 0;
  executor_.for_each(
      std::min(threads_.size(), (sessions.size() + clients_per_turn - 1) / clients_per_turn),
      [&](std::size_t index) {
        ThreadState& thread = threads_[index];
        if (round.frames != 0) thread.scratch.begin_frame();
        for (std::size_t first = 0; (first = next.fetch_add(clients_per_turn)) < sessions.size();) {
          // Another thread may be at work on those beyond.
          const std::size_t end =
              threads_.size() == 1 ? sessions.size() : std::min(first + clients_per_turn, sessions.size());
          for (std::size_t place = first; place < std::min(first + clients_per_turn, end); ++place)
            serve(sessions.subspan(place, end - place), round, now, thread);
          server_.flush(thread.outbox, now);
        }
      });
  if (round.frames != 0) end_round();
}

void Gateway::end_round() {
  omissions_.note_oversized();
  for (ThreadState& thread : threads_) {
    omissions_.note(thread.scratch);
    for (const auto& [avatar, problem] : std::exchange(thread.bad_interests, {}))
      omissions_.note_interest(avatar, problem);
    for (ClientSession* session : thread.resubscribing)
      subscriptions_.follow(session->viewer, session->subscriptions);
    thread.resubscribing.clear();
  }
  statistics_.resets += std::exchange(has_diverged_, false) ? 1 : 0;
  fanout_.clear();
  entities_.end_frame();
}

GatewayStatistics Gateway::statistics() const {
  GatewayStatistics statistics = statistics_;
  statistics.clients = std::ranges::count(session_table_.sessions(), true, &ClientSession::is_ready);
  statistics.entities = entities_.size();
  statistics.not_sent = omissions_.counts();
  for (const ThreadState& thread : threads_) {
    statistics.updates += thread.updates;
    statistics.bytes_sent += thread.bytes;
  }
  for (const ClientSession* session : session_table_.sessions()) session->add_link_counts_to(statistics);
  const protocol::Drops drops = server_.drops();
  for (std::size_t kind = 0; kind < protocol::Drops::names.size(); ++kind) {
    if (const std::uint64_t count = drops[static_cast<protocol::Drop>(kind)]; count != 0)
      statistics.packets_dropped.emplace(protocol::Drops::names[kind], count);
  }
  return statistics;
}

}  // namespace shardless::gateway
