#pragma once

#include <shardless/core/bytes.hpp>
#include <shardless/detail/base/function_ref.hpp>

#include <memory>
#include <string>
#include <variant>

struct sqlite3;       // NOLINT(readability-identifier-naming): SQLite's name
struct sqlite3_stmt;  // NOLINT(readability-identifier-naming): SQLite's name

namespace shardless::persistence {

/// One connection to SQLite, for one thread at a time. Damage throws `InputError`, and other failures
/// `Error`.
class Database {
 public:
  using Argument = std::variant<std::uint64_t, std::span<const std::byte>, std::string_view>;

  class Row {
   public:
    explicit Row(sqlite3_stmt* statement) : statement_(statement) {}
    std::uint64_t number(int column) const;
    Bytes bytes(int column) const;
    std::string text(int column) const;

   private:
    sqlite3_stmt* statement_;
  };

  /// `frozen` reads the main file alone, and takes no lock and makes no file beside it.
  enum class Mode : std::uint8_t { create, existing, frozen };

  /// `name` is what errors call it.
  Database(const std::string& path, Mode mode, std::string name);

  void run(std::string_view sql, std::initializer_list<Argument> arguments = {});
  void query(std::string_view sql, std::initializer_list<Argument> arguments,
             detail::FunctionRef<void(const Row&)> visit);
  std::uint64_t number(std::string_view sql);
  /// Rolls back if `body` throws.
  void transaction(detail::FunctionRef<void()> body);

  /// Whether closing may fold the write-ahead log into the main file.
  void checkpoint_on_close(bool enabled);
  void copy_to(Database& other);

 private:
  struct Close {
    void operator()(sqlite3* connection) const;
  };

  void check(int code) const;

  std::unique_ptr<sqlite3, Close> connection_;
  std::string name_;
};

}  // namespace shardless::persistence
