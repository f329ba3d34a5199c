#pragma once

#include "nats/nats.hpp"
#include "persistence/storage/storage.hpp"

#include <shardless/detail/base/function_ref.hpp>

/// A location is the path of an SQLite file, or a NATS address. These are for a command that runs once: they
/// wait a while for NATS, and then give up. Their errors name the location, without its secrets.
namespace shardless::persistence {

/// For reading. The storage owns its connection.
std::shared_ptr<Storage> open_location(const std::string& location, const NatsOptions& options);

/// Has `fill` write to a storage that holds no world. A file appears only once it is whole, in the place of
/// any that was there. At an address, it throws `InputError` if there is a world, or a cluster that has not
/// ended. Returns the location's name.
std::string make_world_at(const std::string& location, const NatsOptions& options,
                          detail::FunctionRef<void(Storage&)> fill);

}  // namespace shardless::persistence
