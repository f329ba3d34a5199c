// A game with every type of field and every packing, for testing the browser client.
#pragma once

#include <shardless/replicate/protocol.hpp>
#include <shardless/sim/attached.hpp>

#include <map>

namespace medley {

using namespace shardless;

enum class Mood : std::uint8_t { calm, wild = 7 };

struct Label {
  std::uint8_t number = 0;
  std::string text{};

  static void describe(auto& field) {
    field("number", &Label::number);
    field("text", &Label::text);
  }
};

struct Medley {
  bool flag = false;
  std::int8_t i8 = 0;
  std::uint8_t u8 = 0;
  std::int16_t i16 = 0;
  std::uint16_t u16 = 0;
  std::int32_t i32 = 0;
  std::uint32_t u32 = 0;
  std::int64_t i64 = 0;
  std::uint64_t u64 = 0;
  float f32 = 0;
  double f64 = 0;
  Mood mood{};
  EntityId id{};
  Vec2 vector{};
  std::string text{};
  std::map<std::string, std::vector<std::int64_t>> table{};
  std::optional<Label> maybe{};
  std::array<std::int16_t, 3> few{};
  std::array<std::uint8_t, 33> many{};

  static void describe(auto& field) {
    field("flag", &Medley::flag);
    field("i8", &Medley::i8);
    field("u8", &Medley::u8);
    field("i16", &Medley::i16);
    field("u16", &Medley::u16);
    field("i32", &Medley::i32);
    field("u32", &Medley::u32);
    field("i64", &Medley::i64);
    field("u64", &Medley::u64);
    field("f32", &Medley::f32);
    field("f64", &Medley::f64);
    field("mood", &Medley::mood);
    field("id", &Medley::id);
    field("vector", &Medley::vector);
    field("text", &Medley::text);
    field("table", &Medley::table);
    field("maybe", &Medley::maybe);
    field("few", &Medley::few);
    field("many", &Medley::many);
  }
};

struct Packed {
  double stepped = 0;
  float bounded = 0;
  double fine = 0;
  float turn = 0;
  double fine_turn = 0;
  std::int8_t count = 0;
  std::int64_t large = 0;
  Mood mood{};
  std::array<double, 4> spin{0, 0, 0, 1};
  std::vector<float> samples{};
  int gold = 7;
  int secret = 42;

  static void describe(auto& field) {
    field("stepped", &Packed::stepped, quantised(0.125));
    field("bounded", &Packed::bounded, ranged(-1, 3, 0.01));
    field("fine", &Packed::fine, ranged(-1e6, 1e6, 1e-6));
    field("turn", &Packed::turn, angle(8));
    field("fine_turn", &Packed::fine_turn, angle(32));
    field("count", &Packed::count, ranged(-130.5, 130.5, 3));
    field("large", &Packed::large, quantised(4096));
    field("mood", &Packed::mood, flags(3));
    field("spin", &Packed::spin, quaternion(20));
    field("samples", &Packed::samples, quantised(0.5));
    field("gold", &Packed::gold, owner_only);
    field("secret", &Packed::secret, server_only);
  }
};

/// Too large for a packet.
struct Bag {
  std::vector<std::uint32_t> items{};
  static void describe(auto& field) { field("items", &Bag::items); }
};

struct Boss {};

/// Has the server spawn entities that change in every way, and others that only walk.
struct Populate {
  std::uint16_t actors = 0;
  std::uint16_t walkers = 0;

  static void describe(auto& field) {
    field("actors", &Populate::actors);
    field("walkers", &Populate::walkers);
  }
};

/// The answer to a `Medley`: the same again, and how the server lists its fields.
struct Heard {
  Medley medley{};
  std::string fields{};

  static void describe(auto& field) {
    field("medley", &Heard::medley);
    field("fields", &Heard::fields);
  }
};

/// Is sent back, unreliably both ways.
struct Blip {
  std::string text{};
  static void describe(auto& field) { field("text", &Blip::text); }
};

/// A call, whose answer is twice the number. 0 gets no answer, and a negative one a kick.
struct Question {
  int number = 0;
  static void describe(auto& field) { field("number", &Question::number); }
};

inline Protocol protocol() {
  return Protocol{}
      .replicate<Medley, Packed, Orientation, Bag, Boss>()
      .from_clients<Populate>()
      .from_clients<Medley>({.per_second = 1000})
      .from_clients<Blip>({.reliability = Reliability::unreliable, .max_bytes = 8000})
      .from_clients<Question>()
      .to_clients<Heard>()
      .to_clients<Blip>(Reliability::unreliable)
      .to_clients<Question>();
}

/// A tab, and path=text, for each number or string in it.
template <class Value>
std::string fields_of(const Value& value) {
  static const Shape shape = shape_of<Value>();
  const Bytes bytes = encode(value);
  ByteReader in{bytes};
  std::string line;
  for (const FieldText& field : read_fields(shape, in)) line += '\t' + field.path + '=' + field.text;
  return line;
}

}  // namespace medley
