#pragma once

#include "random_game.hpp"

/// What the files that define features share.
namespace shardless::random_game {

double snap(const Recipe& recipe, double length);
Position snap(const Recipe& recipe, const Position& position);
Position anywhere(const Recipe& recipe, Random& random);
void remember(Mind& mind, std::uint64_t value);

/// An asset: how likely a system is to fail at an entity or a message.
struct Clumsiness {
  double chance = 0;
  static void describe(auto& field) { field("chance", &Clumsiness::chance); }
};

/// Fails now and then, in one of the ways that a serving world survives.
void stumble(const Recipe& recipe, const Source& source);
/// The same in one way that also works outside the engine's loops.
void misuse(const Recipe& recipe, const Source& source);
Clumsiness clumsiness_of(const Recipe& recipe);

/// Of any kind. An entity is `known`, which may be dead or none.
Destination any_destination(const Recipe& recipe, Random& random, EntityId known);

void add_subscriptions(Game& game, const Recipe& recipe);
void add_gossip(Game& game, const Recipe& recipe);
void send_gossip(const Recipe& recipe, const World& world, Random& random, std::vector<WorldInput>& inputs);
void add_requests(Game& game, const Recipe& recipe);
void add_events(Game& game, const Recipe& recipe);
void add_tallies(Game& game, const Recipe& recipe);
void add_cell_topics(Game& game, const Recipe& recipe);
void add_edge_walkers(Game& game, const Recipe& recipe);
void add_hook(Game& game, const Recipe& recipe);
void claim_what_the_hook_writes(Layer& layer);

void add_spaces(Game& game, const Recipe& recipe);
void add_attachment(Game& game, const Recipe& recipe);
void send_links(const Recipe& recipe, const World& world, Random& random, std::vector<WorldInput>& inputs);
void add_layers(Game& game, const Recipe& recipe);
void send_field_edits(const Recipe& recipe, const World& world, Random& random,
                      std::vector<WorldInput>& inputs);
void move_to_a_layer(Game& game, const Recipe& recipe);

}  // namespace shardless::random_game
