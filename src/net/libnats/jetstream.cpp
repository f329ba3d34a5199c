#include "net/libnats/connection.hpp"

#include <absl/strings/escaping.h>
#include <fmt/core.h>
#include <nlohmann/json.hpp>

#include <algorithm>

// JetStream is asked through its JSON API, since libnats 3.4 can read the next message of a subject only by a
// direct get, which a stale replica may answer.
namespace shardless::net {
namespace {

using Json = nlohmann::json;

constexpr int usual_replicas = 3;
constexpr int most_replicas = 5;

/// The server's `err_code`.
enum class Refusal : std::uint16_t {
  none = 0,
  too_few_peers = 10005,
  not_leader = 10009,
  out_of_resources = 10023,
  no_message = 10037,
  not_enabled_for_account = 10039,
  no_sequence = 10043,
  delete_failed = 10057,
  stream_differs = 10058,
  no_stream = 10059,
  wrong_last_sequence = 10071,
  not_clustered = 10074,
  store_failed = 10077,
  stream_offline = 10118,
};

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
    return ask("INFO", stream, Json::object(), {Refusal::no_stream}).refusal == Refusal::none;
  }

  void create_stream(const std::string& stream, const std::string& prefix) override {
    if (has_stream(stream)) return;
    Json config{{"name", stream},
                {"subjects", Json::array({prefix + ".>"})},
                {"storage", "file"},
                {"discard", "new"},
                {"num_replicas", replicas_ != 0 ? replicas_ : usual_replicas}};
    const Refusal refusal = ask("CREATE", stream, config,
                                {Refusal::stream_differs, Refusal::not_clustered, Refusal::too_few_peers})
                                .refusal;
    // A cluster that lacks a server looks just like a smaller one, and waiting loses nothing.
    if (refusal == Refusal::too_few_peers) {
      throw Unavailable(
          fmt::format("{} has too few servers with room for {} replicas; start more, or lower "
                      "--nats-replicas",
                      name(), config["num_replicas"].get<int>()));
    }
    if (refusal != Refusal::not_clustered) return;
    if (replicas_ != 0)
      throw InputError(
          fmt::format("{} is a single server, which cannot keep {} replicas", name(), replicas_));
    config["num_replicas"] = 1;
    ask("CREATE", stream, config, {Refusal::stream_differs});
  }

  std::optional<std::uint64_t> append(const std::string& subject, std::span<const std::byte> message,
                                      std::uint64_t after) override {
    std::optional<Connection::Header> condition;
    if (after != 0) condition = {"Nats-Expected-Last-Sequence", std::to_string(after)};
    const Answer answer =
        understand(connection_.request(subject, message, condition), {Refusal::wrong_last_sequence});
    if (answer.refusal != Refusal::none) return std::nullopt;
    return number_at(answer, "/seq");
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

  void erase(const std::string& stream, std::uint64_t sequence) override {
    // Without `no_erase`, the server rewrites the message's whole file to scrub it.
    const Answer answer = ask("MSG.DELETE", stream, {{"seq", sequence}, {"no_erase", true}},
                              {Refusal::no_sequence, Refusal::delete_failed});
    if (answer.refusal == Refusal::delete_failed && get(stream, {{"seq", sequence}}))
      throw Error(fmt::format("{} refuses to delete a message of the stream {}", name(), stream));
  }

  void purge(const std::string& stream, const std::string& subject, std::uint64_t before) override {
    // The server takes 1, like 0, to mean all.
    if (before == 1) return;
    if (number_at(leader_info(stream), "/config/num_replicas") == 1) {
      ask("PURGE", stream, {{"filter", subject}, {"seq", before}});
      return;
    }
    // When a replica of nats-server 2.9.10 restarts, it replays a purge without its filter, and so drops all
    // that the stream held at the time.
    for (auto found = next(stream, subject, 1); found && (before == 0 || found->sequence < before);
         found = next(stream, subject, found->sequence + 1))
      erase(stream, found->sequence);
  }

 private:
  struct Answer {
    Json body;
    Refusal refusal = Refusal::none;
  };

  [[noreturn]] void refuse_answer() const {
    throw Error(name() +
                " sent an answer that is not JetStream's; another program may use this world's subjects");
  }

  /// Throws for any refusal but those that are expected.
  Answer understand(const std::string& reply, std::initializer_list<Refusal> expected) const {
    Answer answer{Json::parse(reply, nullptr, false)};
    if (!answer.body.is_object()) refuse_answer();
    if (!answer.body.contains("error")) return answer;
    const Json& error = answer.body["error"];
    if (error.contains("err_code"))
      answer.refusal = static_cast<Refusal>(number_at(answer, "/error/err_code"));
    if (std::ranges::count(expected, answer.refusal) != 0) return answer;

    const std::string cause = error.contains("description") ? error["description"].dump() : error.dump();
    const std::string text = fmt::format("JetStream at {} says {}", name(), cause);
    constexpr std::uint64_t service_unavailable = 503;
    const bool lasts = answer.refusal == Refusal::out_of_resources ||
                       answer.refusal == Refusal::not_enabled_for_account ||
                       (answer.refusal == Refusal::store_failed && cause.find("closed") == std::string::npos);
    if (answer.refusal == Refusal::not_leader || answer.refusal == Refusal::stream_offline ||
        (number_at(answer, "/error/code") == service_unavailable && !lasts))
      throw Unavailable(text);
    throw Error(text);
  }

  std::uint64_t number_at(const Answer& answer, const char* path) const {
    const Json::json_pointer pointer{path};
    if (!answer.body.contains(pointer) || !answer.body[pointer].is_number_unsigned()) refuse_answer();
    return answer.body[pointer].get<std::uint64_t>();
  }

  Answer ask(std::string_view verb, const std::string& stream, const Json& question,
             std::initializer_list<Refusal> expected = {}) {
    const std::string text = question.dump();
    return understand(connection_.request(fmt::format("$JS.API.STREAM.{}.{}", verb, stream),
                                          std::as_bytes(std::span{text})),
                      expected);
  }

  /// While a stream has no leader, any replica answers for it.
  Answer leader_info(const std::string& stream) {
    Answer answer = ask("INFO", stream, Json::object());
    if (answer.body.contains("cluster") && !answer.body["cluster"].contains("leader"))
      throw Unavailable(fmt::format("{} has no leader for the stream {} just now", name(), stream));
    return answer;
  }

  std::optional<Stored> get(const std::string& stream, const Json& question) {
    const Answer answer = ask("MSG.GET", stream, question, {Refusal::no_message});
    if (answer.refusal != Refusal::none) return std::nullopt;
    const std::uint64_t sequence = number_at(answer, "/message/seq");
    const Json& message = answer.body["message"];
    std::string data;
    if (message.contains("data") &&
        (!message["data"].is_string() ||
         !absl::Base64Unescape(message["data"].get_ref<const std::string&>(), &data)))
      refuse_answer();
    const auto bytes = std::as_bytes(std::span{data});
    return Stored{sequence, {bytes.begin(), bytes.end()}};
  }

  Connection connection_;
  int replicas_;
};

}  // namespace

std::unique_ptr<Broker> connect_nats(const NatsAddress& address, const NatsOptions& options,
                                     const ConnectionLog& log) {
  if (options.replicas < 0 || options.replicas > most_replicas)
    throw InputError(fmt::format("NATS keeps 1 to {} replicas, not {}", most_replicas, options.replicas));
  return std::make_unique<JetStreamBroker>(address, options, log);
}

}  // namespace shardless::net
