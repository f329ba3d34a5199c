#pragma once

#include <memory>
#include <string>
#include <vector>

namespace shardless::transport {

/// The bodies of the responses that are under way. Large ones that are equal are held once, so any number of
/// peers that ask for a file and never read it cost one copy. It is for one thread only.
class ResponseBodies {
 public:
  /// Each connection may hold this much of a body on its own account.
  static constexpr std::size_t small_size = std::size_t{8} << 10U;

  /// Null if others hold so much that it would pass `max_bytes`.
  std::shared_ptr<const std::string> hold(std::string body, std::size_t max_bytes) {
    if (body.size() <= small_size) return std::make_shared<const std::string>(std::move(body));
    std::erase_if(large_, [](const auto& held) { return held.expired(); });
    std::size_t bytes = 0;
    for (const auto& weak : large_) {
      auto held = weak.lock();
      if (*held == body) return held;
      bytes += held->size();
    }
    if (bytes != 0 && bytes + body.size() > max_bytes) return nullptr;
    auto held = std::make_shared<const std::string>(std::move(body));
    large_.push_back(held);
    return held;
  }

 private:
  std::vector<std::weak_ptr<const std::string>> large_;
};

}  // namespace shardless::transport
