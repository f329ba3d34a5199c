#pragma once

#include "client/c/dynamic_value.hpp"

#include <shardless/c/client.h>

#include <deque>

namespace shardless::c {

/// Those of one poll, with all that they point to.
class EventQueue {
 public:
  void add(const shardless_event& event, std::string text = {}) {
    OwnedEvent& kept = kept_.emplace_back(OwnedEvent{event, std::move(text)});
    kept.event.text = kept.text.c_str();
    kept.event.text_size = kept.text.size();
  }

  void add(const shardless_event& event, const DynamicValue::Kind& kind, std::span<const std::byte> bytes) {
    add(event, kind.type->name);
    kept_.back().value.assign(kind, {bytes.begin(), bytes.end()});
    kept_.back().event.value = &kept_.back().value;
  }

  const shardless_event* next() { return taken_ < kept_.size() ? &kept_[taken_++].event : nullptr; }

  void clear() {
    kept_.clear();
    taken_ = 0;
  }

 private:
  struct OwnedEvent {
    shardless_event event;
    std::string text;
    shardless_value value{};
  };

  std::deque<OwnedEvent> kept_;
  std::size_t taken_ = 0;
};

}  // namespace shardless::c
