#include "persistence/file_hash.hpp"

#include "support/temporary_folder.hpp"

#include <dlfcn.h>
#include <gtest/gtest.h>
#include <link.h>

namespace shardless::test {
namespace {

TEST(FileHash, ABuildCoversTheContentOfALibraryUnlessItIsTheSystems) {
  const support::TemporaryFolder folder;
  const std::uint64_t without = persistence::own_libraries_hash();
  // The C library's package has this one, and it holds next to nothing.
  void* const usual = dlopen("libutil.so.1", RTLD_NOW);
  ASSERT_NE(usual, nullptr);
  EXPECT_EQ(persistence::own_libraries_hash(), without);
  link_map* loaded = nullptr;
  ASSERT_EQ(dlinfo(usual, RTLD_DI_LINKMAP, static_cast<void*>(&loaded)), 0);
  std::filesystem::copy_file(loaded->l_name, folder.path("copy.so"));
  dlclose(usual);

  const auto hash_with = [&](const std::string& ending) {
    void* const own = dlopen(folder.write("rules.so", folder.read("copy.so") + ending).c_str(), RTLD_NOW);
    const std::uint64_t hash = persistence::own_libraries_hash();
    dlclose(own);
    return hash;
  };
  EXPECT_NE(hash_with(""), without);
  EXPECT_EQ(hash_with(""), hash_with(""));
  EXPECT_NE(hash_with(""), hash_with("patched"));
}

}  // namespace
}  // namespace shardless::test
