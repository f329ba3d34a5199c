#include "transport/web/websocket_hub.hpp"

#include <fmt/format.h>

namespace shardless::transport {

using protocol::ByteQueue;
using protocol::Drop;

namespace {

/// Of all peers together.
constexpr std::size_t max_unread_bytes = std::size_t{32} << 20U;
/// A handshake needs no more in either direction, since its packets are repeated.
constexpr std::size_t max_datagrams_before_admission = 4;
constexpr Duration longest_closing = std::chrono::seconds{2};

}  // namespace

class WebSocketHub::WebSocketPeer : public std::enable_shared_from_this<WebSocketPeer> {
 public:
  /// What the socket's callers touch too.
  struct Shared {
    /// Messages, each after its size in 16 bits.
    ByteQueue queue;
    bool is_awake = true;
    bool is_admitted = false;
    bool is_hung_up = false;
    bool has_overflowed = false;
  };

  WebSocketPeer(WebSocketHub& hub, const Address& peer, WebStream stream, Entry entry)
      : hub_(&hub), peer_(peer), socket_(std::move(stream)), timer_(hub.executor_), entry_(std::move(entry)) {
    ErrorCode ignored;
    // NOLINTNEXTLINE(bugprone-unused-return-value): it repeats `ignored`, and a broken stream fails later
    socket_.next_layer().tcp().set_option(asio::ip::tcp::no_delay{true}, ignored);
    socket_.next_layer().limit_kernel_buffer();
    socket_.binary(true);
    socket_.auto_fragment(false);
    socket_.read_message_max(max_datagram);
    socket_.write_buffer_bytes(max_datagram);
  }

  void accept(const Upgrade& upgrade) {
    entry_->close = [this] {
      shared_from_this()->end_unless_admitted("the WebSocket made way for a newer one");
    };
    watch_admission();
    socket_.async_accept(upgrade, [self = shared_from_this()](ErrorCode error) { self->on_open(error); });
  }

  void connect(const Url& url) {
    watch_admission();
    socket_.async_handshake(url.authority, url.target, [self = shared_from_this()](ErrorCode error) {
      if (!error) self->hub_->admit(self->peer_);
      self->on_open(error);
    });
  }

  /// Does what the shared state asks for.
  void serve() {
    if (has_ended_) return;
    std::unique_lock lock{hub_->mutex_};
    if (shared.is_admitted && entry_) entry_->exempt();
    if (shared.has_overflowed) {
      lock.unlock();
      return end(fmt::format("the WebSocket's reader fell behind by max_websocket_queue, which is {} bytes",
                             hub_->limits_.max_websocket_queue));
    }
    if (shared.is_hung_up && !std::exchange(is_closing_, true)) {
      timer_.expires_after(longest_closing);
      timer_.async_wait([self = shared_from_this()](ErrorCode error) {
        if (!error) self->end({});
      });
    }
    if (is_busy_) return;
    if (shared.queue.empty()) {
      shared.is_awake = false;
      shared.queue.trim(8 * max_datagram);
      lock.unlock();
      if (is_closing_) close();
      return;
    }
    ByteReader in{shared.queue.bytes()};
    const ByteView message = in.raw(in.number<std::uint16_t>());
    std::ranges::copy(message, writing_.begin());
    const std::size_t size = message.size();
    shared.queue.pop(sizeof(std::uint16_t) + size);
    lock.unlock();
    write(size);
  }

  Shared shared;

 private:
  void watch_admission() {
    timer_.expires_after(hub_->limits_.max_wait);
    timer_.async_wait([self = shared_from_this()](ErrorCode error) {
      if (!error) self->end_unless_admitted("the WebSocket's handshake took too long");
    });
  }

  void end_unless_admitted(std::string reason) {
    std::unique_lock lock{hub_->mutex_};
    if (shared.is_admitted) return;
    lock.unlock();
    end(std::move(reason));
  }

  void on_open(ErrorCode error) {
    if (error) return end("cannot open the WebSocket: " + error.message());
    is_busy_ = false;
    read();
    serve();
  }

  void read() {
    reading_.clear();
    socket_.async_read(reading_, [self = shared_from_this()](ErrorCode error, std::size_t) {
      if (error) return self->end("the WebSocket ended: " + error.message());
      if (!self->socket_.got_binary()) return self->end("the WebSocket carried a text message");
      self->hand_over();
      self->read();
    });
  }

  void hand_over() {
    const std::lock_guard lock{hub_->mutex_};
    if (shared.is_hung_up) return;
    if (std::exchange(counted_at_, hub_->receives_) != hub_->receives_) unread_ = 0;
    ++unread_;
    // An empty message takes room too.
    const std::size_t bytes = hub_->unread_.total_bytes() + (hub_->unread_.size() * sizeof(Address));
    // Those without a token must leave room for the players.
    if (!shared.is_admitted && (unread_ > max_datagrams_before_admission || bytes >= max_unread_bytes / 4))
      return hub_->drops_.count(Drop::too_many_handshakes);
    if (unread_ > hub_->limits_.max_unread || bytes >= max_unread_bytes) {
      hub_->drops_.count(Drop::receive_buffer_full);
    } else {
      hub_->unread_.add(peer_, {static_cast<const std::byte*>(reading_.data().data()), reading_.size()});
    }
  }

  void write(std::size_t size) {
    is_busy_ = true;
    socket_.async_write(asio::buffer(writing_.data(), size),
                        [self = shared_from_this()](ErrorCode error, std::size_t) {
                          self->is_busy_ = false;
                          // After an error, the read brings in what is left and then ends the connection.
                          if (!error) self->serve();
                        });
  }

  void close() {
    is_busy_ = true;
    socket_.async_close(beast::websocket::close_code::normal,
                        [self = shared_from_this()](ErrorCode) { self->end({}); });
  }

  void end(std::string reason) {
    if (std::exchange(has_ended_, true)) return;
    socket_.next_layer().close();
    timer_.cancel();
    const std::lock_guard lock{hub_->mutex_};
    if (shared.is_hung_up) {
      --hub_->closing_;
      hub_->closed_.notify_all();
      return;
    }
    hub_->peers_.erase(peer_);
    // Anyone can open and close streams, faster than a paused caller asks about them.
    constexpr std::size_t max_unreported_anonymous = 1024;
    if (shared.is_admitted || hub_->ended_.size() < max_unreported_anonymous)
      hub_->ended_.emplace_back(peer_, std::move(reason));
  }

  WebSocketHub* hub_;
  Address peer_;
  beast::websocket::stream<WebStream, false> socket_;
  WebTimer timer_;
  Entry entry_;
  /// With opening, writing or closing.
  bool is_busy_ = true;
  bool is_closing_ = false;
  bool has_ended_ = false;
  std::size_t unread_ = 0;
  std::uint64_t counted_at_ = 0;
  std::array<std::byte, max_datagram> writing_{};
  /// Beast wants room to find that a message has ended.
  beast::flat_static_buffer<max_datagram + 1> reading_;
};

std::shared_ptr<WebSocketHub::WebSocketPeer> WebSocketHub::add(const Address& peer, WebStream stream,
                                                               Entry entry) {
  auto websocket = std::make_shared<WebSocketPeer>(*this, peer, std::move(stream), std::move(entry));
  const std::lock_guard lock{mutex_};
  // One port of a peer can reach two of our addresses.
  return peers_.try_emplace(peer, websocket).second ? websocket : nullptr;
}

void WebSocketHub::accept(const Address& peer, WebStream stream, const Upgrade& upgrade, Entry entry) {
  if (const auto websocket = add(peer, std::move(stream), std::move(entry))) websocket->accept(upgrade);
}

void WebSocketHub::connect(const Address& peer, WebStream stream, const Url& url) {
  if (const auto websocket = add(peer, std::move(stream), nullptr)) websocket->connect(url);
}

void WebSocketHub::wake(const std::shared_ptr<WebSocketPeer>& websocket) {
  websocket->shared.is_awake = true;
  woken_.push_back(websocket);
  if (woken_.size() > 1) return;
  asio::post(executor_, [this] {
    {
      const std::lock_guard lock{mutex_};
      std::swap(woken_, waking_);
    }
    for (const auto& woken : waking_) woken->serve();
    waking_.clear();
  });
}

void WebSocketHub::send(const Datagrams& batch, Instant /*now*/) {
  const std::lock_guard lock{mutex_};
  for (std::size_t index = 0; index < batch.size(); ++index) {
    const auto found = peers_.find(batch.peer(index));
    if (found == peers_.end() || found->second->shared.has_overflowed) {
      drops_.count(Drop::send_failed);
      continue;
    }
    WebSocketPeer::Shared& shared = found->second->shared;
    const auto size = static_cast<std::uint16_t>(batch.bytes(index).size());
    if (!shared.is_admitted && shared.queue.size() > max_datagrams_before_admission * max_datagram) {
      drops_.count(Drop::too_many_handshakes);
    } else if (shared.queue.size() + sizeof size + size > limits_.max_websocket_queue) {
      shared.has_overflowed = true;
      drops_.count(Drop::send_buffer_full);
    } else {
      shared.queue.push(std::as_bytes(std::span{&size, 1}));
      shared.queue.push(batch.bytes(index));
    }
    if (!shared.is_awake || shared.has_overflowed) wake(found->second);
  }
}

void WebSocketHub::receive(Instant /*now*/, OnDatagram on_datagram) {
  reading_.clear();
  {
    const std::lock_guard lock{mutex_};
    std::swap(unread_, reading_);
    ++receives_;
    std::ranges::move(ended_, std::back_inserter(reportable_));
    ended_.clear();
  }
  for (std::size_t index = 0; index < reading_.size(); ++index)
    on_datagram(reading_.peer(index), reading_.bytes(index));
}

void WebSocketHub::take_hang_ups(OnHangUp on_hang_up) {
  for (const auto& [peer, reason] : std::exchange(reportable_, {})) on_hang_up(peer, reason);
}

Drops WebSocketHub::drops() const {
  const std::lock_guard lock{mutex_};
  return drops_;
}

void WebSocketHub::admit(const Address& peer) {
  const std::lock_guard lock{mutex_};
  if (const auto found = peers_.find(peer); found != peers_.end()) found->second->shared.is_admitted = true;
}

void WebSocketHub::hang_up(const Address& peer, Instant /*now*/) {
  const std::lock_guard lock{mutex_};
  const auto entry = peers_.extract(peer);
  if (entry.empty()) return;
  entry.mapped()->shared.is_hung_up = true;
  ++closing_;
  wake(entry.mapped());
}

void WebSocketHub::wait_for_hung_up(Duration longest) {
  std::unique_lock lock{mutex_};
  closed_.wait_for(lock, longest, [&] { return closing_ == 0; });
}

}  // namespace shardless::transport
