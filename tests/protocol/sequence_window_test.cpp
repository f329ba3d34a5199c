#include "protocol/sequence_window.hpp"

#include <gtest/gtest.h>

#include <random>
#include <set>

namespace shardless::protocol {
namespace {

TEST(SequenceWindow, AWordOfBitsTellsOfTheNumbersInTheWindowAndOfNoOthers) {
  std::mt19937_64 random{1};
  SequenceWindow window;
  std::set<std::uint64_t> added;
  const auto near_newest = [&](std::uint64_t behind, std::uint64_t ahead) {
    return std::max(window.newest() + (random() % (behind + ahead)), behind) - behind;
  };
  for (int round = 0; round < 20'000; ++round) {
    const std::uint64_t number = near_newest(6, round % 1000 == 999 ? 2000 : 4);
    if (window.is_new(number)) window.add(*added.insert(number).first);
    const std::uint64_t start = near_newest(1100, 100);
    std::uint64_t expected = 0;
    for (std::uint64_t age = 0; age < 64 && age <= start; ++age) {
      if (added.contains(start - age) && window.newest() - (start - age) < SequenceWindow::size)
        expected |= std::uint64_t{1} << age;
    }
    ASSERT_EQ(window.back_from(start), expected) << "from " << start << " of " << window.newest();
  }
}

}  // namespace
}  // namespace shardless::protocol
