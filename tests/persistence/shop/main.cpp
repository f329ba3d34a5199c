// Each visitor logs in, gets a character and buys one sword. The accounts are in the service's own database.

#include <shardless/shardless.hpp>

#include <sqlite3.h>
#include <unistd.h>

#include <atomic>
#include <cstdio>

using namespace shardless;

namespace {

template <int Purpose>
struct Numbered {
  static constexpr std::string_view shardless_name =
      std::array<std::string_view, 5>{"Visitor", "Login", "Welcome", "Purchase", "Receipt"}[Purpose];
  std::int64_t number = 0;
  static void describe(auto& field) { field("number", &Numbered::number); }
};
using Visitor = Numbered<0>;
using Login = Numbered<1>;
using Welcome = Numbered<2>;
using Purchase = Numbered<3>;
using Receipt = Numbered<4>;

struct Character {
  std::int64_t account = 0;
  std::vector<std::int64_t> swords{};
  static void describe(auto& field) {
    field("account", &Character::account);
    field("swords", &Character::swords);
  }
};

struct Newcomer {};

struct Flags {
  std::string accounts;
  int visitors = 6;
  int hang_at = 0;
  bool after_commit = false;
};

class Accounts {
 public:
  explicit Accounts(const Flags& flags) : flags_(&flags) {}

  /// Adds a row to the table, unless the call is a repeat. Only the key tells one. Returns the row's number.
  std::int64_t enter(const std::string& table, const Call& call, std::int64_t subject) {
    ++calls;
    sqlite3* opened = nullptr;
    sqlite3_open(flags_->accounts.c_str(), &opened);
    const std::unique_ptr<sqlite3, int (*)(sqlite3*)> database{opened, sqlite3_close};
    const std::string key = "'" + call.key() + "'";
    run(opened, "BEGIN; CREATE TABLE IF NOT EXISTS " + table + " (key TEXT UNIQUE, subject INTEGER)");
    run(opened, "INSERT OR IGNORE INTO " + table + " VALUES (" + key + ", " + std::to_string(subject) + ")");
    const std::int64_t row = run(opened, "SELECT rowid FROM " + table + " WHERE key = " + key);
    const bool hangs = sqlite3_changes(opened) == 1 && ++entries_ == flags_->hang_at;
    if (hangs && !flags_->after_commit) hang();
    run(opened, "COMMIT");
    if (hangs) hang();
    return row;
  }

  /// `on_finish` reads it while a call may still hang.
  std::atomic<int> calls = 0;

 private:
  static std::int64_t run(sqlite3* database, const std::string& sql) {
    std::int64_t value = 0;
    const auto keep = [](void* into, int, char** texts, char**) {
      *static_cast<std::int64_t*>(into) = std::stoll(texts[0]);
      return 0;
    };
    if (sqlite3_exec(database, sql.c_str(), keep, &value, nullptr) != SQLITE_OK)
      throw Error{sqlite3_errmsg(database)};
    return value;
  }

  [[noreturn]] static void hang() {
    std::puts("hanging");
    std::fflush(stdout);
    while (true) pause();
  }

  const Flags* flags_;
  int entries_ = 0;
};

void log_in(Query<const Visitor> visitors, Inbox<Welcome> welcomes, const Time& time) {
  for (auto [entity, visitor] : visitors) {
    if (std::cmp_equal(time.tick, 3 * visitor.number)) entity.send(to_service, Login{visitor.number});
    for (const auto welcome : welcomes.of(entity))
      entity.spawn(Position{50.0 * static_cast<double>(welcome->number), 0}, Character{welcome->number},
                   Newcomer{});
  }
}

void buy(Query<Character, Optional<Newcomer>> characters, Inbox<Receipt> receipts, Tally<Receipt> armed) {
  for (auto [entity, character, newcomer] : characters) {
    if (newcomer != nullptr) entity.send(to_service, Purchase{character.account});
    if (newcomer != nullptr) entity.remove<Newcomer>();
    for (const auto receipt : receipts.of(entity)) character.swords.push_back(receipt->number);
    if (!character.swords.empty()) armed.add(1);
  }
}

}  // namespace

int main(int argc, char** argv) {
  Flags flags;
  Accounts accounts{flags};
  Program program{"shop"};
  program.option("--accounts", flags.accounts, "The service's database");
  program.option("--visitors", flags.visitors, "How many log in");
  program.option("--hang-at", flags.hang_at, "Hang in this one of the calls that are no repeats");
  program.option("--after-commit", flags.after_commit, "Hang after the commit, not before it");
  program.not_stored("--accounts").not_stored("--hang-at").not_stored("--after-commit");
  program.on_finish([&](const World& world, Result& result) {
    std::set<std::int64_t> distinct_accounts;
    std::set<std::int64_t> distinct_swords;
    std::size_t swords = 0;
    world.each<const Character>([&](EntityId, const Character& character) {
      distinct_accounts.insert(character.account);
      distinct_swords.insert(character.swords.begin(), character.swords.end());
      swords += character.swords.size();
    });
    result.set("calls", accounts.calls.load())
        .set("characters", world.size() - flags.visitors)
        .set("swords", swords);
    result.set("distinct_accounts", distinct_accounts.size()).set("distinct_swords", distinct_swords.size());
  });

  return program.run(argc, argv, [&] {
    Game game{{.tick_hz = 500}};
    game.on_start([&](Start start) {
      for (int visitor = 1; visitor <= flags.visitors; ++visitor) start.spawn(Visitor{visitor});
    });
    game.system<log_in>().system<buy>().background("close", [&](Background worker, Totals<Receipt> armed) {
      if (std::cmp_greater_equal(armed.all().count, flags.visitors)) worker.end_run();
    });
    game.service<Login>("accounts", [&](Call& call, const Login& login) {
      call.reply(Welcome{accounts.enter("characters", call, login.number)});
    });
    game.service<Purchase>("accounts", [&](Call& call, const Purchase& purchase) {
      call.reply(Receipt{accounts.enter("purchases", call, purchase.number)});
    });
    return game;
  });
}
