#include "persistence/build_id.hpp"
#include "persistence/snapshot/snapshot.hpp"

#include <shardless/core/error.hpp>

namespace shardless {
namespace {

constexpr std::string_view save_magic = "shardless snapshot\n";

void append_part(ByteWriter& out, const Bytes& part) {
  out.count(part.size());
  out.raw(part.data(), part.size());
}

}  // namespace

Bytes save(const World& world) {
  ByteWriter out;
  out.raw(save_magic.data(), save_magic.size());
  const persistence::Manifest manifest = persistence::write_snapshot(
      WorldAccess::capture(world), {}, [&](std::uint64_t, const Bytes& block) { append_part(out, block); });
  append_part(out, persistence::seal_manifest(manifest));
  return out.take();
}

World restore(const Game& game, std::span<const std::byte> snapshot, const RunOptions& options,
              const RestoreOptions& restoring) {
  auto plan = std::make_shared<const Plan>(game.definition());
  if (snapshot.size() <= save_magic.size() ||
      std::memcmp(snapshot.data(), save_magic.data(), save_magic.size()) != 0)
    throw InputError("these bytes are no snapshot");
  std::vector<std::span<const std::byte>> parts;
  for (ByteReader in{snapshot.subspan(save_magic.size())}; in.remaining() != 0;)
    parts.push_back(in.raw(in.length()));
  const persistence::Manifest manifest = persistence::open_manifest(parts.back());
  if (manifest.blocks != parts.size() - 1) throw InputError("damaged data: a snapshot lacks a block");
  if (!restoring.allow_changed_options) persistence::check_world_options(manifest, plan->world);
  const auto block = [&](std::uint64_t index) {
    return persistence::open_block(parts[index], manifest, index);
  };
  return WorldAccess::restore(persistence::read_snapshot(std::move(plan), manifest, block, restoring),
                              options);
}

}  // namespace shardless
