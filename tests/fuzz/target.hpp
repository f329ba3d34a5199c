#pragma once

#include <shardless/core/bytes.hpp>

#include <string_view>

namespace shardless::fuzz {

struct Target {
  std::string_view name;
  /// Valid inputs to start from. `run` must accept each.
  std::vector<Bytes> (*seeds)();
  /// Throws `InputError` to refuse the bytes. Anything else that it throws is a fault.
  void (*run)(std::span<const std::byte> bytes);
};

Target snapshot_target();
Target journal_target();
Target input_target();
Target batch_target();
Target frame_target();
Target token_target();
Target netcode_target();
Target link_target();
Target text_target();
Target entities_target();
Target gateway_target();
Target client_target();
Target recording_target();

}  // namespace shardless::fuzz
