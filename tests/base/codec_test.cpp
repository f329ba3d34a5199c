#include "shardless/detail/base/codec.hpp"

#include <gmock/gmock.h>

#include "shardless/core/error.hpp"
#include "shardless/core/hash.hpp"

namespace shardless {
namespace {

using namespace testing;

enum class Mood : std::int16_t { calm, cross = -300 };

struct Item {
  std::uint8_t kind = 0;
  double weight = 0;
  bool cursed = false;

  friend bool operator==(const Item&, const Item&) = default;
  static void describe(auto& field) {
    field("kind", &Item::kind);
    field("weight", &Item::weight);
    field("cursed", &Item::cursed);
  }
};

struct Everything {
  std::int8_t tiny = 0;
  std::uint64_t huge = 0;
  float single = 0;
  Mood mood = Mood::calm;
  EntityId owner{};
  Vec2 flat{};
  DVec3 deep{};
  std::array<std::int32_t, 2> pair{};
  std::string name;
  std::vector<Item> items;
  std::vector<bool> flags;
  std::deque<std::string> queue;
  std::set<std::int64_t> sorted;
  std::map<std::string, std::vector<std::uint16_t>> table;
  std::optional<Item> held;
  std::optional<int> absent;

  friend bool operator==(const Everything&, const Everything&) = default;
  static void describe(auto& field) {
    field("tiny", &Everything::tiny);
    field("huge", &Everything::huge);
    field("single", &Everything::single);
    field("mood", &Everything::mood);
    field("owner", &Everything::owner);
    field("flat", &Everything::flat);
    field("deep", &Everything::deep);
    field("pair", &Everything::pair);
    field("name", &Everything::name);
    field("items", &Everything::items);
    field("flags", &Everything::flags);
    field("queue", &Everything::queue);
    field("sorted", &Everything::sorted);
    field("table", &Everything::table);
    field("held", &Everything::held);
    field("absent", &Everything::absent);
  }
};

Everything sample() {
  return {.tiny = -128,
          .huge = UINT64_MAX,
          .single = 0.1F,
          .mood = Mood::cross,
          .owner = {0xabc},
          .flat = {1, -2},
          .deep = {1e300, 0.5, -3},
          .pair = {INT32_MIN, 7},
          .name = std::string{"a\0\n", 3},
          .items = {{1, 2.5, true}},
          .flags = {true, false},
          .queue = {"", "b"},
          .sorted = {5, -5},
          .table = {{"k", {65535}}},
          .held = Item{9, -1, false},
          .absent = std::nullopt};
}

Bytes bytes_of(std::initializer_list<int> values) {
  Bytes bytes;
  for (const int value : values) bytes.push_back(static_cast<std::byte>(value));
  return bytes;
}

TEST(Codec, EveryKindOfFieldComesBackAsItWas) {
  for (const Everything& value : {sample(), Everything{}}) {
    const Bytes bytes = encode(value);
    ByteReader in{bytes};
    EXPECT_TRUE(decode<Everything>(in) == value);
    EXPECT_EQ(in.remaining(), 0U);
  }
}

TEST(Codec, ReadingReplacesAllThatAValueHeld) {
  Everything value = sample();
  const Bytes bytes = encode(Everything{});
  ByteReader in{bytes};
  detail::Codec<Everything>::read(in, value);
  EXPECT_TRUE(value == Everything{});
}

TEST(Codec, TheShapeAloneListsEveryField) {
  const Bytes bytes = encode(sample());
  ByteReader in{bytes};
  std::string text;
  for (const FieldText& field : read_fields(shape_of<Everything>(), in))
    text += field.path + "=" + field.text + " ";
  EXPECT_EQ(
      text,
      "tiny=-128 huge=18446744073709551615 single=0.1 mood=-300 owner=0000000000000abc flat.x=1 flat.y=-2 "
      "deep.x=1e+300 deep.y=0.5 deep.z=-3 pair[0]=-2147483648 pair[1]=7 name=\"a\\x00\\n\" "
      "items.size=1 items[0].kind=1 items[0].weight=2.5 items[0].cursed=true "
      "flags.size=2 flags[0]=true flags[1]=false queue.size=2 queue[0]=\"\" queue[1]=\"b\" "
      "sorted.size=2 sorted[0]=-5 sorted[1]=5 "
      "table.size=1 table[0].key=\"k\" table[0].value.size=1 table[0].value[0]=65535 "
      "held.kind=9 held.weight=-1 held.cursed=false absent=none ");
}

TEST(Codec, PaddingReachesNeitherBytesNorHashes) {
  const auto encode_in_memory_of = [](int filler) {
    Item item;
    std::memset(static_cast<void*>(&item), filler, sizeof item);
    item.kind = 3;
    item.weight = 2;
    item.cursed = true;
    return encode(item);
  };
  static_assert(sizeof(Item) > 10);
  EXPECT_EQ(encode_in_memory_of(0xff), bytes_of({3, 0, 0, 0, 0, 0, 0, 0, 0x40, 1}));
  EXPECT_EQ(content_hash(encode_in_memory_of(0xff)), content_hash(encode_in_memory_of(0)));
}

TEST(Codec, FloatsKeepTheirBitsExceptThatAHashHasOneNan) {
  const auto for_hash = [](float value) {
    ByteWriter out{ByteWriter::Nans::unify};
    encode(out, value);
    return out.take();
  };
  const auto odd_nan = std::bit_cast<float>(0xffc00123U);
  EXPECT_EQ(std::bit_cast<std::uint32_t>(decode<float>(encode(odd_nan))), 0xffc00123U);
  EXPECT_EQ(for_hash(odd_nan), for_hash(std::numeric_limits<float>::quiet_NaN()));
  EXPECT_NE(for_hash(-0.0F), for_hash(0.0F));
}

TEST(Codec, BytesThatEndAnywhereEarlyAreRefused) {
  const Bytes bytes = encode(sample());
  for (std::size_t size = 0; size < bytes.size(); ++size) {
    const Bytes cut{bytes.data(), bytes.data() + size};
    ByteReader in{cut};
    EXPECT_THROW(decode<Everything>(cut), InputError) << size;
    EXPECT_THROW(read_fields(shape_of<Everything>(), in), InputError) << size;
  }
}

TEST(Codec, ACountLargerThanTheDataIsRefusedBeforeAnythingIsAllocated) {
  ByteWriter out;
  out.count(std::uint64_t{1} << 60U);
  EXPECT_THROW(decode<std::string>(out.bytes()), InputError);
  EXPECT_THROW(decode<std::vector<Item>>(out.bytes()), InputError);
}

TEST(Codec, CountsTakeSevenBitsAByteAndAtMost64Bits) {
  for (const auto& [count, size] :
       {std::pair<std::uint64_t, std::size_t>{0, 1}, {127, 1}, {128, 2}, {UINT64_MAX, 10}}) {
    ByteWriter out;
    out.count(count);
    EXPECT_EQ(out.size(), size);
    EXPECT_EQ(ByteReader{out.bytes()}.count(), count);
  }
  const Bytes too_large = bytes_of({0xff, 0xff, 0xff, 0xff, 0xff, 0xff, 0xff, 0xff, 0xff, 2});
  EXPECT_THROW(ByteReader{too_large}.count(), InputError);
}

struct Forgetful {
  int kept = 0;
  int lost = 0;
  static void describe(auto& field) { field("kept", &Forgetful::kept); }
};

struct SameName {
  int first = 0;
  int second = 0;
  static void describe(auto& field) {
    field("first", &SameName::first);
    field("first", &SameName::second);
  }
};

struct SameMember {
  int first = 0;
  int second = 0;
  static void describe(auto& field) {
    field("first", &SameMember::first);
    field("second", &SameMember::first);
  }
};

struct Tree {
  std::vector<Tree> children;
  static void describe(auto& field) { field("children", &Tree::children); }
};

TEST(Codec, ADescriptionThatWouldLoseDataIsRefused) {
  EXPECT_THAT(&shape_of<Forgetful>,
              ThrowsMessage<UsageError>(HasSubstr("Forgetful::describe names 1 of its 2")));
  EXPECT_THAT(&shape_of<SameName>, ThrowsMessage<UsageError>(HasSubstr("uses the name 'first' twice")));
  EXPECT_THAT(&shape_of<SameMember>,
              ThrowsMessage<UsageError>(HasSubstr("'first' and 'second' are the same member")));
  EXPECT_THAT(&shape_of<Tree>, ThrowsMessage<UsageError>(HasSubstr("Tree contains itself")));
}

}  // namespace
}  // namespace shardless
