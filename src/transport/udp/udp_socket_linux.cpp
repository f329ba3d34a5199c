#include "transport/udp/udp_socket.hpp"

#include "transport/udp/control_messages_linux.hpp"
#include "transport/udp/send_queue.hpp"

#include <shardless/core/error.hpp>

#include <absl/cleanup/cleanup.h>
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
/// The most that UDP carries in one piece.
constexpr std::size_t max_joined_bytes = 65'535;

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
  std::array<ControlMessages, datagrams_per_call> controls;

  void point(std::size_t index, const std::byte* data, std::size_t size, socklen_t peer_size) {
    buffers[index] = {const_cast<std::byte*>(data), size};
    headers[index] = {};
    headers[index].msg_hdr.msg_name = &peers[index];
    headers[index].msg_hdr.msg_namelen = peer_size;
    headers[index].msg_hdr.msg_iov = &buffers[index];
    headers[index].msg_hdr.msg_iovlen = 1;
  }
};

/// One past the last datagram that can leave in one piece with `first`. They have one peer, and one size but
/// for the last, which may be shorter.
std::size_t end_of_piece(const Datagrams& batch, std::size_t first) {
  constexpr std::size_t max_segments = 48;
  static_assert(max_segments * max_datagram < max_joined_bytes);
  const Address& peer = batch.peer(first);
  const std::size_t size = batch.bytes(first).size();
  std::size_t end = first + 1;
  while (end < std::min(batch.size(), first + max_segments) && batch.peer(end) == peer &&
         batch.peer(end).local_index == peer.local_index && batch.bytes(end - 1).size() == size &&
         batch.bytes(end).size() <= size && !batch.bytes(end).empty())
    ++end;
  return end;
}

}  // namespace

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
  /// Before Linux 4.18 a piece would leave as one long datagram.
  bool knows_segments() const { return set(SOL_UDP, UDP_SEGMENT, 0); }
  /// Returns whether the system agrees.
  bool join_received() const { return set(SOL_UDP, UDP_GRO, 1); }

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
  bool set(int level, int name, int value) const {
    return setsockopt(number_, level, name, &value, sizeof value) == 0;
  }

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
  static constexpr std::size_t max_sockets = 32;

  std::deque<SystemSocket> sockets;
  /// Whether a thread is sending on each.
  std::array<std::atomic<bool>, max_sockets> is_taken{};
  /// The last that had no room.
  std::atomic<std::size_t> full_socket = 0;
  /// Only if it listens on all addresses.
  std::unique_ptr<LocalAddresses> locals;
  bool joins_sent = false;
  bool joins_received = false;
  std::atomic<std::uint64_t> unsendable = 0;
  std::atomic<std::uint64_t> oversized = 0;
  /// It goes first, since its thread uses the others.
  std::optional<SendQueue> queue;

  /// Sends on a socket that no other thread does, if there is one.
  std::size_t send_some(const Datagrams& batch, std::size_t first) {
    for (std::size_t socket = 0; socket < sockets.size(); ++socket) {
      if (is_taken[socket].exchange(true)) continue;
      const absl::Cleanup give_back = [&] { is_taken[socket] = false; };
      return send_on(socket, batch, first);
    }
    return send_on(0, batch, first);
  }

  std::size_t send_on(std::size_t socket, const Datagrams& batch, std::size_t first) {
    SystemBatch call;
    std::array<std::size_t, datagrams_per_call> ends;
    // Those before it go one by one.
    std::size_t first_to_join = joins_sent ? 0 : batch.size();
    while (first < batch.size()) {
      std::size_t count = 0;
      for (std::size_t next = first; next < batch.size() && count < ends.size(); next = ends[count++]) {
        ends[count] = next < first_to_join ? next + 1 : end_of_piece(batch, next);
        describe(batch, next, ends[count], call, count);
      }
      const int sent = sendmmsg(sockets[socket].number(), call.headers.data(), count, 0);
      if (sent > 0) {
        first = ends[sent - 1];
      } else if (errno == EAGAIN) {
        full_socket = socket;
        break;
      } else if (errno != EINTR && ends[0] > first + 1) {
        // A route refuses pieces if its MTU is below their segments, or if it has IPsec.
        first_to_join = ends[0];
      } else if (errno != EINTR) {
        // The error is the first datagram's. One unreachable peer must not cost the others theirs.
        ++first;
        ++unsendable;
      }
    }
    return first;
  }

  void describe(const Datagrams& batch, std::size_t first, std::size_t end, SystemBatch& call,
                std::size_t index) const {
    const ByteView bytes = batch.bytes(first, end);
    const Address& peer = batch.peer(first);
    call.point(index, bytes.data(), bytes.size(), to_system(peer, call.peers[index]));
    msghdr& header = call.headers[index].msg_hdr;
    if (locals) locals->choose(peer.local_index, header, call.controls[index]);
    if (end == first + 1) return;
    const auto size = static_cast<std::uint16_t>(batch.bytes(first).size());
    call.controls[index].add(header, SOL_UDP, UDP_SEGMENT, std::as_bytes(std::span{&size, 1}));
  }

  void await_room() const {
    constexpr int longest_ms = 20;
    pollfd wanted{sockets[full_socket].number(), POLLOUT, 0};
    poll(&wanted, 1, longest_ms);
  }

  void receive_from(int socket, std::size_t most, OnDatagram on_datagram) {
    // On the stack, so that a thousand bots on one thread share it. With room for two pieces, one call both
    // reads a piece and shows that it was the last.
    std::array<std::byte, 2 * max_joined_bytes> buffer;
    const std::size_t room = joins_received ? max_joined_bytes : max_datagram;
    const std::size_t most_per_call = std::min(datagrams_per_call, buffer.size() / room);
    SystemBatch call;
    // Most polls of a client's socket find one datagram or none.
    std::size_t wanted = std::min<std::size_t>(4, most_per_call);
    for (std::size_t total = 0; total < most; wanted = most_per_call) {
      for (std::size_t index = 0; index < wanted; ++index) {
        call.point(index, &buffer[index * room], room, sizeof(SystemAddress));
        call.headers[index].msg_hdr.msg_control = &call.controls[index];
        call.headers[index].msg_hdr.msg_controllen = sizeof(ControlMessages);
      }
      const int result = recvmmsg(socket, call.headers.data(), wanted, 0, nullptr);
      const auto count = static_cast<std::size_t>(std::max(result, 0));
      for (std::size_t index = 0; index < count; ++index) total += hand_over(call, index, on_datagram);
      if (count < wanted) return;
    }
  }

  /// Returns how many datagrams the piece holds.
  std::size_t hand_over(SystemBatch& call, std::size_t index, OnDatagram on_datagram) {
    msghdr& header = call.headers[index].msg_hdr;
    ByteReader rest{
        {static_cast<const std::byte*>(call.buffers[index].iov_base), call.headers[index].msg_len}};
    const ByteView joined = find_control_message(header, SOL_UDP, UDP_GRO);
    const std::size_t size = joined.empty() ? rest.remaining() : ByteReader{joined}.number<unsigned>();
    Address peer = from_system(call.peers[index]);
    if (locals) peer.local_index = locals->note(header);
    std::size_t count = 0;
    for (; count == 0 || rest.remaining() != 0; ++count) {
      const ByteView datagram = rest.raw(std::min(size, rest.remaining()));
      if ((header.msg_flags & MSG_TRUNC) != 0 || datagram.size() > max_datagram) {
        ++oversized;
      } else {
        on_datagram(peer, datagram);
      }
    }
    return count;
  }
};

UdpSocket::UdpSocket(const Address& address, const UdpOptions& options)
    : options_(options), handle_(std::make_unique<Handle>()) {
  std::deque<SystemSocket>& sockets = handle_->sockets;
  try {
    address_ = sockets.emplace_back(address, options.buffer_bytes).bind_to(address);
    while ((sockets.size() < options.least_sockets || receive_buffer_bytes() < options.least_receive_bytes) &&
           sockets.size() < Handle::max_sockets) {
      // The first was bound without this, so a port that another server has is still refused.
      sockets.front().share_port();
      sockets.emplace_back(address_, options.buffer_bytes).share_port();
      sockets.back().bind_to(address_);
    }
  } catch (const std::system_error& error) {
    throw Error(fmt::format("cannot open a UDP socket on {}: {}", address.text(), error.code().message()));
  }
  handle_->joins_sent = options.joins_sent && sockets.front().knows_segments();
  for (const SystemSocket& socket : sockets) {
    if (options.joins_received && socket.join_received()) handle_->joins_received = true;
  }
  if (address.is_wildcard())
    handle_->locals = std::make_unique<LocalAddresses>(address.family == Address::Family::v6);
  handle_->queue.emplace(options.max_queued_bytes, options.longest_wait,
                         std::bind_front(&Handle::send_some, handle_.get()),
                         std::bind_front(&Handle::await_room, handle_.get()));
}

UdpSocket::~UdpSocket() = default;

void UdpSocket::send(const Datagrams& batch, Instant /*now*/) { handle_->queue->send(batch); }

void UdpSocket::receive(Instant now, OnDatagram on_datagram) {
  for (std::size_t part = 0; part < parts(); ++part) receive_part(part, now, on_datagram);
}

void UdpSocket::receive_part(std::size_t part, Instant /*now*/, OnDatagram on_datagram) {
  handle_->receive_from(handle_->sockets[part].number(),
                        std::max<std::size_t>(options_.max_datagrams_per_receive / parts(), 1), on_datagram);
}

bool UdpSocket::joins_datagrams() const { return handle_->joins_sent; }

std::size_t UdpSocket::parts() const { return handle_->sockets.size(); }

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
