#pragma once

#include <shardless/replicate/timed_inputs.hpp>
#include <shardless/sim/game.hpp>

/// The server's side of timed inputs. All of it is state of the avatar, so it travels with a handover, and a
/// replay guesses what the live world did.
namespace shardless::detail {

/// What the server has learnt of one client's connection, in ticks.
struct ArrivalEstimate {
  /// Of how many inputs were buffered.
  float mean = 1;
  float spread = 0;
  /// What recent gaps add to the buffer that it aims for.
  float caution = 0;
  float urgency = 0;
  /// Guesses in a row.
  std::uint32_t missing = 0;
  /// None until an input has been in time.
  std::optional<float> usual_lag{};

  /// Only an edit makes it otherwise.
  bool is_sound() const;
  /// `depth` is negative while inputs are missing. `newest` is of those that have come in this tick, or 0.
  void steer_clock(std::uint64_t tick, std::int64_t depth, std::uint64_t newest,
                   shooter::InputTiming& timing);
  /// The nearest to the claimed lag that an honest client could have.
  float clamp_lag(float claimed, float last, float step, shooter::InputTiming& timing);

  static void describe(auto& field) {
    field("mean", &ArrivalEstimate::mean);
    field("spread", &ArrivalEstimate::spread);
    field("caution", &ArrivalEstimate::caution);
    field("urgency", &ArrivalEstimate::urgency);
    field("missing", &ArrivalEstimate::missing);
    field("usual_lag", &ArrivalEstimate::usual_lag);
  }
};

/// Inside a system.
shooter::InputTiming fresh_timing();

template <class Input>
concept HasPresses = requires { requires std::is_unsigned_v<decltype(Input::presses)>; };

/// Tells a user's other avatars that one has had the presses of this tick.
struct PressesTaken {
  static constexpr std::string_view shardless_name = "shardless.PressesTaken";
};

template <class Input>
struct InputBuffer {
  static constexpr std::string_view shardless_name = "InputBuffer";
  using Controls = shooter::Controls<Input>;

  UserId user{};
  /// Inputs up to this tick have been taken, or given up.
  std::uint64_t taken = 0;
  std::vector<std::pair<std::uint64_t, Controls>> waiting{};
  /// What a guess repeats.
  Controls last{};
  std::vector<std::uint64_t> late_presses{};
  ArrivalEstimate arrival{};
  /// The last tick that it was in use, and that was not taken back.
  std::uint64_t used_tick = 0;
  /// The avatar's, and the tick at whose end it has come there.
  EntityId space{};
  std::uint64_t entered_tick = 0;

  /// Gives up the inputs of ticks that the avatar has missed. A press that has made one fail would else come
  /// again in each that follows.
  void begin(std::uint64_t now) {
    const bool has_missed_ticks = std::exchange(used_tick, now) + 1 != now;
    const bool is_too_far_ahead = taken > now + shooter::input_window;
    if (has_missed_ticks || is_too_far_ahead) {
      taken = is_too_far_ahead ? now - 1 : std::max(taken, now - 1);
      last.input = {};
      late_presses.clear();
    }
    std::erase_if(waiting, [&](const auto& entry) { return entry.first < now || entry.first > taken; });
    if (!arrival.is_sound()) arrival = {};
  }

  /// Returns the tick of its last input.
  std::uint64_t take(const shooter::TimedInputs<Input>& packet, std::uint64_t now,
                     shooter::InputTiming& timing) {
    const std::uint64_t first = std::min(packet.first_tick, now + INT32_MAX);
    const std::uint64_t newest = std::max<std::uint64_t>(first + packet.inputs.size(), 1) - 1;
    const std::uint64_t oldest = now - std::min(now, shooter::input_window);
    const std::uint64_t end = std::min(newest, now + shooter::input_window);
    for (std::uint64_t tick = std::max({first, taken + 1, oldest}); tick <= end; taken = tick++) {
      const Controls& controls = packet.inputs[tick - first];
      if (tick >= now) {
        waiting.emplace_back(tick, controls);
        continue;
      }
      timing.late += arrival.usual_lag ? 1 : 0;
      last.input = controls.input;
      if constexpr (HasPresses<Input>) {
        if (controls.input.presses != 0 && late_presses.size() < shooter::input_window)
          late_presses.push_back(controls.input.presses);
      }
    }
    return newest;
  }

  Controls next(const Time& time, shooter::InputTiming& timing) {
    constexpr float longest_guess_seconds = 0.5F;
    if (!waiting.empty() && waiting.front().first == time.tick) {
      const Controls& due = waiting.front().second;
      last = {due.input, arrival.clamp_lag(due.lag, last.lag, time.step, timing)};
      waiting.erase(waiting.begin());
    } else {
      timing.guessed += arrival.usual_lag ? 1 : 0;
      const std::uint64_t silence = time.tick - std::min(taken, time.tick);
      if (static_cast<float>(silence) * time.step > longest_guess_seconds) last.input = {};
      if constexpr (HasPresses<Input>) last.input.presses = 0;
    }
    timing.settled = std::min(taken, time.tick);
    timing.buffered = static_cast<std::uint8_t>(waiting.size());
    return with_late_presses(last);
  }

  /// A player who saw another space has not aimed at the past of this one.
  float lag_within(EntityId present_space, std::uint64_t now, float lag) {
    if (std::exchange(space, present_space) != present_space) entered_tick = now - 1;
    return entered_tick != 0 ? std::min(lag, static_cast<float>(now - entered_tick)) : lag;
  }

  static void describe(auto& field) {
    field("user", &InputBuffer::user);
    field("taken", &InputBuffer::taken);
    field("waiting", &InputBuffer::waiting);
    field("last", &InputBuffer::last);
    field("late_presses", &InputBuffer::late_presses);
    field("gauge", &InputBuffer::arrival);
    field("used_tick", &InputBuffer::used_tick);
    field("space", &InputBuffer::space);
    field("entered_tick", &InputBuffer::entered_tick);
  }

 private:
  /// Two presses of one button take two ticks.
  Controls with_late_presses(Controls controls) {
    if constexpr (HasPresses<Input>) {
      for (std::uint64_t& late : late_presses) {
        const std::uint64_t free = late & ~std::uint64_t{controls.input.presses};
        controls.input.presses |= static_cast<decltype(Input::presses)>(free);
        late &= ~free;
      }
      std::erase(late_presses, 0);
    }
    return controls;
  }
};

template <class Input>
void open_inputs(
    Query<shooter::Controls<Input>, const Avatar, Without<InputBuffer<Input>>> newcomers,
    Query<Optional<shooter::Controls<Input>>, With<InputBuffer<Input>>, Without<Avatar>> released,
    const Time& time) {
  for (auto [entity, controls, avatar] : newcomers) {
    controls = {};
    // This tick's input then counts as late, so its presses act in the next.
    entity.add(InputBuffer<Input>{.user = avatar.user, .taken = time.tick - 1, .used_tick = time.tick});
    entity.add(fresh_timing());
  }
  for (auto [entity, controls] : released) {
    if (controls != nullptr) *controls = {};
    entity.template remove<InputBuffer<Input>>();
    entity.template remove<shooter::InputTiming>();
  }
}

/// An avatar that has lost its `Controls` uses up its inputs all the same. It has no `InputTiming` meanwhile,
/// which is how its client knows not to steer it.
template <class Input>
void take_inputs(Query<Optional<shooter::Controls<Input>>, const Avatar, InputBuffer<Input>,
                       Optional<shooter::InputTiming>>
                     avatars,
                 Inbox<shooter::TimedInputs<Input>, With<InputBuffer<Input>>> packets,
                 Inbox<PressesTaken, With<Avatar>> notices, const Time& time) {
  for (auto [entity, controls, avatar, buffer, kept_timing] : avatars) {
    shooter::InputTiming spare_timing;
    shooter::InputTiming& timing = kept_timing != nullptr ? *kept_timing : (spare_timing = fresh_timing());
    if (buffer.user != avatar.user) {
      buffer = {avatar.user};
      timing = fresh_timing();
    }
    buffer.begin(time.tick);
    // The body that it takes over from may have been an avatar for one tick longer.
    if (timing.newest == 0 && !notices.of(entity).empty())
      buffer.taken = std::max(buffer.taken, time.tick - 1);

    std::uint64_t newest = 0;
    for (const auto packet : packets.of(entity))
      newest = std::max(newest, buffer.take(*packet, time.tick, timing));
    shooter::Controls<Input> due = buffer.next(time, timing);
    due.lag = buffer.lag_within(entity.space(), time.tick, due.lag);
    buffer.arrival.steer_clock(time.tick, static_cast<std::int64_t>(buffer.taken - time.tick), newest,
                               timing);

    if (controls == nullptr) {
      if (kept_timing != nullptr) entity.template remove<shooter::InputTiming>();
      continue;
    }
    *controls = due;
    if (kept_timing == nullptr) entity.add(timing);
    if constexpr (HasPresses<Input>) {
      if (due.input.presses != 0) entity.send(avatar.user, PressesTaken{});
    }
  }
}

}  // namespace shardless::detail
