#include "inspector/request.hpp"

#include "inspector/api/json_object.hpp"

#include <fmt/core.h>

#include <utility>

namespace shardless::inspector {

ApiResponse ApiResponse::error(int status, std::string_view why) {
  return {status, JsonObject{}.add("error", why).json()};
}

ApiResponse ApiResponse::of(detail::FunctionRef<ApiResponse()> make) {
  try {
    return make();
  } catch (const ApiError& refusal) {
    return error(refusal.status, refusal.what());
  } catch (const InputError& problem) {
    return error(400, problem.what());
  }
}

void refuse_path(const ApiRequest& question) {
  throw ApiError(404, fmt::format("there is no {} {}",
                                  question.kind == ApiRequest::Kind::post ? "POST" : "GET", question.path));
}

PendingRequest::PendingRequest(ApiRequest question, Reply reply)
    : question_(std::move(question)),
      deadline_(system_clock().now() + question_.patience()),
      reply_(std::move(reply)) {}

PendingRequest::PendingRequest(PendingRequest&& other) noexcept
    : question_(std::move(other.question_)),
      deadline_(other.deadline_),
      reply_(std::exchange(other.reply_, {})) {}

PendingRequest::~PendingRequest() {
  if (reply_) reply(ApiResponse::unavailable());
}

void PendingRequest::reply(ApiResponse answer) { std::exchange(reply_, {})(std::move(answer)); }

}  // namespace shardless::inspector
