#include "gateway/gateway.hpp"

#include "transport/ticket.hpp"

#include <fmt/core.h>

namespace shardless::gateway {
namespace {

std::shared_ptr<const CompiledInterest> usual_compiled_interest_of(
    const ReplicationSchema& replication_schema) {
  try {
    return std::make_shared<const CompiledInterest>(replication_schema,
                                                    replication_schema.options().interest);
  } catch (const InputError& error) {
    throw UsageError(fmt::format("GatewayOptions::interest cannot be used: {}", error.what()));
  }
}

transport::ServerOptions server_options(const ReplicationSchema& replication_schema,
                                        const ListenConfig& listen_config) {
  transport::ServerOptions options{
      {transport::protocol_id, listen_config.key, listen_config.public_addresses, listen_config.max_clients},
      transport::link_options(replication_schema.protocol())};
  options.link.rate.max = std::max(options.link.rate.max, 2 * replication_schema.options().bytes_per_second);
  options.spent_tokens_file = listen_config.spent_tokens_file;
  return options;
}

/// Each client's memory has left the cache since the last beat, so it is fetched while those before it are
/// served. That goes in steps, since each needs what another has fetched, and a long burst would be dropped.
class Prefetcher {
 public:
  Prefetcher(std::span<ClientSession* const> sessions, const transport::ConnectionServer& server,
             const SendRound& beat)
      : sessions_(sessions), server_(&server), beat_(beat) {}

  void fetch_session() const {
    if (const ClientSession* session = ahead(3)) fetch_ahead(session, sizeof(ClientSession));
  }
  void fetch_groups() const {
    if (const ClientSession* session = ahead(2)) {
      session->stream.view.groups().fetch_groups(beat_);
      session->stream.view.handles().fetch();
      server_->fetch(session->index, transport::PrefetchStep::slot);
    }
  }
  void fetch_link() const {
    if (const ClientSession* session = ahead(1))
      server_->fetch(session->index, transport::PrefetchStep::state);
  }
  void fetch_members() const {
    if (const ClientSession* session = ahead(1)) session->stream.view.groups().fetch_members(beat_);
  }

 private:
  const ClientSession* ahead(std::size_t places) const {
    return places < sessions_.size() ? sessions_[places] : nullptr;
  }

  std::span<ClientSession* const> sessions_;
  const transport::ConnectionServer* server_;
  SendRound beat_;
};

}  // namespace

Gateway::Gateway(const ReplicationSchema& replication_schema, const ListenConfig& listen_config, GatewayId id,
                 protocol::UnixTime started)
    : replication_schema_(&replication_schema),
      listen_config_(&listen_config),
      id_(id),
      usual_compiled_interest_(usual_compiled_interest_of(replication_schema)),
      server_(server_options(replication_schema, listen_config), listen_config.sockets, started),
      session_table_({replication_schema, entity_cache_, server_, unacked_, demand_, statistics_, log_},
                     mix(id)),
      executor_(listen_config.threads) {
  while (std::ssize(hands_) < executor_.threads()) hands_.emplace_back(replication_schema, entity_cache_);
  demand_.add({SubscriptionKey::Kind::component, 0, replication_schema.always_component});
  for (const std::string_view name : replication_schema.unread_messages()) {
    listen_config.log(
        fmt::format("clients may send {0}, but no system reads it; add one that takes Inbox<{0}>", name));
  }
}

void Gateway::log_sparingly(std::string_view text) {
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
  if (entity_cache_.frame() == 0) return;
  const bool is_world_still =
      in_seconds(now - tick_came_) > std::max(1.0, 4 / replication_schema_->plan.world.tick_hz);
  session_table_.receive(now, date, tick_, is_world_still);
}

Upload Gateway::take_upload() { return {unacked_.take_new(), demand_.take_changes()}; }

Upload Gateway::begin_epoch() {
  demand_.rewind();
  entity_cache_.expect_all();
  // A tick that is replayed from the journal does not repeat its evictions, which may never have come here.
  for (const ClientSession* session : session_table_.sessions()) {
    if (session->is_ready) unacked_.add({ClientEvent::Kind::presence, session->user, session->connection});
  }
  const std::optional<ResumeState> past = unacked_.rewind();
  Upload upload = take_upload();
  upload.past = past;
  return upload;
}

void Gateway::apply(std::span<TickDelta> tick_deltas, Instant now) {
  const TickAck& tick_ack = tick_deltas.front().tick_ack.value();
  // Frame numbers last for over a year at 60 ticks a second.
  is_spent_ =
      is_spent_ || std::ranges::count(tick_ack.disowned, id_) != 0 || entity_cache_.frame() >= UINT32_MAX / 2;
  if (is_spent_) return;
  now_ = tick_came_ = now;
  has_other_past_ = unacked_.confirm(tick_deltas.front().tick, tick_ack) || has_other_past_;
  entity_cache_.apply(tick_deltas);
  if (tick_deltas.front().has_entities) {
    tick_ = tick_deltas.front().tick;
    pace_.note_tick(now);
  }

  std::vector<OutboundMessage> outbound_messages;
  for (TickDelta& tick_delta : tick_deltas) {
    for (OutboundMessage& dispatch : tick_delta.outbound_messages) {
      if (unacked_.is_new(dispatch)) outbound_messages.push_back(std::move(dispatch));
    }
  }
  fanout_.take(std::move(outbound_messages));
  for (const Eviction& eviction : tick_ack.evictions) session_table_.evict(eviction);
  if (!unacked_.is_first_run()) return;
  fanout_.run_hooks(tick_deltas);
  fanout_.report_cells(tick_deltas, tick_ack);
}

void Gateway::prepare(ClientSession& session, bool has_frame, float pace, Instant now) {
  constexpr std::chrono::seconds longest_greeting{30};
  if (!session.is_ready && now - session.arrived > longest_greeting)
    session.dismiss("it has not answered the welcome");
  if (!session.is_ready) return;
  if (std::exchange(session.pace, pace) != pace)
    session.link->send(protocol::LinkChannel::reliable, encode(std::pair{protocol::FromGateway::pace, pace}));
  if (!has_frame) return;
  if (const auto problem = session.viewer.follow_avatar(usual_compiled_interest_))
    omissions_.note_interest(session.viewer.avatar(), *problem);
  demand_.follow(session.viewer, session.demand);
  lists_.prepare(session.viewer);
  if (std::exchange(session.avatar, session.viewer.avatar()) != session.avatar)
    session.link->send(protocol::LinkChannel::reliable,
                       encode(std::pair{protocol::FromGateway::avatar, session.avatar}));
  if (!has_other_past_) return;
  session.link->send(protocol::LinkChannel::reliable, encode(protocol::FromGateway::reset));
  session.stream.view.forget_baselines();
}

void Gateway::serve(std::span<ClientSession* const> sessions, const SendRound& beat, Instant now,
                    ThreadState& hand) {
  ClientSession& session = *sessions.front();
  SendScratch& bench = hand.bench;
  StateSender& stream = session.stream;
  const Prefetcher prefetcher{sessions, server_, beat};
  prefetcher.fetch_link();
  stream.settle(*session.link, now, beat.frames != 0);
  if (session.is_ready && beat.frames != 0) {
    const ViewPass look{session.viewer, beat, bench};
    lists_.choose_nearest(session.viewer, bench.search_results);
    prefetcher.fetch_groups();
    stream.view.plan(lists_, look);
    prefetcher.fetch_members();
    fanout_.deliver(session);
    stream.prepare(*session.link, tick_, look);
    server_.write(session.index, now, hand.outbox, [&](std::uint64_t packet, std::span<std::byte> room) {
      const std::size_t size = stream.write(packet, room, bench);
      // Sealing the packet takes long and needs little memory.
      if (size != 0) prefetcher.fetch_session();
      return size;
    });
    if (session.tally && session.tally->has_lapsed(now)) session.tally.reset();
    if (session.tally) stream.count(*session.tally, bench);
    hand.updates += stream.finish(*session.link, bench);
  } else {
    server_.write(session.index, now, hand.outbox);
  }
  const std::uint64_t bytes = session.link->statistics().bytes_sent;
  hand.bytes += bytes - std::exchange(session.bytes_counted, bytes);
}

void Gateway::send(Instant now) {
  constexpr FrameNumber frames_between_sorts = 64;
  constexpr std::size_t clients_per_turn = 64;
  now_ = now;
  const SendRound beat{entity_cache_.frame(),
                       entity_cache_.frame() - std::exchange(sent_frame_, entity_cache_.frame())};
  if (beat.frames != 0) lists_.begin(beat);
  if (beat.frame % frames_between_sorts < beat.frames) session_table_.sort_by_place();
  const std::span<ClientSession* const> sessions = session_table_.sessions();
  const float pace = pace_.share(now);
  for (std::size_t place = 0; place < sessions.size(); ++place) {
    if (constexpr std::size_t ahead = 4; place + ahead < sessions.size())
      sessions[place + ahead]->fetch_up_to(sessions[place + ahead]->stream);
    prepare(*sessions[place], beat.frames != 0, pace, now);
  }

  std::atomic<std::size_t> next = 0;
  executor_.for_each(
      std::min(hands_.size(), (sessions.size() + clients_per_turn - 1) / clients_per_turn),
      [&](std::size_t index) {
        ThreadState& hand = hands_[index];
        if (beat.frames != 0) hand.bench.encoder.begin_frame();
        for (std::size_t first = 0; (first = next.fetch_add(clients_per_turn)) < sessions.size();) {
          // Another thread may be at work on those beyond.
          const std::size_t end =
              hands_.size() == 1 ? sessions.size() : std::min(first + clients_per_turn, sessions.size());
          for (std::size_t place = first; place < std::min(first + clients_per_turn, end); ++place)
            serve(sessions.subspan(place, end - place), beat, now, hand);
          server_.flush(hand.outbox, now);
        }
      });
  if (beat.frames == 0) return;

  omissions_.note_entity_cache();
  for (ThreadState& hand : hands_) omissions_.note(hand.bench);
  statistics_.resets += std::exchange(has_other_past_, false) ? 1 : 0;
  fanout_.clear();
  entity_cache_.settle();
}

GatewayStatistics Gateway::statistics() const {
  GatewayStatistics statistics = statistics_;
  statistics.clients = std::ranges::count(session_table_.sessions(), true, &ClientSession::is_ready);
  statistics.entities = entity_cache_.size();
  statistics.not_sent = omissions_.counts();
  for (const ThreadState& hand : hands_) {
    statistics.updates += hand.updates;
    statistics.bytes_sent += hand.bytes;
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
