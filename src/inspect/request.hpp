#pragma once

#include "core/clock.hpp"

#include <shardless/core/error.hpp>
#include <shardless/core/function_ref.hpp>

#include <map>
#include <string>

namespace shardless::inspect {

/// One call of the JSON API, or a wish for metrics.
struct Question {
  enum class Kind : std::uint8_t { get, post, metrics };

  Kind kind = Kind::get;
  /// What follows /inspector/api/.
  std::string path{};
  std::map<std::string, std::string> query{};
  std::string body{};

  bool is_edit() const { return kind == Kind::post && path.starts_with("entities/"); }
  bool is_about_the_past() const { return query.contains("at") || path == "history"; }
  /// How long whoever asks it waits.
  Duration patience() const { return std::chrono::seconds{is_about_the_past() ? 60 : 10}; }

  static void describe(auto& field) {
    field("kind", &Question::kind);
    field("path", &Question::path);
    field("query", &Question::query);
    field("body", &Question::body);
  }
};

struct Answer {
  static Answer error(int status, std::string_view why);
  /// What `make` returns, or the `Refusal` or `InputError` that it throws.
  static Answer of(detail::FunctionRef<Answer()> make);
  static Answer unavailable() { return error(503, "the world is starting, recovering or stopping"); }

  int status = 200;
  std::string body{};

  static void describe(auto& field) {
    field("status", &Answer::status);
    field("body", &Answer::body);
  }
};

/// An answer with another status than the 400 of an `InputError`.
class Refusal : public Error {
 public:
  Refusal(int code, const std::string& why) : Error(why), status(code) {}

  int status;
};

[[noreturn]] void refuse_path(const Question& question);

/// A question that is answered exactly once: as unavailable, if it is dropped.
class Request {
 public:
  /// It is called on any thread, and must neither wait nor throw.
  using Reply = std::function<void(Answer answer)>;

  Request(Question question, Reply reply);
  Request(Request&& other) noexcept;
  Request& operator=(Request&&) = delete;
  ~Request();

  const Question& question() const { return question_; }
  bool has_expired() const { return system_clock().now() > deadline_; }

  void reply(Answer answer);
  void answer(detail::FunctionRef<Answer()> make) { reply(Answer::of(make)); }

 private:
  Question question_;
  Instant deadline_;
  Reply reply_;
};

}  // namespace shardless::inspect
