#include "runs.hpp"

#include <shardless/testing/rehearsal.hpp>

#include <malloc.h>
#include <unistd.h>

#include <fstream>

namespace crowd {
namespace {

/// What is in use of the heap, and all other data that is mapped.
std::size_t bytes_allocated() {
  std::ifstream sizes{"/proc/self/statm"};
  std::size_t data_pages = 0;
  for (int field = 0; field < 6; ++field) sizes >> data_pages;
  if (!sizes) throw Error("cannot read /proc/self/statm");
  return (data_pages * sysconf(_SC_PAGESIZE)) - mallinfo2().fordblks;
}

}  // namespace

Measurement run_in_memory(const Setup& setup, Referee& referee) {
  constexpr std::size_t joins_per_tick = 1000;
  Rehearsal rehearsal{make_game(setup.scene, setup.clients),
                      {.run = {.threads = setup.threads}, .network = {.delay_ms = 50, .loss = 0.01}}};
  rehearsal.live().subscribe({}, [&](const auto&) { referee.record(rehearsal.world()); });
  std::vector<std::pair<Client*, Walker>> players;
  const auto step = [&](std::uint64_t ticks) {
    for (; ticks > 0; --ticks) {
      for (auto& [client, walker] : players) walker.play(*client);
      rehearsal.step();
    }
  };
  while (players.size() < setup.clients) {
    const UserId user{players.size() + 1};
    const bool decodes = players.size() % decoding_stride == 0;
    Client& client = rehearsal.connect(user, {.options = {.keeps_entities = decodes}});
    if (decodes) referee.watch(client);
    players.emplace_back(&client, user);
    if (players.size() % joins_per_tick == 0) step(1);
  }
  for (const std::uint64_t deadline = rehearsal.world().tick() + 600;
       rehearsal.world().size() < setup.clients; step(1)) {
    if (rehearsal.world().tick() > deadline) throw Error("not all clients have joined");
  }
  step(settling);
  referee.start_counting();

  Measurement measured{
      .before = rehearsal.statistics(), .after = {}, .gateway_seconds = -rehearsal.gateway_seconds()};
  step(setup.ticks);
  measured.after = rehearsal.statistics();
  measured.gateway_seconds += rehearsal.gateway_seconds();
  measured.seconds = static_cast<double>(setup.ticks) / tick_hz;
  referee.finish();
  const std::size_t with_gateway = bytes_allocated();
  rehearsal.kill_gateway(0);
  measured.gateway_bytes = with_gateway - bytes_allocated();
  return measured;
}

}  // namespace crowd
