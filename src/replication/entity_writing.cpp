#include "replication/entity_writing.hpp"

#include "base/system/prefetch.hpp"
#include "cell/spaces.hpp"
#include "replication/integer_columns.hpp"

namespace shardless::replication {
namespace {

/// For the few words of most components, a call would cost more than the hashing.
std::uint64_t digest_of(const std::byte* value, std::size_t size) {
  if (size > 32 || size % sizeof(std::uint32_t) != 0) return content_hash({value, size});
  std::uint64_t digest = 0;
  std::size_t at = 0;
  for (std::uint64_t word = 0; at + sizeof word <= size; at += sizeof word) {
    std::memcpy(&word, value + at, sizeof word);
    digest = combine(digest, word);
  }
  if (at == size) return digest;
  std::uint32_t rest = 0;
  std::memcpy(&rest, value + at, sizeof rest);
  return combine(digest, rest);
}

/// A system that may write a component marks whole chunks, though it mostly changes few of their rows.
bool note_change(const Column& column, std::uint32_t row, std::uint64_t& digest) {
  if (!column.type().trivial) return true;
  const std::uint64_t now = digest_of(static_cast<const std::byte*>(column.at(row)), column.type().size);
  return std::exchange(digest, now) != now;
}

/// Writes the columns of one batch after another.
class BatchWriter {
 public:
  BatchWriter(const ReplicationSchema& schema, const Rows& rows, ByteWriter& out)
      : schema_(&schema), rows_(&rows), out_(&out) {}

  void write_ids(std::span<const PublishedRow> batch) {
    batch_ = batch;
    out_->number(static_cast<std::uint8_t>(batch.size()));
    for (std::size_t place = 0; place < batch.size(); ++place)
      words_[place] = rows_->ids()[batch[place].row].value;
    out_->raw(words_.data(), batch.size() * sizeof(std::uint64_t));
  }

  void write_owners() {
    const Column* avatars = rows_->find(avatar_component);
    const Column* owners = rows_->find(schema_->owner_component);
    if (avatars != nullptr) write_users(avatars->as<Avatar>());
    if (owners != nullptr) write_users(owners->as<Owner>());
    // A column of zeros takes one byte, however long it is.
    if (avatars == nullptr && owners == nullptr) write_integers({}, 64, *out_);
  }

  void write_spaces() const {
    for (EntityId last; const PublishedRow& published : batch_) {
      const EntityId space = space_of(*rows_, published.row);
      encode(*out_, space != last);
      if (std::exchange(last, space) != space) encode(*out_, space);
    }
  }

  void write_teleports() const {
    const Column* teleports = rows_->find(schema_->teleports_component);
    if (teleports == nullptr) return;
    for (const PublishedRow& published : batch_)
      out_->number(teleports->as<Teleports>()[published.row].count);
  }

  /// `digests` starts at the component's own.
  void write_component(std::size_t wire, bool are_new, std::span<std::uint64_t> digests) {
    const Column& column = rows_->column(schema_->components[wire]);
    std::array<std::uint8_t, batch_rows> places;
    std::size_t count = 0;
    for (std::size_t place = 0; place < batch_.size(); ++place) {
      places[count] = static_cast<std::uint8_t>(place);
      count += note_change(column, batch_[place].row, digests[batch_[place].digests]) || are_new ? 1 : 0;
    }
    out_->number(static_cast<std::uint8_t>(count));
    if (count == 0) return;
    if (count != batch_.size()) out_->raw(places.data(), count);
    encode_values(column, std::span{places}.first(count));
    for (const protocol::Leaf& leaf : published_leaves(*schema_, wire)) write_leaf(leaf);
  }

  void write_personal(TypeIndex component) {
    const Column& column = rows_->column(component);
    for (const PublishedRow& published : batch_) {
      encoded_.clear();
      column.type().encode(encoded_, column.at(published.row), 1);
      out_->count(encoded_.size());
      out_->raw(encoded_.bytes().data(), encoded_.size());
    }
  }

  void write_chains(AttachmentChains& chains) const {
    const Column* anchors = rows_->find(anchor_component);
    if (anchors == nullptr) return;
    for (const PublishedRow& published : batch_)
      encode(*out_, chains.of(anchors->as<Anchor>()[published.row]));
  }

 private:
  template <class Component>
  void write_users(std::span<const Component> column) {
    for (std::size_t place = 0; place < batch_.size(); ++place)
      words_[place] = column[batch_[place].row].user.value;
    write_integers(std::span{words_}.first(batch_.size()), 64, *out_);
  }

  /// Only a type's own code knows where its fields lie, so the leaves are read from its encoding.
  void encode_values(const Column& column, std::span<const std::uint8_t> places) {
    std::array<std::size_t, batch_rows> starts;
    encoded_.clear();
    for (std::size_t index = 0; index < places.size(); ++index) {
      starts[index] = encoded_.size();
      column.type().encode(encoded_, column.at(batch_[places[index]].row), 1);
    }
    values_.clear();
    values_.reserve(places.size());
    for (const std::size_t start : std::span{starts}.first(places.size()))
      values_.emplace_back(encoded_.bytes().subspan(start));
  }

  void write_leaf(const protocol::Leaf& leaf) {
    if (const protocol::Quantiser* quantiser = leaf.quantiser()) {
      quantiser->pack_each(values_, words_);
      return write_integers(std::span{words_}.first(values_.size()), quantiser->bits(), *out_);
    }
    for (ByteReader& value : values_) {
      blob_.clear();
      leaf.packer.pack(value, blob_);
      out_->count(blob_.size());
      out_->raw(blob_.bytes().data(), blob_.bytes().size());
    }
  }

  const ReplicationSchema* schema_;
  const Rows* rows_;
  ByteWriter* out_;
  std::span<const PublishedRow> batch_;
  ByteWriter encoded_{ByteWriter::Nans::unify};
  /// Each is at the next leaf of one value in `encoded_`.
  std::vector<ByteReader> values_;
  std::array<std::uint64_t, batch_rows> words_{};
  protocol::BitWriter blob_;
};

}  // namespace

EntityId space_of(const Rows& rows, std::uint32_t row) {
  return stands_for_space(rows.components()) ? rows.ids()[row] : space_at(spaces_of(rows), row);
}

ComponentSet personal_components(const ReplicationSchema& schema, const ComponentSet& components) {
  if (!components.has(avatar_component)) return {};
  return components & ComponentSet{schema.interest_component, subscriptions_component, orientation_component};
}

Owners owners_of(const ReplicationSchema& schema, const Rows& rows, std::uint32_t row) {
  const Column* owners = rows.find(schema.owner_component);
  const UserId owner = owners != nullptr ? owners->as<Owner>()[row].user : UserId{};
  const Column* avatars = rows.find(avatar_component);
  return avatars != nullptr ? Owners{avatars->as<Avatar>()[row].user, owner} : Owners{owner, {}};
}

void write_entities(const ReplicationSchema& schema, const Rows& rows, std::span<const PublishedRow> which,
                    ComponentSet included, bool are_new, std::span<std::uint64_t> digests,
                    AttachmentChains& chains, ByteWriter& out) {
  if (which.empty()) return;
  included = included & rows.components();
  const ComponentSet personal = personal_components(schema, rows.components()) & included;
  BatchWriter writer{schema, rows, out};
  for (std::size_t first = 0; first < which.size(); first += batch_rows) {
    const std::span batch = which.subspan(first, std::min(batch_rows, which.size() - first));
    for (const PublishedRow& published : batch) prefetch_memory(&digests[published.digests]);
    encode_components(out, rows.components());
    encode_components(out, included);
    writer.write_ids(batch);
    writer.write_owners();
    if (included.has(in_space_component)) writer.write_spaces();
    writer.write_teleports();
    for (std::size_t wire = 0, rank = 0; wire < schema.components.size(); ++wire) {
      if (!schema.has_wire_component(rows.components(), wire)) continue;
      if (included.has(schema.components[wire])) writer.write_component(wire, are_new, digests.subspan(rank));
      ++rank;
    }
    personal.each([&](TypeIndex component) { writer.write_personal(component); });
    writer.write_chains(chains);
  }
}

}  // namespace shardless::replication
