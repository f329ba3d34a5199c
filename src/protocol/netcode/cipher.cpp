#include "protocol/netcode/cipher.hpp"

#include <shardless/core/error.hpp>

#include <openssl/core_names.h>
#include <openssl/err.h>
#include <openssl/evp.h>
#include <sodium.h>

#include <utility>

namespace shardless::protocol {
namespace {

unsigned char* as_chars(std::byte* bytes) { return reinterpret_cast<unsigned char*>(bytes); }
const unsigned char* as_chars(const std::byte* bytes) {
  return reinterpret_cast<const unsigned char*>(bytes);
}

/// The zeros come first.
std::array<unsigned char, 12> short_nonce(std::uint64_t sequence) {
  std::array<unsigned char, 12> nonce{};
  // Whole words, since a read that spans two fresh stores waits for all earlier ones.
  const std::array<std::uint64_t, 2> words{sequence << 32U, sequence >> 32U};
  std::memcpy(nonce.data(), words.data(), nonce.size());
  return nonce;
}

/// OpenSSL takes longer to start on a packet than libsodium, and less time for each byte.
constexpr std::size_t least_bytes_for_openssl = 128;

/// Null where OpenSSL is set up without the cipher, as for FIPS.
EVP_CIPHER_CTX* make_cipher_context() {
  // TLS on this thread would take a failure here for its own.
  ERR_set_mark();
  EVP_CIPHER* const cipher = EVP_CIPHER_fetch(nullptr, "ChaCha20-Poly1305", nullptr);
  EVP_CIPHER_CTX* context = EVP_CIPHER_CTX_new();
  if (context != nullptr && EVP_EncryptInit_ex2(context, cipher, nullptr, nullptr, nullptr) != 1)
    EVP_CIPHER_CTX_free(std::exchange(context, nullptr));
  EVP_CIPHER_free(cipher);
  ERR_pop_to_mark();
  return context;
}

/// This thread's OpenSSL context, or null if libsodium is to do the work.
EVP_CIPHER_CTX* cipher_context_for(std::size_t plain_size) {
  // It outlasts its owner, since a client in a static variable sends its last packets after that has gone.
  thread_local EVP_CIPHER_CTX* context = nullptr;
  struct Owner {
    Owner() { context = make_cipher_context(); }
    Owner(const Owner&) = delete;
    Owner& operator=(const Owner&) = delete;
    ~Owner() { EVP_CIPHER_CTX_free(std::exchange(context, nullptr)); }
  };
  thread_local bool has_owner = false;
  if (plain_size < least_bytes_for_openssl) return nullptr;
  if (!std::exchange(has_owner, true)) thread_local const Owner owner;
  return context;
}

std::array<OSSL_PARAM, 2> tag_parameter(const std::byte* tag) {
  return {{OSSL_PARAM_octet_string(OSSL_CIPHER_PARAM_AEAD_TAG, const_cast<std::byte*>(tag), tag_size),
           OSSL_PARAM_END}};
}

/// Takes a context that has its key and nonce through one packet.
bool run_cipher(EVP_CIPHER_CTX* context, std::byte* out, ByteView in, ByteView associated) {
  int written = 0;
  return EVP_CipherUpdate(context, nullptr, &written, as_chars(associated.data()),
                          static_cast<int>(associated.size())) == 1 &&
         EVP_CipherUpdate(context, as_chars(out), &written, as_chars(in.data()),
                          static_cast<int>(in.size())) == 1 &&
         EVP_CipherFinal_ex(context, as_chars(out + in.size()), &written) == 1;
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
  if (EVP_CIPHER_CTX* const context = cipher_context_for(plain.size())) {
    if (EVP_EncryptInit_ex2(context, nullptr, as_chars(key.data()), short_nonce(sequence).data(), nullptr) !=
            1 ||
        !run_cipher(context, sealed, plain, associated) ||
        EVP_CIPHER_CTX_get_params(context, tag_parameter(sealed + plain.size()).data()) != 1)
      throw Error("OpenSSL has failed to encrypt a packet");
    return;
  }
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
  if (sealed.size() < tag_size) return false;
  const ByteView body = sealed.first(sealed.size() - tag_size);
  if (EVP_CIPHER_CTX* const context = cipher_context_for(body.size())) {
    return EVP_DecryptInit_ex2(context, nullptr, as_chars(key.data()), short_nonce(sequence).data(),
                               tag_parameter(sealed.last(tag_size).data()).data()) == 1 &&
           run_cipher(context, plain, body, associated);
  }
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
