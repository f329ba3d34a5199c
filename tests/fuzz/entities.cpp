#include "fuzz/target.hpp"
#include "gateway/entity_cache.hpp"
#include "gateway/game.hpp"
#include "world/query/capture.hpp"

#include <shardless/shardless.hpp>

namespace shardless::fuzz {
namespace {

using echo_game::Note;
using echo_game::Score;

Game published_game() {
  Game game{{.attachment_reach = 8}};
  serve(game, Protocol{}.replicate<Score>().replicate<Note>());
  return game;
}

const replication::ReplicationSchema& published_schema() {
  static const replication::ReplicationSchema schema{published_game()};
  return schema;
}

/// One for each table of a small world.
std::vector<Bytes> entity_seeds() {
  World world{published_game(), {.threads = 1}};
  const auto submit = [&](Bytes edit) {
    world.submit({.sender = 1, .bytes = std::move(edit)});
    world.step(1);
  };
  submit(edit::spawn(Position{1, 2}, Score{3}, Note{4, "five"}, Teleports{1}));
  submit(edit::spawn(Position{}, Attached{.parent = world.entities().front()}));
  submit(edit::spawn(Position{300, 20}, Avatar{{1}}, Owner{{2}}, Interest{}.watch(where::sphere(9))));
  submit(edit::spawn(Score{}, Avatar{{2}}, Subscriptions{}));

  const replication::ReplicationSchema& schema = published_schema();
  const Store no_parents{schema.plan.components};
  replication::AttachmentChains chains{schema, no_parents};
  std::vector<std::uint64_t> digests(schema.components.size());
  std::vector<Bytes> seeds;
  for (const Capture capture = WorldAccess::capture(world); const Capture::Share& share : capture.shares) {
    for (const Rows& rows : share.entities) {
      ByteWriter out;
      write_entities(schema, rows, std::array{replication::PublishedRow{}}, rows.components(), true, digests,
                     chains, out);
      seeds.push_back(out.take());
    }
  }
  return seeds;
}

/// The bytes meet an empty cache, then one that has the valid entities, and are followed by those.
void run_entities(std::span<const std::byte> bytes) {
  static const std::vector<Bytes> valid = entity_seeds();
  const std::vector<Bytes> given{{bytes.begin(), bytes.end()}};
  gateway::EntityCache cache{published_schema(), *std::pmr::new_delete_resource()};
  for (std::uint64_t tick = 1; tick <= 4; ++tick) {
    const replication::TickDelta delta{
        .tick = tick, .has_entities = true, .entities = tick % 2 == 0 ? valid : given};
    cache.apply({&delta, 1});
    cache.end_frame();
  }
}

}  // namespace

Target entities_target() { return {"entities", entity_seeds, run_entities}; }

}  // namespace shardless::fuzz
