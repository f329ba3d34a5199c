#include "connection/udp_socket.hpp"

#include <shardless/core/error.hpp>

#include <fmt/core.h>
#include <netinet/in.h>
#include <sys/socket.h>
#include <unistd.h>

#include <cerrno>
#include <climits>
#include <system_error>

namespace shardless::connection {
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

void set_socket_option(int handle, int level, int name, int value) {
  setsockopt(handle, level, name, &value, sizeof value);
}

}  // namespace

struct UdpSocket::Handle {
  int number;
};

UdpSocket::UdpSocket(const Address& address, const UdpOptions& options)
    : options_(options), handle_(std::make_unique<Handle>()) {
  const int handle = socket(address.family == Address::Family::v4 ? AF_INET : AF_INET6,
                            SOCK_DGRAM | SOCK_NONBLOCK | SOCK_CLOEXEC, 0);
  SystemAddress local;
  socklen_t size = to_system(address, local);
  if (handle >= 0) {
    const auto bytes = static_cast<int>(std::min<std::size_t>(options.buffer_bytes, INT_MAX / 2));
    set_socket_option(handle, SOL_SOCKET, SO_RCVBUF, bytes);
    set_socket_option(handle, SOL_SOCKET, SO_SNDBUF, bytes);
    if (address.family == Address::Family::v6) set_socket_option(handle, IPPROTO_IPV6, IPV6_V6ONLY, 0);
  }
  if (handle < 0 || bind(handle, &local.any, size) != 0 || getsockname(handle, &local.any, &size) != 0) {
    const std::string cause = std::generic_category().message(errno);
    if (handle >= 0) close(handle);
    throw Error(fmt::format("cannot open a UDP socket on {}: {}", address.text(), cause));
  }
  handle_->number = handle;
  address_ = from_system(local);
}

UdpSocket::~UdpSocket() { close(handle_->number); }

void UdpSocket::send(const Datagrams& batch, Instant /*now*/) {
  SystemBatch call;
  for (std::size_t first = 0; first < batch.size();) {
    const std::size_t count = std::min(datagrams_per_call, batch.size() - first);
    for (std::size_t index = 0; index < count; ++index) {
      const ByteView bytes = batch.bytes(first + index);
      call.point(index, bytes.data(), bytes.size(), to_system(batch.peer(first + index), call.peers[index]));
    }
    const int sent = sendmmsg(handle_->number, call.headers.data(), count, 0);
    if (sent > 0) {
      first += sent;
    } else if (errno != EINTR) {
      // The error is the first datagram's. One unreachable peer must not cost the others theirs.
      ++first;
      ++dropped_;
    }
  }
}

void UdpSocket::receive(Instant /*now*/, OnDatagram on_datagram) {
  // On the stack, so that a thousand bots on one thread share it.
  std::array<std::array<std::byte, max_datagram>, datagrams_per_call> buffers;
  SystemBatch call;
  // Most polls of a client's socket find one datagram or none.
  std::size_t wanted = 4;
  for (std::size_t total = 0; total < options_.max_datagrams_per_receive; wanted = datagrams_per_call) {
    for (std::size_t index = 0; index < wanted; ++index)
      call.point(index, buffers[index].data(), max_datagram, sizeof(SystemAddress));
    const int result = recvmmsg(handle_->number, call.headers.data(), wanted, 0, nullptr);
    const auto count = static_cast<std::size_t>(std::max(result, 0));
    for (std::size_t index = 0; index < count; ++index) {
      if ((call.headers[index].msg_hdr.msg_flags & MSG_TRUNC) != 0) {
        ++dropped_;
      } else {
        on_datagram(from_system(call.peers[index]), {buffers[index].data(), call.headers[index].msg_len});
      }
    }
    if (count < wanted) return;
    total += count;
  }
}

std::size_t UdpSocket::receive_buffer_bytes() const {
  int bytes = 0;
  socklen_t size = sizeof bytes;
  getsockopt(handle_->number, SOL_SOCKET, SO_RCVBUF, &bytes, &size);
  // Linux reports twice what it granted.
  return static_cast<std::size_t>(bytes) / 2;
}

}  // namespace shardless::connection
