#include "gateway/gateway.hpp"

#include "replicate/ticket.hpp"

#include <fmt/core.h>

namespace shardless::gateway {
namespace {

std::shared_ptr<const Lens> usual_lens_of(const Catalogue& catalogue) {
  try {
    return std::make_shared<const Lens>(catalogue, catalogue.options().interest);
  } catch (const InputError& error) {
    throw UsageError(fmt::format("GatewayOptions::interest cannot be used: {}", error.what()));
  }
}

connection::ServerOptions server_options(const Catalogue& catalogue, const Frontage& frontage) {
  connection::ServerOptions options{
      {replicate::protocol_id, frontage.key, frontage.public_addresses, frontage.max_clients},
      replicate::link_options(catalogue.protocol())};
  options.link.rate.max = std::max(options.link.rate.max, 2 * catalogue.options().bytes_per_second);
  options.admission.spent_tokens_file = frontage.spent_tokens_file;
  return options;
}

/// Each client's memory has left the cache since the last beat, so it is fetched while those before it are
/// served. That goes in steps, since each needs what another has fetched, and a long burst would be dropped.
class Forerunner {
 public:
  Forerunner(std::span<Patron* const> patrons, const connection::Server& server, const Beat& beat)
      : patrons_(patrons), server_(&server), beat_(beat) {}

  void fetch_patron() const {
    if (const Patron* patron = ahead(3)) fetch_ahead(patron, sizeof(Patron));
  }
  void fetch_cohorts() const {
    if (const Patron* patron = ahead(2)) {
      patron->stream.view.cohorts().fetch_cohorts(beat_);
      patron->stream.view.handles().fetch();
      server_->fetch(patron->index, connection::Fetch::seat);
    }
  }
  void fetch_link() const {
    if (const Patron* patron = ahead(1)) server_->fetch(patron->index, connection::Fetch::state);
  }
  void fetch_members() const {
    if (const Patron* patron = ahead(1)) patron->stream.view.cohorts().fetch_members(beat_);
  }

 private:
  const Patron* ahead(std::size_t places) const {
    return places < patrons_.size() ? patrons_[places] : nullptr;
  }

  std::span<Patron* const> patrons_;
  const connection::Server* server_;
  Beat beat_;
};

}  // namespace

Gateway::Gateway(const Catalogue& catalogue, const Frontage& frontage, GatewayId id,
                 connection::UnixTime started)
    : catalogue_(&catalogue),
      frontage_(&frontage),
      id_(id),
      usual_lens_(usual_lens_of(catalogue)),
      server_(server_options(catalogue, frontage), frontage.sockets, started),
      lobby_({catalogue, mirror_, server_, backlog_, demand_, statistics_, log_}, mix(id)),
      executor_(frontage.threads) {
  while (std::ssize(hands_) < executor_.threads()) hands_.emplace_back(catalogue, mirror_);
  demand_.add({Want::Kind::component, 0, catalogue.always_component});
  for (const std::string_view name : catalogue.unread_messages()) {
    frontage.log(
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
  frontage_->log(fmt::format(
      "{}{}", text, lines_logged_ == lines_per_window ? " (and no more such lines for a while)" : ""));
}

void Gateway::receive(Instant now, connection::UnixTime date) {
  now_ = now;
  // Clients wait in their sockets until there is a world to tell them of.
  if (mirror_.frame() == 0) return;
  const bool is_world_still =
      in_seconds(now - tick_came_) > std::max(1.0, 4 / catalogue_->plan.world.tick_hz);
  lobby_.receive(now, date, tick_, is_world_still);
}

Upload Gateway::take_upload() { return {backlog_.take_new(), demand_.take_changes()}; }

Upload Gateway::begin_epoch() {
  demand_.rewind();
  mirror_.expect_all();
  // A tick that is replayed from the journal does not repeat its evictions, which may never have come here.
  for (const Patron* patron : lobby_.patrons()) {
    if (patron->is_ready) backlog_.add({Deed::Kind::presence, patron->user, patron->connection});
  }
  const std::optional<Past> past = backlog_.rewind();
  Upload upload = take_upload();
  upload.past = past;
  return upload;
}

void Gateway::apply(std::span<Piece> pieces, Instant now) {
  const Ledger& ledger = pieces.front().ledger.value();
  // Frame numbers last for over a year at 60 ticks a second.
  is_spent_ = is_spent_ || std::ranges::count(ledger.disowned, id_) != 0 || mirror_.frame() >= UINT32_MAX / 2;
  if (is_spent_) return;
  now_ = tick_came_ = now;
  has_other_past_ = backlog_.confirm(pieces.front().tick, ledger) || has_other_past_;
  mirror_.apply(pieces);
  if (pieces.front().has_entities) {
    tick_ = pieces.front().tick;
    pace_.note_tick(now);
  }

  std::vector<Dispatch> dispatches;
  for (Piece& piece : pieces) {
    for (Dispatch& dispatch : piece.dispatches) {
      if (backlog_.is_new(dispatch)) dispatches.push_back(std::move(dispatch));
    }
  }
  courier_.take(std::move(dispatches));
  for (const Eviction& eviction : ledger.evictions) lobby_.evict(eviction);
  if (!backlog_.is_first_run()) return;
  courier_.run_hooks(pieces);
  courier_.report_cells(pieces, ledger);
}

void Gateway::prepare(Patron& patron, bool has_frame, float pace, Instant now) {
  constexpr std::chrono::seconds longest_greeting{30};
  if (!patron.is_ready && now - patron.arrived > longest_greeting)
    patron.dismiss("it has not answered the welcome");
  if (!patron.is_ready) return;
  if (std::exchange(patron.pace, pace) != pace)
    patron.link->send(connection::Channel::reliable, encode(std::pair{replicate::FromGateway::pace, pace}));
  if (!has_frame) return;
  if (const auto problem = patron.viewer.follow_avatar(usual_lens_))
    omissions_.note_interest(patron.viewer.avatar(), *problem);
  demand_.follow(patron.viewer, patron.demand);
  lists_.prepare(patron.viewer);
  if (std::exchange(patron.avatar, patron.viewer.avatar()) != patron.avatar)
    patron.link->send(connection::Channel::reliable,
                      encode(std::pair{replicate::FromGateway::avatar, patron.avatar}));
  if (!has_other_past_) return;
  patron.link->send(connection::Channel::reliable, encode(replicate::FromGateway::reset));
  patron.stream.view.forget_baselines();
}

void Gateway::serve(std::span<Patron* const> patrons, const Beat& beat, Instant now, Hand& hand) {
  Patron& patron = *patrons.front();
  Workbench& bench = hand.bench;
  Stream& stream = patron.stream;
  const Forerunner forerunner{patrons, server_, beat};
  forerunner.fetch_link();
  stream.settle(*patron.link, now, beat.frames != 0);
  if (patron.is_ready && beat.frames != 0) {
    const Look look{patron.viewer, beat, bench};
    lists_.choose_nearest(patron.viewer, bench.findings);
    forerunner.fetch_cohorts();
    stream.view.plan(lists_, look);
    forerunner.fetch_members();
    courier_.deliver(patron);
    stream.prepare(*patron.link, tick_, look);
    server_.write(patron.index, now, hand.outbox, [&](std::uint64_t packet, std::span<std::byte> room) {
      const std::size_t size = stream.write(packet, room, bench);
      // Sealing the packet takes long and needs little memory.
      if (size != 0) forerunner.fetch_patron();
      return size;
    });
    if (patron.tally && patron.tally->has_lapsed(now)) patron.tally.reset();
    if (patron.tally) stream.count(*patron.tally, bench);
    hand.updates += stream.finish(*patron.link, bench);
  } else {
    server_.write(patron.index, now, hand.outbox);
  }
  const std::uint64_t bytes = patron.link->statistics().bytes_sent;
  hand.bytes += bytes - std::exchange(patron.bytes_counted, bytes);
}

void Gateway::send(Instant now) {
  constexpr FrameNumber frames_between_sorts = 64;
  constexpr std::size_t clients_per_turn = 64;
  now_ = now;
  const Beat beat{mirror_.frame(), mirror_.frame() - std::exchange(sent_frame_, mirror_.frame())};
  if (beat.frames != 0) lists_.begin(beat);
  if (beat.frame % frames_between_sorts < beat.frames) lobby_.sort_by_place();
  const std::span<Patron* const> patrons = lobby_.patrons();
  const float pace = pace_.share(now);
  for (std::size_t place = 0; place < patrons.size(); ++place) {
    if (constexpr std::size_t ahead = 4; place + ahead < patrons.size())
      patrons[place + ahead]->fetch_up_to(patrons[place + ahead]->stream);
    prepare(*patrons[place], beat.frames != 0, pace, now);
  }

  std::atomic<std::size_t> next = 0;
  executor_.for_each(
      std::min(hands_.size(), (patrons.size() + clients_per_turn - 1) / clients_per_turn),
      [&](std::size_t index) {
        Hand& hand = hands_[index];
        if (beat.frames != 0) hand.bench.encoder.begin_frame();
        for (std::size_t first = 0; (first = next.fetch_add(clients_per_turn)) < patrons.size();) {
          // Another thread may be at work on those beyond.
          const std::size_t end =
              hands_.size() == 1 ? patrons.size() : std::min(first + clients_per_turn, patrons.size());
          for (std::size_t place = first; place < std::min(first + clients_per_turn, end); ++place)
            serve(patrons.subspan(place, end - place), beat, now, hand);
          server_.flush(hand.outbox, now);
        }
      });
  if (beat.frames == 0) return;

  omissions_.note_mirror();
  for (Hand& hand : hands_) omissions_.note(hand.bench);
  statistics_.resets += std::exchange(has_other_past_, false) ? 1 : 0;
  courier_.clear();
  mirror_.settle();
}

GatewayStatistics Gateway::statistics() const {
  GatewayStatistics statistics = statistics_;
  statistics.clients = std::ranges::count(lobby_.patrons(), true, &Patron::is_ready);
  statistics.entities = mirror_.size();
  statistics.not_sent = omissions_.counts();
  for (const Hand& hand : hands_) {
    statistics.updates += hand.updates;
    statistics.bytes_sent += hand.bytes;
  }
  for (const Patron* patron : lobby_.patrons()) patron->add_link_counts_to(statistics);
  const connection::Drops drops = server_.drops();
  for (std::size_t kind = 0; kind < connection::Drops::names.size(); ++kind) {
    if (const std::uint64_t count = drops[static_cast<connection::Drop>(kind)]; count != 0)
      statistics.packets_dropped.emplace(connection::Drops::names[kind], count);
  }
  return statistics;
}

}  // namespace shardless::gateway
