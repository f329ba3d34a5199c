#include "base/rate_limit.hpp"

#include <gtest/gtest.h>

namespace shardless {
namespace {

using namespace std::chrono_literals;

TEST(RateLimit, AdmitsItsShareInEachWindow) {
  RateLimit limit{2, 10s};
  std::string admitted;
  for (const int second : {0, 1, 2, 9, 10, 11, 12}) {
    admitted += limit.admit(std::chrono::steady_clock::time_point{std::chrono::seconds{second}}) ? 'y' : 'n';
  }
  EXPECT_EQ(admitted, "yynnyyn");
}

}  // namespace
}  // namespace shardless
