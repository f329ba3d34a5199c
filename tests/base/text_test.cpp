#include "base/text/host_port.hpp"
#include "base/text/percent_decoding.hpp"
#include "support/temporary_folder.hpp"

#include <shardless/core/error.hpp>
#include <shardless/core/text_file.hpp>

#include <gmock/gmock.h>

namespace shardless {
namespace {

using namespace std::string_literals;

std::string read_file_holding(const std::string& bytes, std::size_t max_bytes = 1000) {
  const support::TemporaryFolder folder;
  return read_text_file(folder.write("in.txt", bytes), max_bytes);
}

template <class Unit>
std::string bytes_of_units(std::basic_string_view<Unit> text, bool is_big_endian) {
  std::string bytes;
  for (const std::uint32_t unit : text) {
    for (std::size_t index = 0; index < sizeof(Unit); ++index)
      bytes += static_cast<char>(unit >> (8 * (is_big_endian ? sizeof(Unit) - 1 - index : index)));
  }
  return bytes;
}

TEST(TextFile, EveryEncodingAndLineEndingReadsAlike) {
  const std::string expected = "a\u00e9\n\u0a0d\U0001F600\n";
  for (const std::string& bytes :
       {expected, "\ufeffa\u00e9\r\n\u0a0d\U0001F600\r\n"s, "a\u00e9\r\u0a0d\U0001F600\r\r\n"s})
    EXPECT_EQ(read_file_holding(bytes), expected);
  for (const bool is_big_endian : {false, true}) {
    EXPECT_EQ(
        read_file_holding(bytes_of_units<char16_t>(u"\ufeffa\u00e9\r\n\u0a0d\U0001F600\r\n", is_big_endian)),
        expected);
    EXPECT_EQ(
        read_file_holding(bytes_of_units<char32_t>(U"\ufeffa\u00e9\r\n\u0a0d\U0001F600\r\n", is_big_endian)),
        expected);
  }
  EXPECT_EQ(read_file_holding("caf\xe9"), "caf\xe9");
  EXPECT_EQ(read_file_holding("\xff\xfe"), "");
}

TEST(TextFile, ARefusalNamesTheFileAndTheCause) {
  for (const auto& mistake : {std::pair{"\xff\xfex"s, "in.txt starts as UTF-16 but is damaged"},
                              {"\xff\xfe\x00\xd8"s, "in.txt starts as UTF-16 but is damaged"},
                              {"\xff\xfe\0\0\0\0\x11\0"s, "in.txt starts as UTF-32 but is damaged"},
                              {"x\0y\0"s, "in.txt is not plain text"},
                              {"\x1f\x8b\x08\0"s, "unpack it"},
                              {std::string(11, 'x'), "in.txt is larger than the limit of 10 bytes"}}) {
    EXPECT_THAT([&] { read_file_holding(mistake.first, 10); },
                testing::ThrowsMessage<InputError>(testing::HasSubstr(mistake.second)));
  }
}

TEST(PercentDecoding, EachEscapeIsDecodedOnceAndAMalformedOneIsRefused) {
  EXPECT_EQ(percent_decode("a+%2b%2525%0D%0a%00|\u00e9"), "a++%25\r\n\0|\u00e9"s);
  EXPECT_EQ(percent_decode("a+%2B", Plus::space), "a +");
  for (const std::string& text : {"%"s, "%4"s, "%4g"s, "%%41"s, "%41%"s, "%\0x"s})
    EXPECT_EQ(percent_decode(text), std::nullopt) << text;
}

TEST(HostPort, AMissingPortIsToldFromABadOne) {
  using testing::FieldsAre;
  EXPECT_THAT(split_host_port("a.b"), FieldsAre("a.b", false, false, std::nullopt));
  EXPECT_THAT(split_host_port("a.b:0"), FieldsAre("a.b", false, true, testing::Optional(0)));
  EXPECT_THAT(split_host_port("[fe80::1%eth0]"), FieldsAre("fe80::1%eth0", true, false, std::nullopt));
  EXPECT_THAT(split_host_port("[::1]:65535"), FieldsAre("::1", true, true, testing::Optional(65535)));
  for (const char* const text : {"a:", "a:*", "a:http", "a:-1", "a:65536"})
    EXPECT_THAT(split_host_port(text), FieldsAre("a", false, true, std::nullopt)) << text;
  for (const std::string& text : {""s, ":80"s, "::1"s, "[::1"s, "[::1]80"s, "a\0b"s})
    EXPECT_EQ(split_host_port(text).host, "") << text;
}

}  // namespace
}  // namespace shardless
