#pragma once

#include "base/system/clock.hpp"

#include <shardless/core/error.hpp>
#include <shardless/detail/base/function_ref.hpp>

#include <map>
#include <string>

namespace shardless::inspector {

/// One call of the JSON API, or a scrape of the metrics.
struct ApiRequest {
  enum class Kind : std::uint8_t { get, post, metrics };

  Kind kind = Kind::get;
  /// What follows /inspector/api/.
  std::string path{};
  std::map<std::string, std::string> query{};
  std::string body{};

  bool is_edit() const { return kind == Kind::post && path.starts_with("entities/"); }
  bool is_about_the_past() const { return query.contains("at") || path == "history"; }
  /// How long the caller waits.
  Duration timeout() const { return std::chrono::seconds{is_about_the_past() ? 60 : 10}; }

  static void describe(auto& field) {
    field("kind", &ApiRequest::kind);
    field("path", &ApiRequest::path);
    field("query", &ApiRequest::query);
    field("body", &ApiRequest::body);
  }
};

struct ApiResponse {
  static ApiResponse error(int status, std::string_view why);
  /// What `make` returns, or the `ApiError` or `InputError` that it throws.
  static ApiResponse of(detail::FunctionRef<ApiResponse()> make);
  static ApiResponse unavailable() { return error(503, "the world is starting, recovering or stopping"); }

  int status = 200;
  std::string body{};

  static void describe(auto& field) {
    field("status", &ApiResponse::status);
    field("body", &ApiResponse::body);
  }
};

/// A response with another status than the 400 of an `InputError`.
class ApiError : public Error {
 public:
  ApiError(int code, const std::string& why) : Error(why), status(code) {}

  int status;
};

[[noreturn]] void refuse_path(const ApiRequest& request);

/// A request that is answered exactly once: as unavailable, if it is dropped.
class PendingRequest {
 public:
  /// It is called on any thread, and must neither wait nor throw.
  using Reply = std::function<void(ApiResponse response)>;

  PendingRequest(ApiRequest request, Reply reply);
  PendingRequest(PendingRequest&& other) noexcept;
  PendingRequest& operator=(PendingRequest&&) = delete;
  ~PendingRequest();

  const ApiRequest& request() const { return request_; }
  bool has_expired() const { return system_clock().now() > deadline_; }

  void reply(ApiResponse response);
  void reply_with(detail::FunctionRef<ApiResponse()> make) { reply(ApiResponse::of(make)); }

 private:
  ApiRequest request_;
  Instant deadline_;
  Reply reply_;
};

}  // namespace shardless::inspector
