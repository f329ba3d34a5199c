#include "persistence/sqlite/database.hpp"

#include <shardless/core/error.hpp>

#include <fmt/format.h>
#include <sqlite3.h>

#include <filesystem>

namespace shardless::persistence {
namespace {

/// Escapes all that SQLite could take for anything but a path, `:memory:` included.
std::string uri_of(const std::string& path) {
  std::string uri = "file:";
  for (const char character : std::filesystem::absolute(path).string()) {
    const bool special = character == '%' || character == '?' || character == '#';
    uri += special ? fmt::format("%{:02X}", static_cast<int>(character)) : std::string{character};
  }
  return uri;
}

int bind(sqlite3_stmt* statement, int index, const Database::Argument& argument) {
  if (const auto* number = std::get_if<std::uint64_t>(&argument))
    return sqlite3_bind_int64(statement, index, static_cast<sqlite3_int64>(*number));
  if (const auto* text = std::get_if<std::string_view>(&argument))
    return sqlite3_bind_text64(statement, index, text->data(), text->size(), SQLITE_STATIC, SQLITE_UTF8);
  const auto bytes = std::get<std::span<const std::byte>>(argument);
  return sqlite3_bind_blob64(statement, index, bytes.data(), bytes.size(), SQLITE_STATIC);
}

}  // namespace

std::uint64_t Database::Row::number(int column) const {
  return static_cast<std::uint64_t>(sqlite3_column_int64(statement_, column));
}

Bytes Database::Row::bytes(int column) const {
  const auto* first = static_cast<const std::byte*>(sqlite3_column_blob(statement_, column));
  return {first, first + sqlite3_column_bytes(statement_, column)};
}

std::string Database::Row::text(int column) const {
  const unsigned char* first = sqlite3_column_text(statement_, column);
  return {first, first + sqlite3_column_bytes(statement_, column)};
}

void Database::Close::operator()(sqlite3* connection) const { sqlite3_close(connection); }

Database::Database(const std::string& path, Mode mode, std::string name) : name_(std::move(name)) {
  constexpr int wait_for_locks_ms = 10'000;
  const int flags = SQLITE_OPEN_URI | (mode == Mode::frozen ? SQLITE_OPEN_READONLY : SQLITE_OPEN_READWRITE) |
                    (mode == Mode::create ? SQLITE_OPEN_CREATE : 0);
  sqlite3* connection = nullptr;
  const int code = sqlite3_open_v2((uri_of(path) + (mode == Mode::frozen ? "?immutable=1" : "")).c_str(),
                                   &connection, flags, nullptr);
  connection_.reset(connection);
  check(code);
  if (mode == Mode::create) {
    // A world holds its seed, and the secret behind its calls' keys. Some file systems have no permissions.
    std::error_code ignored;
    std::filesystem::permissions(path, std::filesystem::perms::others_all,
                                 std::filesystem::perm_options::remove, ignored);
  }
  sqlite3_busy_timeout(connection, wait_for_locks_ms);
  sqlite3_db_config(connection, SQLITE_DBCONFIG_TRUSTED_SCHEMA, 0, nullptr);
}

void Database::check(int code) const {
  if (code == SQLITE_OK || code == SQLITE_ROW || code == SQLITE_DONE) return;
  const std::string_view problem = sqlite3_errmsg(connection_.get());
  const int cause = sqlite3_system_errno(connection_.get());
  const bool from_system = (code == SQLITE_IOERR || code == SQLITE_CANTOPEN) && cause != 0;
  const std::string text =
      from_system ? fmt::format("{} ({})", problem, std::strerror(cause)) : std::string{problem};
  if (code == SQLITE_NOTADB) throw InputError("it is not a saved world, nor any SQLite file");
  // The statements are ours, so one can fail only because a table is not as it should be.
  if (code == SQLITE_CORRUPT || code == SQLITE_ERROR)
    throw InputError(fmt::format("it is damaged or cut short: {}", text));
  if (code == SQLITE_CANTOPEN || code == SQLITE_READONLY) throw InputError(text);
  throw Error(fmt::format("{}: {}", name_, text));
}

void Database::query(std::string_view sql, std::initializer_list<Argument> arguments,
                     detail::FunctionRef<void(const Row&)> visit) {
  sqlite3_stmt* prepared = nullptr;
  check(sqlite3_prepare_v2(connection_.get(), sql.data(), static_cast<int>(sql.size()), &prepared, nullptr));
  const std::unique_ptr<sqlite3_stmt, int (*)(sqlite3_stmt*)> statement{prepared, sqlite3_finalize};
  int index = 0;
  for (const Argument& argument : arguments) check(bind(prepared, ++index, argument));
  int code = SQLITE_OK;
  while ((code = sqlite3_step(prepared)) == SQLITE_ROW) visit(Row{prepared});
  check(code);
}

void Database::run(std::string_view sql, std::initializer_list<Argument> arguments) {
  query(sql, arguments, [](const Row&) {});
}

std::uint64_t Database::number(std::string_view sql) {
  std::uint64_t value = 0;
  query(sql, {}, [&](const Row& row) { value = row.number(0); });
  return value;
}

void Database::transaction(detail::FunctionRef<void()> body) {
  run("BEGIN IMMEDIATE");
  try {
    body();
    run("COMMIT");
  } catch (...) {
    // SQLite may have rolled back by itself, so this can fail harmlessly.
    sqlite3_exec(connection_.get(), "ROLLBACK", nullptr, nullptr, nullptr);
    throw;
  }
}

void Database::checkpoint_on_close(bool enabled) {
  sqlite3_db_config(connection_.get(), SQLITE_DBCONFIG_NO_CKPT_ON_CLOSE, enabled ? 0 : 1, nullptr);
}

void Database::copy_to(Database& other) {
  sqlite3_backup* backup = sqlite3_backup_init(other.connection_.get(), "main", connection_.get(), "main");
  if (backup == nullptr) return other.check(sqlite3_errcode(other.connection_.get()));
  const int code = sqlite3_backup_step(backup, -1);
  other.check(sqlite3_backup_finish(backup));
  if (code != SQLITE_DONE) throw Error(fmt::format("cannot copy {}: {}", name_, sqlite3_errstr(code)));
}

}  // namespace shardless::persistence
