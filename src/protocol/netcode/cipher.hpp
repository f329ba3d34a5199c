#pragma once

#include "protocol/packet_bytes.hpp"

#include <string>
#include <string_view>

namespace shardless::protocol {

using Key = std::array<std::byte, 32>;
using LongNonce = std::array<std::byte, 24>;

inline constexpr std::size_t tag_size = 16;

/// Lets libsodium pick the code for this CPU. It may be called any number of times.
void prepare_ciphers();

/// From the system's secure source.
void fill_randomly(std::span<std::byte> bytes);
Key random_key();

/// Reads 64 hexadecimal digits. The `InputError` for anything else does not repeat the text.
Key parse_key(std::string_view text);
std::string key_text(const Key& key);

// ChaCha20-Poly1305 under a sequence number, and XChaCha20-Poly1305 under a long nonce. The sealed bytes are
// `tag_size` longer than the plain ones. `decrypt` returns whether they are authentic.

void encrypt(std::byte* sealed, ByteView plain, ByteView associated, std::uint64_t sequence, const Key& key);
void encrypt(std::byte* sealed, ByteView plain, ByteView associated, const LongNonce& nonce, const Key& key);
bool decrypt(std::byte* plain, ByteView sealed, ByteView associated, std::uint64_t sequence, const Key& key);
bool decrypt(std::byte* plain, ByteView sealed, ByteView associated, const LongNonce& nonce, const Key& key);

}  // namespace shardless::protocol
