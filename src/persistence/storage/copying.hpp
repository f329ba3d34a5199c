#pragma once

#include "persistence/storage/storage.hpp"

#include <shardless/detail/base/function_ref.hpp>

namespace shardless::persistence {

/// Whether it is the mark that a copy bears until it is whole. No manifest can be read from it.
bool marks_unfinished_copy(const StoredSnapshot& snapshot);

/// Throws `InputError` if it holds a snapshot or a journal, unless those are of a copy that was never
/// finished.
void expect_no_world(Storage& storage);

/// Keeps that mark on the storage until `write` returns. The storage must hold no world.
void write_new_world(Storage& storage, detail::FunctionRef<void()> write);

/// Copies every snapshot and the journal, even while the world runs. `to` must hold no world.
void copy_world(Storage& from, Storage& to);

/// Has `fill` write to an empty storage, which then appears as one SQLite file, whole or not at all.
void make_world_file(const std::string& path, detail::FunctionRef<void(Storage&)> fill);

}  // namespace shardless::persistence
