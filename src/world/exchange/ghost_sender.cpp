#include "world/exchange/ghost_sender.hpp"

namespace shardless {
namespace {

/// A cell's territory, which in a wrapping world ends where the world does.
Box territory_within_world(const Layout& layout, const Domain& domain, const CellKey& key) {
  Box box = layout.partition().territory(key);
  for (int axis = 0; axis < 3; ++axis) {
    if (!domain.wraps(axis)) continue;
    box.min[axis] = std::max(box.min[axis], domain.bounds().min[axis]);
    box.max[axis] = std::min(box.max[axis], domain.bounds().max[axis]);
  }
  return box;
}

/// Appends the first of `test(index)` wherever its second is true. The results are gathered as bits, so
/// that neither a branch nor a store's address waits for one.
void keep_where(std::size_t count, std::vector<std::uint32_t>& kept, const auto& test) {
  constexpr std::size_t together = 64;
  for (std::size_t first = 0; first < count; first += together) {
    std::uint64_t bits = 0;
    for (std::size_t at = std::min(first + together, count); at-- > first;)
      bits = (bits << 1U) | (test(at).second ? 1U : 0U);
    std::array<std::uint32_t, together> values;  // NOLINT(*-member-init): only what is written is read
    std::uint32_t* end = values.data();
    for (; bits != 0; bits &= bits - 1)
      *end++ = static_cast<std::uint32_t>(test(first + std::countr_zero(bits)).first);
    kept.insert(kept.end(), values.data(), end);
  }
}

/// One bit for each face of `outer` that the box sticks out of.
std::uint8_t faces_reached(const Box& box, const Box& outer) {
  unsigned faces = 0;
  for (int axis = 0; axis < 3; ++axis)
    faces = (faces << 2U) | (box.min[axis] < outer.min[axis] ? 1U : 0U) |
            (box.max[axis] > outer.max[axis] ? 2U : 0U);
  return static_cast<std::uint8_t>(faces);
}

/// The boxes of a table's entities, a little too large, so that no rounding in the index can make an
/// entity visible in a cell that was sent no ghost of it.
class Boxes {
 public:
  Boxes(const CellData& cell, const Table& table)
      : positions_(positions_of(table.rows()).data()),
        dimensions_(cell.plan().world.dimensions),
        widest_view_(cell.plan().space.widest_view),
        leeway_(cell.plan().world.attachment_reach +
                (cell.plan().prediction.roundings.empty() ? 0 : cell.plan().prediction.position_step)),
        usual_(padded(Reach::of(cell.tables[table.index()].role.reach))) {
    if (const Column* own = table.rows().find(reach_component)) own_ = own->as<Reach>().data();
  }

  Box operator[](std::uint32_t row) const {
    return shifted(own_ == nullptr ? usual_ : padded(own_[row]), positions_[row].xyz());
  }

 private:
  Box padded(const Reach& reach) const {
    const DVec3 margin{((extent_of(reach, dimensions_) + widest_view_) / 1024) + leeway_};
    return {Position::at(DVec3{reach.min} - margin), Position::at(DVec3{reach.max} + margin)};
  }

  const Position* positions_;
  const Reach* own_ = nullptr;
  int dimensions_;
  double widest_view_;
  /// Whoever sees the entity can be outside its cell, and a shared system sees it at a rounded position.
  double leeway_;
  Box usual_;
};

}  // namespace

/// Sorts one table's border rows into batches, by sending them down the cell tree.
class GhostSender::Distribution {
 public:
  struct Item {
    Box box;
    std::uint32_t row;
  };
  struct Outgoing {
    Recipient to;
    /// None if the recipient has these ghosts already.
    std::optional<Rows> rows;
  };

  Distribution(const GhostSender& sender, const Table& table, std::span<const Recipient> up_to_date)
      : sender_(&sender), table_(&table), up_to_date_(up_to_date) {}

  void run(std::span<const std::vector<std::uint32_t>> chunks) {
    const Domain& domain = sender_->cell_->plan().domain;
    const Boxes boxes{*sender_->cell_, *table_};
    thread_local std::vector<Item> items;
    thread_local std::vector<std::uint8_t> edges;
    items.clear();
    edges.clear();
    const Box world = territory_within_world(*sender_->layout_, domain, {});
    Box all = empty_box;
    for (const auto& chunk : chunks) {
      for (const std::uint32_t row : chunk) {
        const Box box = boxes[row];
        items.push_back({box, row});
        edges.push_back(faces_reached(box, world));
        include(all, box);
      }
    }
    for (const DVec3& image : domain.images()) {
      if (!overlap(shifted(all, image), world, domain.dimensions())) continue;
      // What reaches out through a lower face is seen again above the upper one.
      const std::uint8_t needed = faces_reached({Position::at(-image), Position::at(-image)}, {});
      thread_local std::vector<std::uint32_t> chosen;
      chosen.clear();
      keep_where(items.size(), chosen, [needed, reached = edges.data()](std::size_t item) {
        return std::pair{item, (reached[item] & needed) == needed};
      });
      all_ = all;
      image_ = image;
      items_ = items;
      stack_ = &chosen;
      descend(sender_->layout_->tree().root(), 0, 0, 0);
    }
  }

  std::vector<Outgoing> batches;

 private:
  /// The items from `first` to the top of the stack reach into the children of `node` whose index starts
  /// with the `axis` bits of `branch`.
  void descend(const CellTree::Node& node, int axis, unsigned branch, std::size_t first) {
    std::vector<std::uint32_t>& stack = *stack_;
    const std::size_t last = stack.size();
    if (first == last) return;
    if (node.is_cell()) {
      deliver(node, first);
    } else if (axis == sender_->layout_->partition().axes()) {
      if (node.children[branch]) descend(*node.children[branch], 0, 0, first);
    } else {
      const double middle = node.middle[axis] - image_[axis];
      // High in the tree, all of them are mostly on one side.
      if (all_.max[axis] < middle || all_.min[axis] >= middle) {
        const unsigned upper = all_.min[axis] >= middle ? 1U : 0U;
        return descend(node, axis + 1, branch | (upper << static_cast<unsigned>(axis)), first);
      }
      for (const unsigned upper : {0U, 1U}) {
        keep_where(last - first, stack, [&](std::size_t at) {
          const std::uint32_t item = stack[first + at];
          const Box& box = items_[item].box;
          return std::pair{item, upper != 0 ? box.max[axis] >= middle : box.min[axis] < middle};
        });
        descend(node, axis + 1, branch | (upper << static_cast<unsigned>(axis)), last);
        stack.resize(last);
      }
    }
  }

  void deliver(const CellTree::Node& cell, std::size_t first) {
    const bool displaced = image_ != DVec3{0};
    if (!displaced && cell.key == sender_->key_) return;
    auto batch =
        std::ranges::find(batches, cell.serial, [](const Outgoing& other) { return other.to.serial; });
    if (batch == batches.end()) {
      batch = batches.insert(batch, {{cell.key, cell.serial}, std::nullopt});
      if (std::ranges::find(up_to_date_, cell.serial, &Recipient::serial) == up_to_date_.end()) {
        batch->rows.emplace(sender_->cell_->plan().components,
                            sender_->cell_->tables[table_->index()].role.ghosted);
      }
    }
    if (!batch->rows) return;
    rows_.clear();
    for (const std::uint32_t item : std::span{*stack_}.subspan(first)) rows_.push_back(items_[item].row);
    batch->rows->append_copies(table_->rows(), rows_);
    if (!displaced) return;
    for (Position& position : batch->rows->column(position_component).as<Position>().last(rows_.size())) {
      position += image_;
    }
  }

  const GhostSender* sender_;
  const Table* table_;
  std::span<const Recipient> up_to_date_;
  Box all_;
  DVec3 image_{0};
  std::span<const Item> items_;
  std::vector<std::uint32_t>* stack_ = nullptr;
  std::vector<std::uint32_t> rows_;
};

GhostSender::GhostSender(CellData& cell, const Layout& layout, const CellKey& key)
    : cell_(&cell),
      layout_(&layout),
      key_(key),
      interior_(territory_within_world(layout, cell.plan().domain, key)) {}

/// Returns whether any border row may have changed.
bool GhostSender::find_border_rows(const Table& table, Stamp since) {
  const ComponentSet& ghosted = cell_->tables[table.index()].role.ghosted;
  if (!table.changed(ghosted, since)) return false;
  auto& chunks = tables_[table.index()].chunks;
  bool changed = false;
  for (std::size_t gone = table.chunk_count(); gone < chunks.size(); ++gone)
    changed = changed || !chunks[gone].empty();
  chunks.resize(table.chunk_count());

  const Boxes boxes{*cell_, table};
  const Box interior = interior_;
  const int axes = cell_->plan().world.dimensions;
  table.each_changed_chunk(ghosted, since, [&](Chunk chunk) {
    std::vector<std::uint32_t>& rows = chunks[chunk.index];
    changed = changed || !rows.empty();
    rows.clear();
    keep_where(chunk.last - chunk.first, rows, [&](std::size_t at) {
      const auto row = static_cast<std::uint32_t>(chunk.first + at);
      return std::pair{row, !contains(interior, boxes[row], axes)};
    });
    changed = changed || !rows.empty();
  });
  return changed;
}

void GhostSender::distribute(const Table& table, bool rows_changed, std::vector<OutgoingGhosts>& out) {
  TableBorder& border = tables_[table.index()];
  Distribution distribution{*this, table, rows_changed ? std::span<const Recipient>{} : border.recipients};
  distribution.run(border.chunks);

  std::vector<Recipient> recipients;
  for (auto& [to, rows] : distribution.batches) {
    recipients.push_back(to);
    if (rows) out.push_back({to.key, table.index(), {table.components(), std::move(*rows)}});
  }
  for (const Recipient& former : border.recipients) {
    const bool still_holds =
        std::ranges::find(recipients, former.serial, &Recipient::serial) != recipients.end();
    if (still_holds || !layout_->has(former.key, former.serial)) continue;
    out.push_back({former.key, table.index(), {{}, Rows{cell_->plan().components, {}}}});
  }
  border.recipients = std::move(recipients);
}

void GhostSender::update(std::vector<OutgoingGhosts>& out) {
  const Stamp since = std::exchange(updated_, cell_->store.checkpoint());
  const bool layout_changed = std::exchange(layout_version_, layout_->version()) != layout_->version();
  tables_.resize(cell_->tables.size());
  for (const auto& table : cell_->store.tables()) {
    if (cell_->tables[table->index()].role.ghosted.empty()) continue;
    const bool rows_changed = find_border_rows(*table, since);
    if (rows_changed || layout_changed) distribute(*table, rows_changed, out);
  }
}

}  // namespace shardless
