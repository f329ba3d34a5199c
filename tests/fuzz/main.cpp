#include "fuzz/target.hpp"
#include "support/temporary_folder.hpp"

#include <shardless/core/error.hpp>

#include <fmt/format.h>

namespace {

shardless::fuzz::Target chosen_target{};

/// Returns the flag that gives them to libFuzzer.
std::string write_seeds() {
  static const support::TemporaryFolder folder;
  std::string flag = "-seed_inputs=";
  std::size_t count = 0;
  for (const shardless::Bytes& seed : chosen_target.seeds()) {
    chosen_target.run(seed);
    if (count++ != 0) flag += ',';
    flag += folder.write(std::to_string(count), {reinterpret_cast<const char*>(seed.data()), seed.size()});
  }
  return flag;
}

}  // namespace

// NOLINTBEGIN(readability-identifier-naming): libFuzzer sets these names

/// libFuzzer passes over flags with two dashes.
extern "C" int LLVMFuzzerInitialize(int* argc, char*** argv) {
  using namespace shardless::fuzz;
  static std::vector<char*> words(*argv, *argv + *argc);
  for (const Target& target : {snapshot_target(), journal_target(), input_target(), batch_target(),
                               frame_target(), token_target(), netcode_target(), link_target(), text_target(),
                               entities_target(), gateway_target(), client_target(), recording_target()}) {
    for (const char* word : words) {
      if (word == fmt::format("--target={}", target.name)) chosen_target = target;
    }
  }
  if (chosen_target.run == nullptr) {
    fmt::print(
        stderr,
        "usage: fuzz --target=snapshot|journal|input|batch|frame|token|netcode|link|text|entities|gateway|"
        "client|recording [LIBFUZZER_FLAG...] [FOLDER|FILE...]\n");
    std::exit(2);
  }
  static std::string seeds = write_seeds();
  // Valid parts of one snapshot all reach the same code, so libFuzzer would keep only a few.
  static std::string keep_seeds = "-keep_seed=1";
  words.insert(words.end(), {seeds.data(), keep_seeds.data(), nullptr});
  *argc += 2;
  *argv = words.data();
  return 0;
}

extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
  try {
    chosen_target.run(std::as_bytes(std::span{data, size}));
  } catch (const shardless::InputError&) {
    return 0;
  }
  return 0;
}

// NOLINTEND(readability-identifier-naming)
