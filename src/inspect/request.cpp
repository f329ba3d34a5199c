#include "inspect/request.hpp"

#include "json/text.hpp"

#include <fmt/core.h>

#include <utility>

namespace shardless::inspect {

Answer Answer::error(int status, std::string_view why) {
  return {status, R"({"error": )" + json_text(why) + "}"};
}

Answer Answer::of(detail::FunctionRef<Answer()> make) {
  try {
    return make();
  } catch (const Refusal& refusal) {
    return error(refusal.status, refusal.what());
  } catch (const InputError& problem) {
    return error(400, problem.what());
  }
}

void refuse_path(const Question& question) {
  throw Refusal(404, fmt::format("there is no {} {}", question.kind == Question::Kind::post ? "POST" : "GET",
                                 question.path));
}

Request::Request(Question question, Reply reply)
    : question_(std::move(question)),
      deadline_(system_clock().now() + question_.patience()),
      reply_(std::move(reply)) {}

Request::Request(Request&& other) noexcept
    : question_(std::move(other.question_)),
      deadline_(other.deadline_),
      reply_(std::exchange(other.reply_, {})) {}

Request::~Request() {
  if (reply_) reply(Answer::unavailable());
}

void Request::reply(Answer answer) { std::exchange(reply_, {})(std::move(answer)); }

}  // namespace shardless::inspect
