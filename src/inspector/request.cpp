#include "inspector/request.hpp"

#include "inspector/api/json_object.hpp"

#include <fmt/format.h>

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

void refuse_path(const ApiRequest& request) {
  throw ApiError(404, fmt::format("there is no {} {}",
                                  request.kind == ApiRequest::Kind::post ? "POST" : "GET", request.path));
}

PendingRequest::PendingRequest(ApiRequest request, Reply reply)
    : request_(std::move(request)),
      deadline_(system_clock().now() + request_.timeout()),
      reply_(std::move(reply)) {}

PendingRequest::PendingRequest(PendingRequest&& other) noexcept
    : request_(std::move(other.request_)),
      deadline_(other.deadline_),
      reply_(std::exchange(other.reply_, {})) {}

PendingRequest::~PendingRequest() {
  if (reply_) reply(ApiResponse::unavailable());
}

void PendingRequest::reply(ApiResponse response) { std::exchange(reply_, {})(std::move(response)); }

}  // namespace shardless::inspector
