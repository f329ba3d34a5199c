// Each rank of a test under mpirun. The first argument names what they do.

#include "cluster/wire/messages.hpp"
#include "cluster/wire/mpi_wire.hpp"

#include <fmt/format.h>

#include <array>
#include <filesystem>
#include <thread>

namespace {

using namespace shardless;
using cluster::Lane;
using cluster::MpiWire;

constexpr std::size_t mebibyte = std::size_t{1} << 20U;

void require(MpiWire& wire, bool holds, const char* rule) {
  if (holds) return;
  fmt::print(stderr, "rank {}: {}\n", wire.self(), rule);
  wire.abort(1);
}

template <class Thrown>
bool throws(const auto& call) {
  try {
    call();
  } catch (const Thrown&) {
    return true;
  }
  return false;
}

void exchange_on(MpiWire& wire, Lane lane) {
  // Small ones follow large ones, which they must not pass.
  constexpr std::array<std::size_t, 6> sizes{3 * mebibyte + 5, 0, mebibyte, 1, 300'000, 4000};
  const auto message = [&](WorkerIndex from, WorkerIndex to, std::size_t number) {
    return message_of(combine(combine(combine(from, to), lane), number), sizes.at(number));
  };
  for (WorkerIndex to = 0; to < wire.workers(); ++to) {
    for (std::size_t number = 0; number < sizes.size() && to != wire.self(); ++number)
      wire.send(to, lane, message(wire.self(), to, number));
  }
  std::vector<std::size_t> received(wire.workers());
  for (std::size_t count = 0; count < sizes.size() * (wire.workers() - 1); ++count) {
    const auto [from, bytes] = wire.receive(lane);
    require(wire, same(bytes, message(from, wire.self(), received[from]++)), "a message is not the next one");
  }
}

/// Rank 0 finishes once each other rank has said that it is ready.
void finish_together(MpiWire& wire) {
  constexpr Lane ready = 100;
  if (wire.self() == 0) {
    for (WorkerIndex count = 1; count < wire.workers(); ++count) wire.receive(ready);
    wire.finish(message_of(1, 100'000));
    return;
  }
  wire.send(0, ready, {});
  require(wire, throws<Interrupted>([&] { wire.receive(ready); }), "finishing does not hang up");
  require(wire, same(wire.await_finish(), message_of(1, 100'000)), "the outcome differs");
}

void exchange(MpiWire& wire) {
  {
    const std::jthread second{[&] { exchange_on(wire, 1); }};
    const std::jthread third{[&] { exchange_on(wire, MpiWire::last_lane); }};
    exchange_on(wire, 0);
  }
  require(wire, !wire.poll(0), "a message came twice");
  require(wire, throws<UsageError>([&] { wire.send(wire.self(), 0, {}); }), "it sends to itself");
  const WorkerIndex next = (wire.self() + 1) % wire.workers();
  require(wire, throws<UsageError>([&] { wire.send(next, MpiWire::last_lane + 1, {}); }),
          "it takes any lane");
  require(wire, throws<UsageError>(cluster::open_mpi), "MPI starts twice");
  finish_together(wire);
  // Nobody reads it, and its receiver may be closing already.
  wire.send(next, 0, Bytes(2 * mebibyte));
}

void send_and_look_away(MpiWire& wire, const std::filesystem::path& sign) {
  if (wire.self() == 0) {
    wire.send(1, 0, message_of(1, mebibyte));
    while (!exists(sign)) std::this_thread::sleep_for(std::chrono::milliseconds{1});
  } else if (wire.self() == 1) {
    require(wire, same(wire.receive(0).bytes, message_of(1, mebibyte)), "the message differs");
    create_directory(sign);
  }
  finish_together(wire);
}

void leave_early(MpiWire& wire) {
  if (wire.self() == 2) return;
  require(wire, throws<Interrupted>([&] { wire.receive(0); }), "leaving does not hang up");
  if (wire.self() == 1)
    require(wire, throws<Interrupted>([&] { wire.await_finish(); }), "there is an outcome");
}

}  // namespace

int main(int argc, char** argv) {
  const std::vector<std::string> words(argv, argv + argc);
  const auto wire = cluster::open_mpi();
  if (words.at(1) == "exchange") {
    exchange(*wire);
  } else if (words.at(1) == "look-away") {
    send_and_look_away(*wire, words.at(2));
  } else if (words.at(1) == "leave") {
    leave_early(*wire);
  } else {
    if (wire->self() == 1) wire->abort(std::stoi(words.at(2)));
    wire->receive(0);
  }
  fmt::print("rank {} of {} is done\n", wire->self(), wire->workers());
}
