#pragma once

#include "protocol/address.hpp"
#include "protocol/packet_bytes.hpp"

namespace shardless::protocol {

/// A batch of datagrams, each with its peer. Clearing it keeps the memory.
class Datagrams {
 public:
  /// Room for the next datagram, which `commit` adds.
  std::span<std::byte> prepare() {
    if (bytes_.size() < used_ + max_datagram) bytes_.resize(2 * used_ + max_datagram);
    return {bytes_.data() + used_, max_datagram};
  }

  void commit(const Address& peer, std::size_t size) {
    entries_.push_back({peer, static_cast<std::uint32_t>(size), used_});
    used_ += size;
  }

  /// `bytes` are at most `max_datagram`.
  void add(const Address& peer, ByteView bytes) {
    SpanWriter{prepare()}.raw(bytes);
    commit(peer, bytes.size());
  }

  void clear() {
    entries_.clear();
    used_ = 0;
  }

  std::size_t size() const { return entries_.size(); }
  std::size_t total_bytes() const { return used_; }
  const Address& peer(std::size_t index) const { return entries_[index].peer; }
  ByteView bytes(std::size_t index) const {
    return {bytes_.data() + entries_[index].offset, entries_[index].size};
  }

 private:
  struct Entry {
    Address peer;
    std::uint32_t size;
    std::size_t offset;
  };

  std::vector<Entry> entries_;
  Bytes bytes_;
  std::size_t used_ = 0;
};

}  // namespace shardless::protocol
