#pragma once

#include <shardless/net/nats_options.hpp>
#include <shardless/replicate/ticket.hpp>

#include <cstdint>
#include <string>

/// Each prints its result, and throws `InputError` for bad input. A location is a file or a NATS address, and
/// a `source` is `LOCATION` or `LOCATION@TICK`.
namespace shardless::tool {

void list_world(const std::string& location, bool as_json, const NatsOptions& nats);
/// Returns whether the world is sound.
bool verify_world(const std::string& location, const NatsOptions& nats);
/// Returns whether the two are the same. A limit of 0 prints every difference.
bool diff_worlds(const std::string& left_source, const std::string& right_source, std::uint64_t limit,
                 const NatsOptions& nats);
void copy_world(const std::string& from, const std::string& to, const NatsOptions& nats);
void export_world(const std::string& source, const NatsOptions& nats);
void import_world(const std::string& json, const std::string& location, const NatsOptions& nats);

/// Listens for at most so long.
void show_status(const std::string& address, double wait_seconds, bool as_json, const NatsOptions& nats);
/// Returns once the world is saved. A cluster that is silent for so long is an error, unless it `forces`.
void stop_cluster(const std::string& address, double wait_seconds, bool forces, const NatsOptions& nats);

/// Writes a small game into a folder that is new or empty.
void make_game(const std::string& folder);

/// Only its owner can read the file, which must not exist.
void make_key(const std::string& file);
/// In Base64.
void print_token(const std::string& key_file, const TokenRequest& request);

}  // namespace shardless::tool
