#pragma once

#include "persistence/storage/history.hpp"

#include <shardless/sim/game.hpp>

/// What gives a stored world its meaning beside its types: the code and the settings that ran it.
namespace shardless::persistence {

StoredSettings settings_of(const WorldOptions& world);
/// Those, with the options of the layers, components and messages, the assets, and `flags`.
StoredSettings settings_of(const Game& game, const StoredSettings& flags);

/// Names all that a journal's ticks depend on besides the state and the inputs: the code, the settings and
/// the systems that are skipped. `code` is empty for the running program.
std::string build_of(const Game& game, const std::string& code, const StoredSettings& flags = {});

/// Whether the two are the same but for the systems that they skip.
bool is_same_game(std::string_view build, std::string_view other);
/// Whether the two builds do the same in these ticks.
bool runs_alike(std::string_view build, std::string_view other, std::uint64_t first, std::uint64_t last);

/// A phrase for each that differs, such as "--step was 0.005 and is now 0.001". There are none if the save
/// has no settings.
std::vector<std::string> changed_settings(const StoredSettings& stored, const StoredSettings& now);

/// Says what ran some ticks, as against this build. It reads on from "the ticks were run".
std::string describe_other_build(const std::string& other, const std::string& build,
                                 const StoredSettings& settings, std::span<const Snapshot> snapshots);

/// Throws `InputError` if an option differs that the saved times or places are measured by.
void check_world_options(const Manifest& manifest, const WorldOptions& world);

}  // namespace shardless::persistence
