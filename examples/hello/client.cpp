// Walks in a circle, and prints what it sees. Usage: hello_client [URL [SECONDS]]; a ws:// URL picks
// WebSocket.

#include "protocol.hpp"

#include <shardless/client/client.hpp>

#include <iomanip>
#include <iostream>
#include <thread>

using namespace hello;

int main(int argc, char** argv) {
  const std::string url = argc > 1 ? argv[1] : "http://127.0.0.1:8080";
  const double seconds = argc > 2 ? std::strtod(argv[2], nullptr) : 30;
  Client client{protocol(),
                {.tickets = development_tickets({.url = url, .websocket = url.starts_with("ws")}),
                 .patience_seconds = 10}};

  const auto name = [](const RemoteEntity& player) {
    return player.get<Model>()->name + " " + to_string(player.id());
  };
  client.on_enter([&](const RemoteEntity& player) {
    std::cout << name(player) << (player.id() == client.avatar() ? " is you\n" : " is here\n");
    if (player.id() == client.avatar()) client.send(Say{"hello"});
  });
  client.on_leave([&](const RemoteEntity& player, Departure why) {
    std::cout << name(player)
              << (why == Departure::destroyed ? " has left the game\n" : " is out of sight\n");
  });
  client.on<Say>([](const Say& line) {
    std::cout << to_string(line.speaker) << " says " << std::quoted(line.text) << "\n";
  });
  client.on_disconnect([](const std::string& reason) { std::cout << "disconnected: " << reason << "\n"; });

  for (int frame = 1; frame <= 30 * seconds && client.state() != Client::State::ended; ++frame) {
    client.send(Walk{{std::cos(frame / 90.0), std::sin(frame / 90.0)}});
    client.update();
    for (const RemoteEntity& player : frame % 30 == 0 ? client.entities() : std::vector<RemoteEntity>{}) {
      const Position place = *player.smooth<Position>();
      std::cout << name(player)
                << (player.get<Animation>()->clip == Animation::walk ? " walks at " : " stands at ")
                << place.x << " " << place.y << ", facing " << player.smooth<Rotation>()->radians << "\n";
    }
    std::cout.flush();
    std::this_thread::sleep_for(std::chrono::milliseconds{33});
  }
  return client.state() == Client::State::connected ? 0 : 1;
}
