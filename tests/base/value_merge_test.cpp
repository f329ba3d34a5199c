#include "base/fields/value_merge.hpp"

#include <gmock/gmock.h>

#include <shardless/detail/base/codec.hpp>

namespace shardless {
namespace {

template <class Value>
Value merged(const Value& before, const Value& winner, const Value& other) {
  return decode<Value>(merge_values(shape_of<Value>(), encode(before), encode(winner), encode(other)));
}

TEST(MergeValues, EachSideKeepsItsOwnChangesAndTheWinnerSettlesAConflict) {
  using Row = std::array<std::string, 4>;
  EXPECT_EQ(merged<Row>({"a", "b", "c", "d"}, {"A", "b", "C", "d"}, {"a", "bb", "cc", "d"}),
            (Row{"A", "bb", "C", "d"}));
}

TEST(MergeValues, AListIsTheWinnersUnlessItsItemsKeepTheirPlaces) {
  using List = std::vector<int>;
  EXPECT_EQ(merged<List>({1, 2}, {1, 9}, {5, 2}), (List{5, 9}));
  EXPECT_EQ(merged<List>({1, 2}, {1, 9}, {1, 2, 3}), (List{1, 9, 3}));
  EXPECT_EQ(merged<List>({1, 2}, {1, 9}, {0, 1, 2}), (List{1, 9}));
  EXPECT_EQ(merged<List>({1, 2}, {1, 9}, {2}), (List{1, 9}));
  EXPECT_EQ(merged<List>({1, 2}, {}, {5, 2}), List{});
  EXPECT_EQ(merged<std::optional<int>>(1, 2, std::nullopt), 2);
  EXPECT_EQ(merged<std::optional<int>>(std::nullopt, 2, 3), 2);
}

}  // namespace
}  // namespace shardless
