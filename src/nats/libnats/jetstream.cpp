#include "nats/libnats/connection.hpp"

#include <absl/strings/escaping.h>
#include <fmt/format.h>
#include <nlohmann/json.hpp>

#include <algorithm>

// JetStream is asked through its JSON API, since libnats 3.4 can read the next message of a subject only by a
// direct get, which a stale replica may answer.
namespace shardless::nats {
namespace {

using Json = nlohmann::json;

constexpr int usual_replicas = 3;
constexpr int most_replicas = 5;
/// For an account that requires a limit on each stream, and has none itself. No half of it is a round number,
/// which might be all that the server has, and leave nothing for the world's other stream.
constexpr std::int64_t usual_max_bytes = 7'000'000'000;
constexpr std::int64_t least_max_bytes = 1 << 20;

/// The server's `err_code`.
enum class JetStreamError : std::uint16_t {
  none = 0,
  account_is_full = 10002,
  too_few_peers = 10005,
  not_leader = 10009,
  out_of_resources = 10023,
  no_message = 10037,
  not_enabled_for_account = 10039,
  no_sequence = 10043,
  too_little_storage = 10047,
  delete_failed = 10057,
  stream_differs = 10058,
  no_stream = 10059,
  wrong_last_sequence = 10071,
  not_clustered = 10074,
  store_failed = 10077,
  needs_max_bytes = 10113,
  stream_offline = 10118,
  wrong_last_sequence_in_flight = 10164,
};

/// The pattern may end in `.>`.
bool has_subject(std::string_view subject, std::string_view pattern) {
  return pattern.ends_with(".>") ? subject.starts_with(pattern.substr(0, pattern.size() - 1))
                                 : subject == pattern;
}

class JetStreamBroker final : public Broker {
 public:
  JetStreamBroker(const NatsAddress& address, const NatsOptions& options, const ConnectionLog& log)
      : connection_(address, options, log), replicas_(options.replicas) {}

  const std::string& name() const override { return connection_.name(); }
  std::size_t max_payload() const override { return connection_.max_payload(); }

  void publish(const std::string& subject, std::span<const std::byte> message) override {
    connection_.publish(subject, message);
  }

  std::unique_ptr<Subscription> subscribe(const std::string& subject, Handler handler) override {
    return connection_.subscribe(subject, std::move(handler));
  }

  bool has_stream(const std::string& stream) override {
    return call("INFO", stream, Json::object(), {JetStreamError::no_stream}).refusal == JetStreamError::none;
  }

  void create_stream(const std::string& stream, const std::string& prefix) override {
    if (has_stream(stream)) return;
    Json config{{"name", stream},
                {"subjects", Json::array({prefix + ".>"})},
                {"storage", "file"},
                {"discard", "new"},
                {"num_replicas", replicas_ != 0 ? replicas_ : usual_replicas}};
    for (bool exists = false; !exists;) exists = try_to_create(stream, config);
  }

  std::optional<std::uint64_t> append(const std::string& subject, std::span<const std::byte> message,
                                      std::uint64_t after) override {
    NatsRequest request{subject, {reinterpret_cast<const char*>(message.data()), message.size()}};
    if (after != 0) request.header = {"Nats-Expected-Last-Sequence", std::to_string(after)};
    const Response response =
        send(request, {JetStreamError::wrong_last_sequence, JetStreamError::wrong_last_sequence_in_flight});
    if (response.refusal != JetStreamError::none) return std::nullopt;
    return number_at(response, "/seq");
  }

  std::uint64_t last_sequence(const std::string& stream) override {
    return number_at(leader_info(stream), "/state/last_seq");
  }

  std::optional<Stored> next(const std::string& stream, const std::string& subject,
                             std::uint64_t from) override {
    return get(stream, {{"next_by_subj", subject}, {"seq", from}});
  }

  std::optional<Stored> last(const std::string& stream, const std::string& subject) override {
    return get(stream, {{"last_by_subj", subject}});
  }

  std::vector<Stored> range(const std::string& stream, const std::string& subject, std::uint64_t from,
                            std::uint64_t before) override {
    std::vector<NatsRequest> requests;
    for (; from < before; ++from) requests.push_back(stream_request("MSG.GET", stream, {{"seq", from}}));
    std::vector<Stored> found;
    for (const std::string& reply : connection_.request(requests)) {
      const Response response = parse_response(reply, {JetStreamError::no_message});
      if (response.refusal == JetStreamError::none &&
          has_subject(text_at(response, "/message/subject"), subject))
        found.push_back(message_in(response));
    }
    return found;
  }

  void erase(const std::string& stream, std::uint64_t sequence) override {
    erase_all(stream, std::array{Stored{sequence, {}}});
  }

  void purge(const std::string& stream, const std::string& subject, std::uint64_t before) override {
    // The server takes 1, like 0, to mean all.
    if (before == 1) return;
    // A replica of nats-server 2.9.10 replays a purge without its filter when it restarts, and so drops all
    // that the stream held. A lone one goes on counting what it has purged, until its store seems full. `ts`
    // came with 2.10.
    const Response info = leader_info(stream);
    if (number_at(info, "/config/num_replicas") == 1 && info.body.contains("ts")) {
      call("PURGE", stream, {{"filter", subject}, {"seq", before}});
      return;
    }
    erase_between(stream, subject, 1, before != 0 ? before : UINT64_MAX);
  }

  void erase_between(const std::string& stream, const std::string& subject, std::uint64_t from,
                     std::uint64_t before) override {
    for (std::uint64_t length = 1; from < before;) {
      std::vector<Stored> found;
      if (length == 1) {
        std::optional<Stored> first = next(stream, subject, from);
        if (!first || first->sequence >= before) return;
        from = first->sequence;
        found.push_back(std::move(*first));
      } else {
        found = range(stream, subject, from, std::min(from + length, before));
      }
      erase_all(stream, found);
      from += std::exchange(length, next_range_length(length, found));
    }
  }

 private:
  struct Response {
    Json body;
    JetStreamError refusal = JetStreamError::none;
  };

  [[noreturn]] void refuse_response() const {
    throw Error(name() +
                " sent an answer that is not JetStream's; another program may use this world's subjects");
  }

  /// Throws for any refusal but those that are expected.
  Response parse_response(const std::string& reply, std::initializer_list<JetStreamError> expected) const {
    Response response{Json::parse(reply, nullptr, false)};
    if (!response.body.is_object()) refuse_response();
    if (!response.body.contains("error")) return response;
    const Json& error = response.body["error"];
    if (error.contains("err_code"))
      response.refusal = static_cast<JetStreamError>(number_at(response, "/error/err_code"));
    if (std::ranges::count(expected, response.refusal) != 0) return response;

    const std::string cause = error.contains("description") ? error["description"].dump() : error.dump();
    const std::string text = fmt::format("JetStream at {} says {}", name(), cause);
    const bool store_failed = response.refusal == JetStreamError::store_failed;
    if (response.refusal == JetStreamError::out_of_resources ||
        response.refusal == JetStreamError::account_is_full ||
        (store_failed && cause.find("maximum bytes") != std::string::npos)) {
      throw StoreFull(text +
                      ", so its store is full; give it more room, or start the world again with a lower "
                      "--keep-snapshots or --keep-hours");
    }
    constexpr std::uint64_t too_many_requests = 429;
    constexpr std::uint64_t service_unavailable = 503;
    const std::uint64_t code = number_at(response, "/error/code");
    const bool lasts = response.refusal == JetStreamError::not_enabled_for_account ||
                       (store_failed && cause.find("closed") == std::string::npos);
    if (response.refusal == JetStreamError::not_leader ||
        response.refusal == JetStreamError::stream_offline || code == too_many_requests ||
        (code == service_unavailable && !lasts))
      throw Unavailable(text);
    throw Error(text);
  }

  std::uint64_t number_at(const Response& response, const char* path) const {
    const Json::json_pointer pointer{path};
    if (!response.body.contains(pointer) || !response.body[pointer].is_number_unsigned()) refuse_response();
    return response.body[pointer].get<std::uint64_t>();
  }

  /// The server leaves out a text that is empty.
  std::string text_at(const Response& response, const char* path) const {
    const Json::json_pointer pointer{path};
    if (!response.body.contains(pointer)) return {};
    if (!response.body[pointer].is_string()) refuse_response();
    return response.body[pointer].get<std::string>();
  }

  static NatsRequest stream_request(std::string_view verb, const std::string& stream, const Json& body) {
    return {fmt::format("$JS.API.STREAM.{}.{}", verb, stream), body.dump()};
  }

  Response send(const NatsRequest& request, std::initializer_list<JetStreamError> expected) {
    return parse_response(connection_.request({&request, 1}).front(), expected);
  }

  Response call(std::string_view verb, const std::string& stream, const Json& body,
                std::initializer_list<JetStreamError> expected = {}) {
    return send(stream_request(verb, stream, body), expected);
  }

  /// Returns false if it has changed the config to one that the server may take.
  bool try_to_create(const std::string& stream, Json& config) {
    const JetStreamError refusal =
        call("CREATE", stream, config,
             {JetStreamError::stream_differs, JetStreamError::not_clustered, JetStreamError::too_few_peers,
              JetStreamError::needs_max_bytes, JetStreamError::too_little_storage})
            .refusal;
    if (refusal == JetStreamError::none || refusal == JetStreamError::stream_differs) return true;
    const int replicas = config["num_replicas"];
    // A cluster that lacks a server looks just like a smaller one, and waiting loses nothing.
    if (refusal == JetStreamError::too_few_peers) {
      throw Unavailable(fmt::format(
          "{} has too few servers with room for {} replicas; start more, or lower --nats-replicas", name(),
          replicas));
    }
    const std::int64_t max_bytes = config.value("max_bytes", std::int64_t{0});
    if (refusal == JetStreamError::not_clustered) {
      if (replicas_ != 0 || replicas == 1)
        throw InputError(
            fmt::format("{} is a single server, which cannot keep {} replicas", name(), replicas));
      config["num_replicas"] = 1;
      config.erase("max_bytes");
    } else if (max_bytes == 0 && refusal == JetStreamError::needs_max_bytes) {
      config["max_bytes"] = share_of_account(replicas);
    } else if (max_bytes > least_max_bytes) {
      config["max_bytes"] = max_bytes / 2;
    } else {
      throw Error(fmt::format("JetStream at {} has no room for the stream {}", name(), stream));
    }
    return false;
  }

  /// A quarter of its storage, so that a world's two streams leave room for a copy.
  std::int64_t share_of_account(int replicas) {
    const Json account = send({"$JS.API.INFO", ""}, {}).body;
    const Json::json_pointer tier{fmt::format("/tiers/R{}/limits", replicas)};
    const Json limits = account.contains(tier) ? account[tier] : account.value("limits", Json{});
    const auto limit = [&](const char* key) {
      return limits.contains(key) && limits[key].is_number_integer() ? limits[key].get<std::int64_t>() : 0;
    };
    const std::int64_t storage = limit("max_storage");
    const std::int64_t share =
        storage > 0 ? std::max<std::int64_t>(storage / replicas / 4, 1) : usual_max_bytes;
    const std::int64_t largest = limit("storage_max_stream_bytes");
    return largest > 0 ? std::min(share, largest) : share;
  }

  void erase_all(const std::string& stream, std::span<const Stored> messages) {
    std::vector<NatsRequest> requests;
    // Without `no_erase`, the server rewrites the message's whole file to scrub it.
    for (const Stored& message : messages)
      requests.push_back(
          stream_request("MSG.DELETE", stream, {{"seq", message.sequence}, {"no_erase", true}}));
    const std::vector<std::string> replies = connection_.request(requests);
    for (std::size_t index = 0; index < replies.size(); ++index) {
      const Response response =
          parse_response(replies[index], {JetStreamError::no_sequence, JetStreamError::delete_failed});
      if (response.refusal == JetStreamError::delete_failed &&
          get(stream, {{"seq", messages[index].sequence}}))
        throw Error(fmt::format("{} refuses to delete a message of the stream {}", name(), stream));
    }
  }

  /// While a stream has no leader, any replica answers for it.
  Response leader_info(const std::string& stream) {
    Response response = call("INFO", stream, Json::object());
    if (response.body.contains("cluster") && !response.body["cluster"].contains("leader"))
      throw Unavailable(fmt::format("{} has no leader for the stream {} just now", name(), stream));
    return response;
  }

  std::optional<Stored> get(const std::string& stream, const Json& body) {
    const Response response = call("MSG.GET", stream, body, {JetStreamError::no_message});
    if (response.refusal != JetStreamError::none) return std::nullopt;
    return message_in(response);
  }

  Stored message_in(const Response& response) const {
    std::string data;
    if (!absl::Base64Unescape(text_at(response, "/message/data"), &data)) refuse_response();
    const auto bytes = std::as_bytes(std::span{data});
    return {number_at(response, "/message/seq"), {bytes.begin(), bytes.end()}};
  }

  NatsConnection connection_;
  int replicas_;
};

}  // namespace

std::unique_ptr<Broker> connect_nats(const NatsAddress& address, const NatsOptions& options,
                                     const ConnectionLog& log) {
  if (options.replicas < 0 || options.replicas > most_replicas)
    throw InputError(fmt::format("NATS keeps 1 to {} replicas, not {}", most_replicas, options.replicas));
  return std::make_unique<JetStreamBroker>(address, options, log);
}

}  // namespace shardless::nats
