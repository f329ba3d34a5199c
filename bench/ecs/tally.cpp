// Every entity adds to a tally in every tick, under one of so many keys.

#include <shardless/shardless.hpp>

#include "base/process/this_process.hpp"
#include "support/main.hpp"
#include "support/timing.hpp"

using namespace shardless;

namespace {

struct Account {
  std::int64_t key = 0;
  double amount = 0;

  static void describe(auto& field) {
    field("key", &Account::key);
    field("amount", &Account::amount);
  }
};

void measure(int count, int keys) {
  const double side = std::sqrt(2.0 * count);
  Game game{{.edges = Edges::clamp, .bounds = {.max = {side, side}}}};
  game.on_start([=](Start start) {
    Random random = start.random();
    for (int made = 0; made < count; ++made) {
      const Position place{random.uniform(0, side), random.uniform(0, side)};
      // Spread over all 64 bits, like the ids of entities.
      start.spawn(place, Account{static_cast<std::int64_t>(mix(made % keys)), random.uniform(0, 100)});
    }
  });
  game.system("add", [](Query<const Account> accounts, Tally<Account> amounts) {
    for (auto [entity, account] : accounts) amounts.add_to(account.key, account.amount);
  });
  World world{game, {.threads = 1}};
  std::vector<double> times(21);
  for (double& time : times) time = bench::milliseconds([&] { world.step(); });
  const Totals<Account> totals = world.totals<Account>();
  if (std::cmp_not_equal(totals.size(), keys) || std::cmp_not_equal(totals.all().count, count))
    throw Error("the tally is incomplete");
  fmt::print(R"({{"ms": {}, "peak_bytes": {}}})", bench::quantile(times, 0.5), peak_resident_bytes());
}

}  // namespace

int main(int argc, char** argv) {
  return bench::run_with_numbers(argc, argv, {"ENTITIES", "KEYS"},
                                 [](const std::vector<int>& numbers) { measure(numbers[0], numbers[1]); });
}
