#include "persistence/snapshot/snapshot.hpp"
#include "persistence/storage/history.hpp"
#include "persistence/storage/seal.hpp"
#include "persistence/support.hpp"

namespace shardless::test {
namespace {

/// A snapshot with every kind of block, opened.
struct OpenSnapshot {
  OpenSnapshot() {
    World world{town(), one_cell};
    play_to(3, world);
    std::vector<Bytes> sealed;
    manifest = persistence::write_snapshot(WorldAccess::capture(world), {}, [&](std::uint64_t, Bytes block) {
      sealed.push_back(std::move(block));
    });
    for (const Bytes& block : sealed)
      blocks.push_back(persistence::open_block(block, manifest, blocks.size()));
  }

  std::string error() {
    manifest.blocks = blocks.size();
    return error_from<InputError>([&] {
      persistence::read_snapshot(std::make_shared<const Plan>(town().definition()), manifest,
                                 [&](std::uint64_t index) { return blocks[index]; }, {});
    });
  }

  persistence::Manifest manifest;
  std::vector<persistence::Block> blocks;
};

TEST(Decoding, ASnapshotThatHoldsAnEntityAGlobalOrATallyTwiceIsRefused) {
  const OpenSnapshot sound;
  for (const persistence::Block& block : sound.blocks) {
    if (block.label.kind == persistence::BlockLabel::Kind::messages) continue;
    OpenSnapshot doubled = sound;
    doubled.blocks.push_back(block);
    EXPECT_THAT(doubled.error(), HasSubstr("is there twice"));
  }
}

TEST(Decoding, NoColumnOrBlobTakesTrailingBytes) {
  const OpenSnapshot sound;
  for (std::size_t block = 0; block < sound.blocks.size(); ++block) {
    for (std::size_t column = 0; column < sound.blocks[block].columns.size(); ++column) {
      OpenSnapshot longer = sound;
      longer.blocks[block].columns[column].bytes.emplace_back();
      EXPECT_THAT(longer.error(), HasSubstr("damaged data")) << block << " " << column;
    }
  }
  const auto longer = [](const Bytes& sealed, std::uint64_t place) {
    Bytes bytes = persistence::unseal(sealed, place);
    bytes.emplace_back();
    return persistence::seal(bytes, place);
  };
  EXPECT_THROW(persistence::open_manifest(longer(persistence::seal_manifest(sound.manifest), 0)), InputError);
  const Bytes block = persistence::seal_block(sound.blocks.front(), 3, 0);
  EXPECT_THROW(persistence::open_block(longer(block, combine(3, 0)), sound.manifest, 0), InputError);
  const Bytes segment = persistence::seal_segment({.first_tick = 1, .last_tick = 2}).sealed;
  EXPECT_THROW(persistence::open_segment({1, 2, longer(segment, combine(1, 2))}), InputError);
}

}  // namespace
}  // namespace shardless::test
