#pragma once

#include <shardless/core/random.hpp>

#include <string>

namespace support {

/// A square of random Life in the plaintext format, with two squares in five alive.
inline std::string life_soup(int side) {
  shardless::Random random{7};
  std::string text;
  for (int y = 0; y < side; ++y) {
    for (int x = 0; x < side; ++x) text += random.uniform(0, 1) < 0.4 ? 'O' : '.';
    text += '\n';
  }
  return text;
}

}  // namespace support
