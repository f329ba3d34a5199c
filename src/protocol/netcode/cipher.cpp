#include "protocol/netcode/cipher.hpp"

#include <shardless/core/error.hpp>

#include <sodium.h>

namespace shardless::protocol {
namespace {

unsigned char* as_chars(std::byte* bytes) { return reinterpret_cast<unsigned char*>(bytes); }
const unsigned char* as_chars(const std::byte* bytes) {
  return reinterpret_cast<const unsigned char*>(bytes);
}

/// The zeros come first.
std::array<unsigned char, 12> short_nonce(std::uint64_t sequence) {
  std::array<unsigned char, 12> nonce{};
  std::memcpy(nonce.data() + 4, &sequence, sizeof sequence);
  return nonce;
}

}  // namespace

void prepare_ciphers() {
  if (sodium_init() < 0) throw Error("cannot start libsodium");
}

void fill_randomly(std::span<std::byte> bytes) {
  prepare_ciphers();
  randombytes_buf(bytes.data(), bytes.size());
}

Key random_key() {
  Key key;
  fill_randomly(key);
  return key;
}

Key parse_key(std::string_view text) {
  Key key{};
  if (text.size() != 2 * key.size() || sodium_hex2bin(as_chars(key.data()), key.size(), text.data(),
                                                      text.size(), nullptr, nullptr, nullptr) != 0)
    throw InputError("a key must be 64 hexadecimal digits");
  return key;
}

std::string key_text(const Key& key) {
  std::array<char, 2 * sizeof(Key) + 1> text{};
  return sodium_bin2hex(text.data(), text.size(), as_chars(key.data()), key.size());
}

void encrypt(std::byte* sealed, ByteView plain, ByteView associated, std::uint64_t sequence, const Key& key) {
  crypto_aead_chacha20poly1305_ietf_encrypt(as_chars(sealed), nullptr, as_chars(plain.data()), plain.size(),
                                            as_chars(associated.data()), associated.size(), nullptr,
                                            short_nonce(sequence).data(), as_chars(key.data()));
}

void encrypt(std::byte* sealed, ByteView plain, ByteView associated, const LongNonce& nonce, const Key& key) {
  crypto_aead_xchacha20poly1305_ietf_encrypt(as_chars(sealed), nullptr, as_chars(plain.data()), plain.size(),
                                             as_chars(associated.data()), associated.size(), nullptr,
                                             as_chars(nonce.data()), as_chars(key.data()));
}

bool decrypt(std::byte* plain, ByteView sealed, ByteView associated, std::uint64_t sequence, const Key& key) {
  return crypto_aead_chacha20poly1305_ietf_decrypt(as_chars(plain), nullptr, nullptr, as_chars(sealed.data()),
                                                   sealed.size(), as_chars(associated.data()),
                                                   associated.size(), short_nonce(sequence).data(),
                                                   as_chars(key.data())) == 0;
}

bool decrypt(std::byte* plain, ByteView sealed, ByteView associated, const LongNonce& nonce, const Key& key) {
  return crypto_aead_xchacha20poly1305_ietf_decrypt(as_chars(plain), nullptr, nullptr,
                                                    as_chars(sealed.data()), sealed.size(),
                                                    as_chars(associated.data()), associated.size(),
                                                    as_chars(nonce.data()), as_chars(key.data())) == 0;
}

}  // namespace shardless::protocol
