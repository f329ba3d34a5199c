// For clients on any system that Asio knows. It makes one call for each datagram.

#include "transport/udp/udp_socket.hpp"

#include <shardless/core/error.hpp>

#include <fmt/format.h>
#include <boost/asio/io_context.hpp>
#include <boost/asio/ip/udp.hpp>
#include <boost/asio/ip/v6_only.hpp>

#include <climits>
#include <mutex>

namespace shardless::transport {

using protocol::Drop;

namespace {

namespace ip = boost::asio::ip;

ip::udp::endpoint to_endpoint(const Address& address) {
  if (address.family == Address::Family::v6) return {ip::address_v6{address.host}, address.port};
  return {ip::address_v4{{address.host[0], address.host[1], address.host[2], address.host[3]}}, address.port};
}

Address from_endpoint(const ip::udp::endpoint& endpoint) {
  const ip::address host = endpoint.address();
  const ip::address_v6 wide = host.is_v6() ? host.to_v6() : ip::make_address_v6(ip::v4_mapped, host.to_v4());
  return Address::from_v6(wide.to_bytes(), endpoint.port());
}

}  // namespace

struct UdpSocket::Handle {
  boost::asio::io_context context;
  ip::udp::socket socket{context};
  std::mutex sending;
  Drops drops;
};

UdpSocket::UdpSocket(const Address& address, const UdpOptions& options)
    : options_(options), handle_(std::make_unique<Handle>()) {
  ip::udp::socket& socket = handle_->socket;
  try {
    socket.open(to_endpoint(address).protocol());
    // The system may grant less, or refuse.
    boost::system::error_code ignored;
    const auto bytes = static_cast<int>(std::min<std::size_t>(options.buffer_bytes, INT_MAX / 2));
    ignored = socket.set_option(ip::udp::socket::receive_buffer_size{bytes}, ignored);
    if (address.family == Address::Family::v6) socket.set_option(ip::v6_only{false});
    socket.non_blocking(true);
    socket.bind(to_endpoint(address));
    address_ = from_endpoint(socket.local_endpoint());
  } catch (const boost::system::system_error& error) {
    throw Error(fmt::format("cannot open a UDP socket on {}: {}", address.text(), error.code().message()));
  }
}

UdpSocket::~UdpSocket() = default;

void UdpSocket::send(const Datagrams& batch, Instant /*now*/) {
  const std::scoped_lock lock{handle_->sending};
  for (std::size_t index = 0; index < batch.size(); ++index) {
    boost::system::error_code error;
    const ByteView bytes = batch.bytes(index);
    handle_->socket.send_to(boost::asio::buffer(bytes.data(), bytes.size()), to_endpoint(batch.peer(index)),
                            0, error);
    if (error)
      handle_->drops.count(error == boost::asio::error::would_block ? Drop::send_buffer_full
                                                                    : Drop::send_failed);
  }
}

void UdpSocket::receive(Instant /*now*/, OnDatagram on_datagram) {
  // The one byte more shows a datagram that is too long.
  std::array<std::byte, max_datagram + 1> bytes{};
  for (std::size_t count = 0; count < options_.max_datagrams_per_receive; ++count) {
    boost::system::error_code error;
    ip::udp::endpoint peer;
    const std::size_t size = handle_->socket.receive_from(boost::asio::buffer(bytes), peer, 0, error);
    if (error == boost::asio::error::would_block) return;
    // Windows reports here that an earlier datagram has found no port.
    if (error || size > max_datagram) {
      handle_->drops.count(error ? Drop::send_failed : Drop::malformed);
    } else {
      on_datagram(from_endpoint(peer), {bytes.data(), size});
    }
  }
}

Drops UdpSocket::drops() const { return handle_->drops; }

bool UdpSocket::joins_datagrams() const { return false; }

std::size_t UdpSocket::parts() const { return 1; }

void UdpSocket::receive_part(std::size_t /*part*/, Instant now, OnDatagram on_datagram) {
  receive(now, on_datagram);
}

std::size_t UdpSocket::receive_buffer_bytes() const {
  ip::udp::socket::receive_buffer_size bytes;
  handle_->socket.get_option(bytes);
  return static_cast<std::size_t>(bytes.value());
}

}  // namespace shardless::transport
