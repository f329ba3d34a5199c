#include "persistence/snapshot/format.hpp"
#include "persistence/sqlite/database.hpp"
#include "persistence/storage/files.hpp"
#include "persistence/storage/storage.hpp"

#include <shardless/core/error.hpp>

#include <fmt/format.h>
#include <unistd.h>

#include <filesystem>
#include <mutex>

namespace shardless::persistence {
namespace {

namespace fs = std::filesystem;

/// "SHRD".
constexpr std::uint64_t application_id = 0x53485244;
constexpr std::uintmax_t smallest_page = 512;
/// No snapshot has this id. Pending inputs are its blocks, so a file of version 1 needs no new table for
/// them.
constexpr SnapshotId pending_id = 0;
constexpr std::array<std::string_view, 3> table_definitions{
    "CREATE TABLE snapshots (id INTEGER PRIMARY KEY, manifest BLOB NOT NULL)",
    "CREATE TABLE blocks (snapshot INTEGER NOT NULL, number INTEGER NOT NULL, data BLOB NOT NULL, PRIMARY "
    "KEY (snapshot, number))",
    "CREATE TABLE journal (last_tick INTEGER PRIMARY KEY, first_tick INTEGER NOT NULL, data BLOB NOT NULL)"};

bool has_content(const std::string& path) {
  std::error_code error;
  const std::uintmax_t size = fs::file_size(path, error);
  return !error && size != 0;
}

/// SQLite keeps its other files beside what a link leads to.
std::string sidecar_of(const std::string& path, std::string_view suffix) {
  return fs::weakly_canonical(path).string().append(suffix);
}

/// SQLite would apply the log of a file that was deleted to the next file of that name.
void write_new_database(const std::string& path, detail::FunctionRef<void(Database&)> fill) {
  write_atomically(path, [&](const std::string& temporary) {
    Database database{temporary, Database::Mode::create, path};
    database.run("PRAGMA journal_mode = OFF");
    fill(database);
    for (const std::string_view suffix : {"-wal", "-shm"}) fs::remove(sidecar_of(path, suffix));
  });
}

void make_tables(Database& database) {
  database.run("PRAGMA page_size = 16384");
  database.run(fmt::format("PRAGMA application_id = {}", application_id));
  database.run(fmt::format("PRAGMA user_version = {}", format_version));
  for (const std::string_view table : table_definitions) database.run(table);
}

/// With one wrong letter in its definition, SQLite can read a table's keys as null, and so find no rows.
void check_tables(Database& database) {
  const auto& [snapshots, blocks, journal] = table_definitions;
  database.query(
      "SELECT name FROM sqlite_master WHERE name IN ('snapshots', 'blocks', 'journal') AND sql NOT IN (?, ?, "
      "?)",
      {snapshots, blocks, journal}, [](const Database::Row& row) {
        throw InputError(fmt::format("it is damaged: the table {} has another definition", row.text(0)));
      });
}

void check_header(Database& database) {
  if (database.number("PRAGMA application_id") != application_id)
    throw InputError("it is an SQLite file, but not a saved world");
  check_format_version(database.number("PRAGMA user_version"));
}

class SqliteStorage final : public Storage {
 public:
  SqliteStorage(const std::string& path, OpenMode access) : path_(path) {
    if (fs::exists(path) && !fs::is_regular_file(path)) throw InputError("it is not a file");
    if (access == OpenMode::write) lock_.emplace(path);
    const bool has_log = has_content(sidecar_of(path, "-wal"));
    if (!has_content(path)) {
      if (access == OpenMode::read)
        throw InputError(fs::exists(path) ? "it is empty" : "there is no such file");
      if (has_log && fs::exists(path))
        throw InputError("it is damaged or cut short: it is empty, but has a log beside it");
      write_new_database(path, [](Database& database) { make_tables(database); });
    }
    // Opening someone else's file in the usual way could already change it.
    if (!has_log) {
      // SQLite takes one byte for an empty database, and fills up a last page that is cut short.
      const std::uintmax_t size = fs::file_size(path);
      if (size < smallest_page)
        throw InputError("it is cut short, or not a saved world, nor any SQLite file");
      Database frozen{path, Database::Mode::frozen, path};
      check_header(frozen);
      if (size % frozen.number("PRAGMA page_size") != 0)
        throw InputError("it is damaged or cut short: its last page is not whole");
    }
    const bool folder_is_writable =
        ::access(fs::weakly_canonical(fs::absolute(path)).parent_path().c_str(), W_OK) == 0;
    database_.emplace(path, folder_is_writable || has_log ? Database::Mode::existing : Database::Mode::frozen,
                      path);
    database_->checkpoint_on_close(!has_log);
    if (access == OpenMode::read) database_->run("BEGIN");
    check_header(*database_);
    check_tables(*database_);
    // A checksum cannot tell that its row has gone from the end of a table. Blocks are counted by a manifest.
    if (access == OpenMode::write) {
      check("PRAGMA quick_check(snapshots)");
      check("PRAGMA quick_check(journal)");
    }
  }

  const std::string& name() const override { return path_; }

  std::vector<StoredSnapshot> snapshots() override {
    const std::scoped_lock lock{mutex_};
    std::vector<StoredSnapshot> found;
    database_->query("SELECT id, manifest FROM snapshots ORDER BY id", {},
                     [&](const Database::Row& row) { found.push_back({row.number(0), row.bytes(1)}); });
    return found;
  }

  Bytes block(SnapshotId snapshot, std::uint64_t index) override {
    const std::scoped_lock lock{mutex_};
    std::optional<Bytes> found;
    database_->query("SELECT data FROM blocks WHERE snapshot = ? AND number = ?", {snapshot, index},
                     [&](const Database::Row& row) { found = row.bytes(0); });
    if (!found) throw InputError("damaged data: a block is missing");
    return std::move(*found);
  }

  std::vector<StoredSegment> journal_after(std::uint64_t tick) override {
    const std::scoped_lock lock{mutex_};
    std::vector<StoredSegment> found;
    database_->query(
        "SELECT first_tick, last_tick, data FROM journal WHERE last_tick > ? ORDER BY last_tick", {tick},
        [&](const Database::Row& row) { found.push_back({row.number(0), row.number(1), row.bytes(2)}); });
    return found;
  }

  SnapshotId begin_snapshot() override {
    SnapshotId id = 0;
    write([&] {
      id = database_->number("SELECT coalesce(max(id), 0) + 1 FROM snapshots");
      database_->run("DELETE FROM blocks WHERE snapshot >= ?", {id});
    });
    return id;
  }

  void put_block(SnapshotId snapshot, std::uint64_t index, const Bytes& sealed) override {
    write([&] { database_->run("INSERT INTO blocks VALUES (?, ?, ?)", {snapshot, index, sealed}); });
  }

  void complete_snapshot(const StoredSnapshot& snapshot) override {
    write([&] { database_->run("INSERT INTO snapshots VALUES (?, ?)", {snapshot.id, snapshot.manifest}); });
  }

  void append(const StoredSegment& segment) override {
    write([&] { insert(segment); });
  }

  std::vector<Bytes> pending_inputs() override {
    const std::scoped_lock lock{mutex_};
    std::vector<Bytes> found;
    database_->query("SELECT data FROM blocks WHERE snapshot = ? ORDER BY number", {pending_id},
                     [&](const Database::Row& row) { found.push_back(row.bytes(0)); });
    return found;
  }

  void add_pending_inputs(const Bytes& sealed) override {
    write([&] {
      database_->run(
          "INSERT INTO blocks SELECT ?, coalesce(max(number), 0) + 1, ? FROM blocks WHERE snapshot = ?",
          {pending_id, sealed, pending_id});
    });
  }

  void drop_pending_inputs() override {
    write([&] { drop({&pending_id, 1}); });
  }

  void prune(std::span<const SnapshotId> snapshots, std::uint64_t journal_up_to) override {
    write([&] {
      drop(snapshots);
      database_->run("DELETE FROM journal WHERE last_tick <= ?", {journal_up_to});
    });
  }

  void cut(std::span<const SnapshotId> snapshots, std::uint64_t after_tick,
           const std::optional<StoredSegment>& last) override {
    write([&] {
      drop(snapshots);
      database_->run("DELETE FROM journal WHERE last_tick > ?", {after_tick});
      if (last) insert(*last);
    });
  }

  void back_up(const std::string& path) override {
    const std::scoped_lock lock{mutex_};
    write_new_database(path, [&](Database& copy) { database_->copy_to(copy); });
  }

  void check_structure() override {
    const std::scoped_lock lock{mutex_};
    check("PRAGMA integrity_check(1)");
  }

 private:
  void check(std::string_view pragma) {
    database_->query(pragma, {}, [](const Database::Row& row) {
      if (row.text(0) != "ok") throw InputError("it is damaged: " + row.text(0));
    });
  }

  /// Until the first of these, the file stays as it was found.
  void write(detail::FunctionRef<void()> statements) {
    const std::scoped_lock lock{mutex_};
    if (!lock_) throw UsageError(path_ + " is open only for reading");
    if (!std::exchange(has_written_, true)) {
      database_->run("PRAGMA journal_mode = WAL");
      database_->run("PRAGMA synchronous = FULL");
      // Zeroing a pruned snapshot, as some builds of SQLite do, would hold up the journal.
      database_->run("PRAGMA secure_delete = OFF");
      database_->checkpoint_on_close(true);
      // An earlier release must not take what is written from here on for damage.
      if (database_->number("PRAGMA user_version") < format_version)
        database_->run(fmt::format("PRAGMA user_version = {}", format_version));
    }
    database_->transaction(statements);
  }

  void insert(const StoredSegment& segment) {
    database_->run("INSERT INTO journal VALUES (?, ?, ?)",
                   {segment.last_tick, segment.first_tick, segment.sealed});
  }

  void drop(std::span<const SnapshotId> snapshots) {
    for (const SnapshotId id : snapshots) {
      database_->run("DELETE FROM snapshots WHERE id = ?", {id});
      database_->run("DELETE FROM blocks WHERE snapshot = ?", {id});
    }
  }

  std::string path_;
  std::optional<FileLock> lock_;
  std::optional<Database> database_;
  std::mutex mutex_;
  bool has_written_ = false;
};

}  // namespace

std::unique_ptr<Storage> open_sqlite(const std::string& path, OpenMode access) {
  try {
    return std::make_unique<SqliteStorage>(path, access);
  } catch (const fs::filesystem_error& error) {
    throw InputError(error.code().message());
  }
}

}  // namespace shardless::persistence
