#include "protocol/netcode/cipher.hpp"

#include <gtest/gtest.h>
#include <openssl/err.h>
#include <sodium.h>

namespace shardless::protocol {
namespace {

unsigned char* chars_of(std::span<std::byte> bytes) { return reinterpret_cast<unsigned char*>(bytes.data()); }

/// A packet that libsodium alone has sealed. The engine picks its library by the size.
struct CipherSample {
  explicit CipherSample(std::size_t size) : sequence(size << 40U | 1U), plain(size), sealed(size + tag_size) {
    fill_randomly(plain);
    fill_randomly(associated);
    std::array<std::byte, 12> nonce{};
    std::memcpy(&nonce[4], &sequence, sizeof sequence);
    crypto_aead_chacha20poly1305_ietf_encrypt(chars_of(sealed), nullptr, chars_of(plain), size,
                                              chars_of(associated), associated.size(), nullptr,
                                              chars_of(nonce), chars_of(key));
  }

  bool opens() const {
    Bytes opened(plain.size());
    const bool is_authentic = decrypt(opened.data(), sealed, associated, sequence, key);
    EXPECT_TRUE(!is_authentic || opened == plain);
    return is_authentic;
  }

  Key key = random_key();
  std::uint64_t sequence;
  std::array<std::byte, 22> associated{};
  Bytes plain;
  Bytes sealed;
};

TEST(Cipher, PacketsOfEverySizeAreThoseOfLibsodium) {
  for (std::size_t size = 1; size <= max_payload; ++size) {
    const CipherSample sample{size};
    Bytes sealed(size + tag_size);
    encrypt(sealed.data(), sample.plain, sample.associated, sample.sequence, sample.key);
    ASSERT_EQ(sealed, sample.sealed) << size;
    ASSERT_TRUE(sample.opens()) << size;
  }
}

TEST(Cipher, AnyChangedByteIsRefusedAndLeavesNoTrace) {
  for (const std::size_t size : {24, 330, 1200}) {
    CipherSample sample{size};
    for (const auto part :
         std::initializer_list<std::span<std::byte>>{sample.sealed, sample.associated, sample.key}) {
      for (std::byte& byte : part) {
        byte ^= std::byte{1};
        ASSERT_FALSE(sample.opens()) << size;
        byte ^= std::byte{1};
        ASSERT_TRUE(sample.opens()) << size;
      }
    }
  }
  EXPECT_EQ(ERR_peek_error(), 0);
}

}  // namespace
}  // namespace shardless::protocol
