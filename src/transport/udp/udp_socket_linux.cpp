#include "transport/udp/udp_socket.hpp"

#include "transport/udp/send_queue.hpp"

#include <shardless/core/error.hpp>

#include <fmt/format.h>
#include <linux/sock_diag.h>
#include <netinet/in.h>
#include <poll.h>
#include <sys/socket.h>
#include <unistd.h>

#include <cerrno>
#include <climits>
#include <optional>
#include <system_error>

namespace shardless::transport {

using protocol::Drop;

namespace {

constexpr std::size_t datagrams_per_call = 64;

union SystemAddress {
  sockaddr any;
  sockaddr_in v4;
  sockaddr_in6 v6;
};

/// Linux lets a dual-stack socket send to a plain IPv4 address.
socklen_t to_system(const Address& address, SystemAddress& out) {
  if (address.family == Address::Family::v4) {
    out.v4 = {};
    out.v4.sin_family = AF_INET;
    out.v4.sin_port = htons(address.port);
    std::memcpy(&out.v4.sin_addr, address.host.data(), sizeof out.v4.sin_addr);
    return sizeof out.v4;
  }
  out.v6 = {};
  out.v6.sin6_family = AF_INET6;
  out.v6.sin6_port = htons(address.port);
  std::memcpy(&out.v6.sin6_addr, address.host.data(), sizeof out.v6.sin6_addr);
  return sizeof out.v6;
}

Address from_system(const SystemAddress& in) {
  Address address;
  if (in.any.sa_family == AF_INET6) {
    std::memcpy(address.host.data(), &in.v6.sin6_addr, sizeof in.v6.sin6_addr);
    return Address::from_v6(address.host, ntohs(in.v6.sin6_port));
  }
  std::memcpy(address.host.data(), &in.v4.sin_addr, sizeof in.v4.sin_addr);
  address.port = ntohs(in.v4.sin_port);
  return address;
}

/// The arguments of one sendmmsg or recvmmsg.
struct SystemBatch {
  std::array<mmsghdr, datagrams_per_call> headers;
  std::array<iovec, datagrams_per_call> buffers;
  std::array<SystemAddress, datagrams_per_call> peers;

  void point(std::size_t index, const std::byte* data, std::size_t size, socklen_t peer_size) {
    buffers[index] = {const_cast<std::byte*>(data), size};
    headers[index] = {};
    headers[index].msg_hdr.msg_name = &peers[index];
    headers[index].msg_hdr.msg_namelen = peer_size;
    headers[index].msg_hdr.msg_iov = &buffers[index];
    headers[index].msg_hdr.msg_iovlen = 1;
  }
};

}  // namespace

/// Room for the control message that names a datagram's local address.
struct PacketInfo {
  alignas(cmsghdr) std::array<std::byte, CMSG_SPACE(sizeof(in6_pktinfo))> bytes;

  bool operator==(const PacketInfo&) const = default;
};

/// The addresses of this machine that peers have written to, each as the control message that sends from it.
class LocalAddresses {
 public:
  /// Returns the `Address::local_index` for a datagram that has come. 0 leaves the choice to the system.
  std::uint8_t note(const msghdr& header) {
    const cmsghdr* const control = CMSG_FIRSTHDR(&header);
    if (control == nullptr || control->cmsg_len > sizeof(PacketInfo)) return 0;
    PacketInfo info{};
    std::memcpy(info.bytes.data(), control, control->cmsg_len);
    // The route picks the interface, which need not be the one that the datagram came by.
    const std::size_t interface = control->cmsg_level == IPPROTO_IP ? offsetof(in_pktinfo, ipi_ifindex)
                                                                    : offsetof(in6_pktinfo, ipi6_ifindex);
    std::memset(&info.bytes[CMSG_LEN(interface)], 0, sizeof(int));
    for (std::size_t index = 1; index < used_; ++index) {
      if (infos_[index] == info) return index;
    }
    if (used_ == infos_.size()) return 0;
    infos_[used_] = info;
    return used_++;
  }

  void choose(std::uint8_t index, msghdr& header) {
    if (index == 0) return;
    header.msg_control = &infos_[index];
    header.msg_controllen = reinterpret_cast<const cmsghdr*>(&infos_[index])->cmsg_len;
  }

 private:
  /// An entry never changes, so senders read it without a lock.
  std::array<PacketInfo, 256> infos_{};
  std::size_t used_ = 1;
};

/// One socket of the system's.
class SystemSocket {
 public:
  /// Throws `std::system_error`.
  SystemSocket(const Address& address, std::size_t buffer_bytes)
      : number_(socket(address.family == Address::Family::v4 ? AF_INET : AF_INET6,
                       SOCK_DGRAM | SOCK_NONBLOCK | SOCK_CLOEXEC, 0)) {
    if (number_ < 0) throw std::system_error{errno, std::generic_category()};
    const auto bytes = static_cast<int>(std::min<std::size_t>(buffer_bytes, INT_MAX / 2));
    set(SOL_SOCKET, SO_RCVBUF, bytes);
    set(SOL_SOCKET, SO_SNDBUF, bytes);
    const bool is_v6 = address.family == Address::Family::v6;
    if (is_v6) set(IPPROTO_IPV6, IPV6_V6ONLY, 0);
    if (address.is_wildcard())
      is_v6 ? set(IPPROTO_IPV6, IPV6_RECVPKTINFO, 1) : set(IPPROTO_IP, IP_PKTINFO, 1);
  }
  SystemSocket(const SystemSocket&) = delete;
  SystemSocket& operator=(const SystemSocket&) = delete;
  ~SystemSocket() { close(number_); }

  int number() const { return number_; }
  void share_port() const { set(SOL_SOCKET, SO_REUSEPORT, 1); }

  /// Returns the address with its port. Throws `std::system_error`.
  Address bind_to(const Address& address) const {
    SystemAddress local;
    socklen_t size = to_system(address, local);
    if (bind(number_, &local.any, size) != 0 || getsockname(number_, &local.any, &size) != 0)
      throw std::system_error{errno, std::generic_category()};
    return from_system(local);
  }

  /// Linux reports twice what it granted.
  std::size_t receive_bytes() const { return static_cast<std::size_t>(get<int>(SO_RCVBUF)) / 2; }
  std::uint64_t overflows() const {
    return get<std::array<std::uint32_t, SK_MEMINFO_VARS>>(SO_MEMINFO)[SK_MEMINFO_DROPS];
  }

 private:
  void set(int level, int name, int value) const { setsockopt(number_, level, name, &value, sizeof value); }

  template <class Value>
  Value get(int name) const {
    Value value{};
    socklen_t size = sizeof value;
    getsockopt(number_, SOL_SOCKET, name, &value, &size);
    return value;
  }

  int number_;
};

struct UdpSocket::Handle {
  /// All receive, and the first also sends.
  std::deque<SystemSocket> sockets;
  std::vector<pollfd> polls;
  /// Only if it listens on all addresses.
  std::unique_ptr<LocalAddresses> locals;
  std::atomic<std::uint64_t> unsendable = 0;
  std::uint64_t oversized = 0;
  /// It goes first, since its thread uses the others.
  std::optional<SendQueue> queue;

  std::size_t send_some(const Datagrams& batch, std::size_t first) {
    SystemBatch call;
    while (first < batch.size()) {
      const std::size_t count = std::min(datagrams_per_call, batch.size() - first);
      for (std::size_t index = 0; index < count; ++index) {
        const ByteView bytes = batch.bytes(first + index);
        const Address& peer = batch.peer(first + index);
        call.point(index, bytes.data(), bytes.size(), to_system(peer, call.peers[index]));
        if (locals) locals->choose(peer.local_index, call.headers[index].msg_hdr);
      }
      const int sent = sendmmsg(sockets.front().number(), call.headers.data(), count, 0);
      if (sent > 0) {
        first += sent;
      } else if (errno == EAGAIN) {
        break;
      } else if (errno != EINTR) {
        // The error is the first datagram's. One unreachable peer must not cost the others theirs.
        ++first;
        ++unsendable;
      }
    }
    return first;
  }

  void await_room() const {
    constexpr int longest_ms = 20;
    pollfd wanted{sockets.front().number(), POLLOUT, 0};
    poll(&wanted, 1, longest_ms);
  }

  void receive_from(int socket, std::size_t most, OnDatagram on_datagram) {
    // On the stack, so that a thousand bots on one thread share it.
    std::array<std::array<std::byte, max_datagram>, datagrams_per_call> buffers;
    std::array<PacketInfo, datagrams_per_call> infos;
    SystemBatch call;
    // Most polls of a client's socket find one datagram or none.
    std::size_t wanted = 4;
    for (std::size_t total = 0; total < most; wanted = datagrams_per_call) {
      for (std::size_t index = 0; index < wanted; ++index) {
        call.point(index, buffers[index].data(), max_datagram, sizeof(SystemAddress));
        call.headers[index].msg_hdr.msg_control = &infos[index];
        call.headers[index].msg_hdr.msg_controllen = sizeof(PacketInfo);
      }
      const int result = recvmmsg(socket, call.headers.data(), wanted, 0, nullptr);
      const auto count = static_cast<std::size_t>(std::max(result, 0));
      for (std::size_t index = 0; index < count; ++index) {
        const msghdr& header = call.headers[index].msg_hdr;
        if ((header.msg_flags & MSG_TRUNC) != 0) {
          ++oversized;
          continue;
        }
        Address peer = from_system(call.peers[index]);
        if (locals) peer.local_index = locals->note(header);
        on_datagram(peer, {buffers[index].data(), call.headers[index].msg_len});
      }
      if (count < wanted) return;
      total += count;
    }
  }
};

UdpSocket::UdpSocket(const Address& address, const UdpOptions& options)
    : options_(options), handle_(std::make_unique<Handle>()) {
  constexpr std::size_t max_sockets = 32;
  std::deque<SystemSocket>& sockets = handle_->sockets;
  try {
    address_ = sockets.emplace_back(address, options.buffer_bytes).bind_to(address);
    while (receive_buffer_bytes() < options.least_receive_bytes && sockets.size() < max_sockets) {
      // The first was bound without this, so a port that another server has is still refused.
      sockets.front().share_port();
      sockets.emplace_back(address_, options.buffer_bytes).share_port();
      sockets.back().bind_to(address_);
    }
  } catch (const std::system_error& error) {
    throw Error(fmt::format("cannot open a UDP socket on {}: {}", address.text(), error.code().message()));
  }
  for (const SystemSocket& socket : sockets) handle_->polls.push_back({socket.number(), POLLIN, 0});
  if (address.is_wildcard()) handle_->locals = std::make_unique<LocalAddresses>();
  handle_->queue.emplace(options.max_queued_bytes, options.longest_wait,
                         std::bind_front(&Handle::send_some, handle_.get()),
                         std::bind_front(&Handle::await_room, handle_.get()));
}

UdpSocket::~UdpSocket() = default;

void UdpSocket::send(const Datagrams& batch, Instant /*now*/) { handle_->queue->send(batch); }

void UdpSocket::receive(Instant /*now*/, OnDatagram on_datagram) {
  std::vector<pollfd>& polls = handle_->polls;
  const bool is_alone = polls.size() == 1;
  if (!is_alone && poll(polls.data(), polls.size(), 0) <= 0) return;
  for (const pollfd& socket : polls) {
    if (is_alone || socket.revents != 0)
      handle_->receive_from(socket.fd,
                            std::max<std::size_t>(options_.max_datagrams_per_receive / polls.size(), 1),
                            on_datagram);
  }
}

Drops UdpSocket::drops() const {
  Drops drops;
  drops.count(Drop::malformed, handle_->oversized);
  drops.count(Drop::send_failed, handle_->unsendable);
  drops.count(Drop::send_buffer_full, handle_->queue->dropped());
  for (const SystemSocket& socket : handle_->sockets)
    drops.count(Drop::receive_buffer_full, socket.overflows());
  return drops;
}

std::size_t UdpSocket::receive_buffer_bytes() const {
  std::size_t bytes = 0;
  for (const SystemSocket& socket : handle_->sockets) bytes += socket.receive_bytes();
  return bytes;
}

}  // namespace shardless::transport
