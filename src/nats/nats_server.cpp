#include "nats/nats_server.hpp"

#include <fcntl.h>
#include <fmt/format.h>
#include <fmt/ranges.h>
#include <netinet/in.h>
#include <sys/file.h>
#include <sys/random.h>
#include <sys/socket.h>

#include <array>
#include <filesystem>
#include <fstream>

namespace shardless::nats {
namespace {

/// A server checks all that it has stored before it takes clients.
constexpr std::chrono::seconds longest_start{120};
constexpr std::chrono::seconds longest_stop{10};

std::string made_folder(const std::string& folder) {
  std::error_code error;
  if (std::filesystem::create_directories(folder, error))
    std::filesystem::permissions(folder, std::filesystem::perms::owner_all, error);
  if (error) throw InputError(fmt::format("cannot make the folder {}: {}", folder, error.message()));
  return std::filesystem::absolute(folder);
}

std::string random_token() {
  std::array<std::uint8_t, 24> bytes{};
  if (getentropy(bytes.data(), bytes.size()) != 0)
    throw Error(fmt::format("cannot draw a token for nats-server: {}", std::strerror(errno)));
  return fmt::format("{:02x}", fmt::join(bytes, ""));
}

void write_for_owner_only(const std::string& path, std::string_view text) {
  // A file that is there already would keep its mode.
  unlink(path.c_str());
  const Descriptor file{open(path.c_str(), O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0600), "write ", path};
  if (write(file.number(), text.data(), text.size()) != std::ssize(text))
    throw Error(fmt::format("cannot write {}: {}", path, std::strerror(errno)));
}

struct ServerLog {
  bool is_ready = false;
  std::string last_line = "it printed nothing";
};

ServerLog read_server_log(const std::string& path) {
  ServerLog log;
  std::ifstream file{path};
  for (std::string line; std::getline(file, line);) {
    log.is_ready = log.is_ready || line.ends_with("Server is ready");
    if (!line.empty()) log.last_line = line;
  }
  return log;
}

}  // namespace

// A socket that is bound but does not listen shares its port with one that asks for it by number.
ReservedPort::ReservedPort() : socket_(socket(AF_INET, SOCK_STREAM | SOCK_CLOEXEC, 0), "open a socket") {
  sockaddr_in address{};
  address.sin_family = AF_INET;
  address.sin_addr.s_addr = htonl(INADDR_LOOPBACK);
  auto* const generic = reinterpret_cast<sockaddr*>(&address);
  socklen_t size = sizeof address;
  const int yes = 1;
  if (setsockopt(socket_.number(), SOL_SOCKET, SO_REUSEADDR, &yes, sizeof yes) != 0 ||
      bind(socket_.number(), generic, size) != 0 || getsockname(socket_.number(), generic, &size) != 0)
    throw Error(fmt::format("cannot find a free port: {}", std::strerror(errno)));
  number_ = ntohs(address.sin_port);
}

std::unique_ptr<ChildProcess> start_nats_server(const std::string& folder, const std::string& config,
                                                std::vector<std::string> launcher) {
  const auto program = find_program("nats-server");
  if (!program)
    throw Error(
        "nats-server is neither on PATH nor in /usr/sbin; on Debian, run: apt-get install nats-server");
  const std::string config_file = folder + "/nats-server.conf";
  const std::string log_file = folder + "/nats-server.log";
  write_for_owner_only(config_file, config);
  launcher.insert(launcher.end(), {*program, "--config", config_file, "--jetstream", "--store_dir", folder});
  auto server = std::make_unique<ChildProcess>(std::move(launcher), ChildOptions{.log = log_file});
  const auto deadline = std::chrono::steady_clock::now() + longest_start;
  while (true) {
    const bool has_ended = server->wait_for(std::chrono::milliseconds{4}).has_value();
    const ServerLog log = read_server_log(log_file);
    if (has_ended) throw Error("nats-server did not start: " + log.last_line);
    if (log.is_ready) return server;
    if (std::chrono::steady_clock::now() > deadline)
      throw Error(fmt::format("nats-server was not ready in {} s: {}", longest_start.count(), log.last_line));
  }
}

NatsServer::NatsServer(const std::string& folder)
    : folder_(made_folder(folder)),
      lock_(open(folder_.c_str(), O_RDONLY | O_DIRECTORY | O_CLOEXEC), "open ", folder_),
      token_(random_token()) {
  // Two servers on one store would wreck it, and nats-server does not check.
  if (flock(lock_.number(), LOCK_EX | LOCK_NB) != 0) {
    throw InputError(errno == EWOULDBLOCK ? folder + ": another process is running this world"
                                          : fmt::format("cannot lock {}: {}", folder, std::strerror(errno)));
  }
  restart();
}

NatsServer::~NatsServer() { stop(); }

std::string NatsServer::address() const {
  return fmt::format("nats://{}@127.0.0.1:{}", token_, port_.number());
}

bool NatsServer::alive() { return process_ && !process_->poll(); }

void NatsServer::restart() {
  stop();
  // The server drops a client that falls `max_pending` behind, and several peers may send to one at once.
  process_ = start_nats_server(
      folder_,
      fmt::format("listen: \"127.0.0.1:{}\"\nauthorization {{ token: \"{}\" }}\nmax_pending: 256MB\n",
                  port_.number(), token_));
}

void NatsServer::stop() {
  if (!process_) return;
  process_->signal(SIGINT);
  process_->wait_for(longest_stop);
  process_.reset();
}

}  // namespace shardless::nats
