#pragma once

#include "base/byte_view.hpp"

#include <netinet/in.h>
#include <netinet/udp.h>
#include <sys/socket.h>

#include <array>
#include <atomic>
#include <cstdint>
#include <cstring>
#include <mutex>

namespace shardless::transport {

/// Room for what goes with a datagram: its local address, and the size of its segments.
struct ControlMessages {
  alignas(cmsghdr) std::array<std::byte, CMSG_SPACE(sizeof(in6_pktinfo)) + CMSG_SPACE(sizeof(int))> bytes;

  /// Adds one to those that the header has from here.
  void add(msghdr& header, int level, int type, ByteView data) {
    cmsghdr head{};
    head.cmsg_len = CMSG_LEN(data.size());
    head.cmsg_level = level;
    head.cmsg_type = type;
    std::byte* const place = &bytes[header.msg_controllen];
    std::memset(place, 0, CMSG_SPACE(data.size()));
    std::memcpy(place, &head, sizeof head);
    std::memcpy(place + CMSG_LEN(0), data.data(), data.size());
    header.msg_control = bytes.data();
    header.msg_controllen += CMSG_SPACE(data.size());
  }
};

/// The data of a control message that has come. Empty if there is none of that kind.
inline ByteView find_control_message(msghdr& header, int level, int type) {
  for (cmsghdr* control = CMSG_FIRSTHDR(&header); control != nullptr;
       control = CMSG_NXTHDR(&header, control)) {
    if (control->cmsg_level == level && control->cmsg_type == type)
      return {reinterpret_cast<const std::byte*>(CMSG_DATA(control)), control->cmsg_len - CMSG_LEN(0)};
  }
  return {};
}

/// The addresses of this machine that peers have written to. Threads may share it.
class LocalAddresses {
 public:
  explicit LocalAddresses(bool is_v6)
      : level_(is_v6 ? IPPROTO_IPV6 : IPPROTO_IP),
        type_(is_v6 ? IPV6_PKTINFO : IP_PKTINFO),
        size_(is_v6 ? sizeof(in6_pktinfo) : sizeof(in_pktinfo)),
        interface_(is_v6 ? offsetof(in6_pktinfo, ipi6_ifindex) : offsetof(in_pktinfo, ipi_ifindex)) {}

  /// Returns the `Address::local_index` for a datagram that has come. 0 leaves the choice to the system.
  std::uint8_t note(msghdr& header) {
    const ByteView data = find_control_message(header, level_, type_);
    if (data.size() != size_) return 0;
    Info info{};
    std::memcpy(info.data(), data.data(), size_);
    // The route picks the interface, which need not be the one that the datagram came by.
    std::memset(&info[interface_], 0, sizeof(int));
    if (const std::uint8_t index = find(info); index != 0) return index;
    const std::lock_guard lock{adding_};
    if (const std::uint8_t index = find(info); index != 0 || used_ == infos_.size()) return index;
    infos_[used_] = info;
    return used_++;
  }

  /// Has a datagram leave from that address.
  void choose(std::uint8_t index, msghdr& header, ControlMessages& controls) const {
    if (index != 0) controls.add(header, level_, type_, {infos_[index].data(), size_});
  }

 private:
  using Info = std::array<std::byte, sizeof(in6_pktinfo)>;

  std::uint8_t find(const Info& info) const {
    for (std::size_t index = 1; index < used_; ++index) {
      if (infos_[index] == info) return index;
    }
    return 0;
  }

  int level_;
  int type_;
  std::size_t size_;
  std::size_t interface_;
  std::mutex adding_;
  /// An entry never changes, so it is read without the lock.
  std::array<Info, 256> infos_{};
  std::atomic<std::size_t> used_ = 1;
};

}  // namespace shardless::transport
