#include "client/prediction/entity_states.hpp"

#include <fmt/format.h>

namespace shardless::shooter {
namespace {

std::string difference_in(const Schema::Entry& entry, std::optional<ByteView> right,
                          std::optional<ByteView> wrong) {
  if (!right || !wrong) return fmt::format("it {} {}", right ? "has" : "lacks", entry.type->name);
  const auto fields_of = [&](ByteView value) {
    ByteReader in{value};
    return read_fields(entry.shape, in, std::string{entry.type->name});
  };
  const std::vector<FieldText> fields = fields_of(*right);
  const std::vector<FieldText> others = fields_of(*wrong);
  const auto [field, instead] = std::ranges::mismatch(fields, others);
  if (field != fields.end() && instead != others.end())
    return fmt::format("{} is {}, not {}", field->path, field->text, instead->text);
  return std::ranges::equal(*right, *wrong) ? "" : fmt::format("{} differs", entry.type->name);
}

}  // namespace

std::string describe_difference(const Schema& components, const EntityState* right,
                                const EntityState* wrong) {
  if (right == nullptr || wrong == nullptr) return right == nullptr ? "it is gone" : "it is there";
  std::string difference;
  (right->values.components() | wrong->values.components()).each([&](TypeIndex component) {
    if (difference.empty())
      difference =
          difference_in(components[component], right->values.find(component), wrong->values.find(component));
  });
  return difference;
}

}  // namespace shardless::shooter
