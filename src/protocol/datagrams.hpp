#pragma once

#include "protocol/address.hpp"
#include "protocol/packet_bytes.hpp"

namespace shardless::protocol {

/// A batch of datagrams, each with its peer. Their bytes lie side by side. Clearing it keeps the memory.
class Datagrams {
 public:
  /// Room for the next datagram, which `commit` adds.
  std::span<std::byte> prepare() {
    if (bytes_.size() < used_ + max_datagram) bytes_.resize(2 * used_ + max_datagram);
    return {bytes_.data() + used_, max_datagram};
  }

  void commit(const Address& peer, std::size_t size) {
    Entry& entry = entries_.emplace_back();
    entry.peer = peer;
    entry.size = static_cast<std::uint32_t>(size);
    entry.offset = used_;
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
  /// Those of the datagrams from `first` up to `end`, which is higher.
  ByteView bytes(std::size_t first, std::size_t end) const {
    return {bytes(first).data(), std::to_address(bytes(end - 1).end())};
  }

 private:
  struct Entry {
    Address peer;
    std::uint32_t size = 0;
    std::size_t offset = 0;
  };

  std::vector<Entry> entries_;
  Bytes bytes_;
  std::size_t used_ = 0;
};

}  // namespace shardless::protocol
