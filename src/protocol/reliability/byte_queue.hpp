#pragma once

#include "protocol/packet_bytes.hpp"

namespace shardless::protocol {

/// Bytes that join at the back and leave at the front, always in one piece.
class ByteQueue {
 public:
  std::size_t size() const { return bytes_.size() - front_; }
  bool empty() const { return size() == 0; }
  std::span<std::byte> bytes() { return std::span{bytes_}.subspan(front_); }

  void push(ByteView bytes) {
    bytes_.insert(bytes_.end(), bytes.begin(), bytes.end());
    peak_ = std::max(peak_, bytes_.size());
  }

  void grow_to(std::size_t size) {
    bytes_.resize(std::max(bytes_.size(), front_ + size));
    peak_ = std::max(peak_, bytes_.size());
  }

  void pop(std::size_t count) {
    front_ += count;
    if (front_ < size()) return;
    bytes_.erase(bytes_.begin(), bytes_.begin() + static_cast<std::ptrdiff_t>(front_));
    front_ = 0;
  }

  /// Gives back the memory of a burst, if little of it was needed since the last call. Steady traffic keeps
  /// its own.
  void trim(std::size_t worth_keeping = 512) {
    if (bytes_.capacity() > std::max(worth_keeping, 4 * peak_)) bytes_ = Bytes{bytes_};
    peak_ = bytes_.size();
  }

 private:
  Bytes bytes_;
  std::size_t front_ = 0;
  std::size_t peak_ = 0;
};

}  // namespace shardless::protocol
