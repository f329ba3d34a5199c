#pragma once

#include <shardless/replicate/protocol.hpp>
#include <shardless/sim/game.hpp>

namespace shardless::shooter {

/// The part of a game that a predicting client runs: its shared systems, and then its client-only ones, which
/// are skipped while `*is_replaying`. Throws `UsageError` for a system that would not agree with the server.
detail::GameDefinition client_rules(const Game& game, const Protocol& protocol,
                                    const detail::ValueType& controls, const bool* is_replaying);

/// Whether the client itself puts it on the entities that it predicts.
bool is_given(const detail::ValueType& type, const detail::ValueType& controls);
bool is_replicated(const detail::ValueType& type, const Protocol& protocol);

}  // namespace shardless::shooter
