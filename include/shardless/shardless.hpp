#pragma once

// Everything that a game needs.

#include <shardless/app/program.hpp>
#include <shardless/core/error.hpp>
#include <shardless/core/maths.hpp>
#include <shardless/core/text_file.hpp>
#include <shardless/gateway/serve.hpp>
#include <shardless/sim/game.hpp>
#include <shardless/storage/live_world.hpp>
#include <shardless/storage/replay.hpp>
#include <shardless/world/world.hpp>
