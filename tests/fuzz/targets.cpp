#include "fuzz/target.hpp"
#include "persistence/build_id.hpp"
#include "persistence/snapshot/snapshot.hpp"
#include "persistence/storage/seal.hpp"
#include "support/sample_game.hpp"

#include <shardless/core/error.hpp>

namespace shardless::fuzz {
namespace {

constexpr RunOptions layout{.on_fault = OnFault::set_aside, .threads = 1, .cells = 4, .workers = 2};

const std::shared_ptr<const Plan>& sample_plan() {
  static const auto plan = std::make_shared<const Plan>(sample::game().definition());
  return plan;
}

Capture capture_at(std::uint64_t tick) {
  World world{sample::game(), layout};
  world.step(tick);
  return WorldAccess::capture(world);
}

void require(bool holds, const char* rule) {
  if (!holds) throw std::logic_error{rule};
}

/// A manifest or one block, as it is behind its checksum, with the rest of its snapshot left valid.
class SnapshotParts {
 public:
  static const SnapshotParts& get() {
    static const SnapshotParts parts;
    return parts;
  }

  std::vector<Bytes> seeds() const {
    std::vector<Bytes> all = parts_;
    for (std::size_t index = 0; index < all.size(); ++index)
      all[index].insert(all[index].begin(), static_cast<std::byte>(index));
    return all;
  }

  /// The first byte says which part the others stand in for.
  Capture read(std::span<const std::byte> bytes) const {
    ByteReader in{bytes};
    std::vector<std::span<const std::byte>> parts(parts_.begin(), parts_.end());
    const std::size_t replaced = in.number<std::uint8_t>() % parts.size();
    parts[replaced] = in.raw(in.remaining());
    const persistence::Manifest manifest = persistence::decode_manifest(parts.back());
    const auto block = [&](std::uint64_t index) {
      if (index + 1 >= parts.size()) throw InputError("a block is missing");
      return persistence::decode_block(parts[index], manifest);
    };
    return persistence::read_snapshot(sample_plan(), manifest, block, {});
  }

 private:
  SnapshotParts() {
    constexpr std::uint64_t tick = 6;
    Capture capture = capture_at(tick);
    capture.shares.back().report = {{Fault{EntityId{7}, "think", "no"}}, {{"Hit", 2}}};
    persistence::Manifest manifest =
        persistence::write_snapshot(capture, {}, [&](std::uint64_t index, const Bytes& sealed) {
          parts_.push_back(persistence::unseal(sealed, combine(tick, index)));
        });
    manifest.saved_at = 0;
    parts_.push_back(persistence::unseal(persistence::seal_manifest(manifest), 0));
  }

  std::vector<Bytes> parts_;
};

void run_snapshot(std::span<const std::byte> bytes) {
  try {
    World world = WorldAccess::restore(SnapshotParts::get().read(bytes), layout);
    // Far enough for the layer's work to land.
    world.step(3);
    world.state_hash();
  } catch (const Error& error) {
    // No check could rule this out, since an id can also clash with one that is yet to be spawned.
    if (std::string_view{error.what()}.find("two live entities") == std::string_view::npos) throw;
  }
}

std::vector<Bytes> journal_seeds() {
  const persistence::Segment segment{.first_tick = 1,
                                     .last_tick = 9,
                                     .build = "first-0 with --skip-system a, b@3,c@8-",
                                     .inputs = {{2, 5, edit::despawn(EntityId{7})}},
                                     .hashes = {{4, "hash"}},
                                     .resumed_before = {6},
                                     .gateways = {{3, 7, 1, {{0, 5, edit::despawn(EntityId{8})}}}}};
  return {persistence::unseal(persistence::seal_segment(segment).sealed, combine(1, 9))};
}

void run_journal(std::span<const std::byte> bytes) {
  const persistence::Segment segment =
      persistence::open_segment({1, 9, persistence::seal(bytes, combine(1, 9))});
  require(persistence::runs_alike(segment.build, segment.build, 1, 9), "a build runs as itself");
  require(encode(persistence::open_segment(persistence::seal_segment(segment))) == encode(segment),
          "a journal segment reads back as it was written");
}

std::vector<Bytes> input_seeds() {
  const EntityId entity = World{sample::game(), layout}.entities().front();
  const sample::Hit hit{1};
  return {edit::spawn(Position{1, 2}, sample::Health{}, sample::awkward_values(), Reach::of(3)),
          edit::spawn(Position{}, Attached{.parent = entity}, Avatar{}, Subscriptions{}),
          edit::spawn(Position{50, 50}, sample::Health{INT32_MIN}, sample::Intent{INT32_MAX}),
          edit::send(Sphere{{50, 50}, 20}, sample::Hit{INT32_MIN}),
          edit::set(entity, Position{3, 4}, sample::Leader{}),
          edit::remove<Position, sample::Health>(entity),
          edit::despawn(entity),
          edit::send(entity, hit),
          edit::send(Topic{"all", 1}, hit),
          edit::send(background_worker, hit),
          edit::send(Sphere{{50, 50}, 20}, hit),
          edit::send(Box{{0, 0}, {90, 90}}, hit),
          edit::send(Ray{{0, 0}, {50, 50}, 2}, hit)};
}

void run_input(std::span<const std::byte> bytes) {
  static const Game game = sample::game();
  World world{game, layout};
  world.submit({.sender = 1, .bytes = {bytes.begin(), bytes.end()}});
  try {
    world.step(2);
  } catch (const InputError& error) {
    require(false, error.what());
  }
}

enum class BatchPart : std::uint8_t { rows, message, tally };

std::vector<Bytes> batch_seeds() {
  std::vector<Bytes> seeds;
  const auto add = [&](BatchPart part, const auto& write) {
    ByteWriter out;
    encode(out, part);
    write(out);
    seeds.push_back(out.take());
  };
  const Capture capture = capture_at(6);
  for (const Capture::Share& share : capture.shares) {
    for (const Rows& rows : share.entities) add(BatchPart::rows, [&](ByteWriter& out) { rows.encode(out); });
    for (const PartialTally& tally : share.tallies)
      add(BatchPart::tally, [&](ByteWriter& out) { tally.encode(out); });
    for (const auto& [queue, buffers] : share.messages) {
      for (const MessageBuffer& buffer : buffers.buffers()) {
        if (buffer.empty()) continue;
        add(BatchPart::message, [&](ByteWriter& out) {
          encode_message(out, capture.plan->channels, buffer.channel(), buffer[0]);
        });
      }
    }
  }
  return seeds;
}

Bytes decoded_and_encoded(std::span<const std::byte> bytes) {
  const Plan& plan = *sample_plan();
  ByteReader in{bytes};
  ByteWriter out{ByteWriter::Nans::unify};
  const auto part = decode<BatchPart>(in);
  encode(out, part);
  if (part == BatchPart::rows) {
    Rows::decode(plan.components, in).encode(out);
  } else if (part == BatchPart::message) {
    MessageBuffers buffers;
    buffers.add_decoded(plan.channels, in);
    buffers.each([&](ChannelIndex channel, const MessageRef& message) {
      encode_message(out, plan.channels, channel, message);
    });
  } else {
    PartialTally tally;
    tally.absorb(in);
    tally.finish(max_tally_groups);
    tally.encode(out);
  }
  return out.take();
}

void run_batch(std::span<const std::byte> bytes) {
  const Bytes once = decoded_and_encoded(bytes);
  try {
    require(decoded_and_encoded(once) == once, "what was accepted changes when it is passed on");
  } catch (const InputError& error) {
    require(false, error.what());
  }
}

}  // namespace

Target snapshot_target() {
  return {"snapshot", [] { return SnapshotParts::get().seeds(); }, run_snapshot};
}

Target journal_target() { return {"journal", journal_seeds, run_journal}; }

Target input_target() { return {"input", input_seeds, run_input}; }

Target batch_target() { return {"batch", batch_seeds, run_batch}; }

}  // namespace shardless::fuzz
