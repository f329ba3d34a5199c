#include "ecs/column.hpp"

#include "base/scratch.hpp"

#include <absl/container/inlined_vector.h>

#include <algorithm>
#include <cstdlib>
#include <cstring>
#include <utility>

namespace shardless {
namespace {

/// What a column points at while it owns no memory. Nothing is ever written here.
std::byte* no_memory() {
  alignas(detail::max_value_alignment) static std::byte nowhere;
  return &nowhere;
}

bool may_be_overaligned(std::size_t value_size) { return value_size % (2 * alignof(std::max_align_t)) == 0; }

/// Aligning to a cache line pays in a table, but costs more than it gains in the many small message buffers.
std::byte* allocate(std::size_t count, std::size_t value_size) {
  constexpr std::size_t line = detail::max_value_alignment;
  const std::size_t bytes = count * value_size;
  if (bytes == 0) return no_memory();
  void* memory = bytes < 16384 && !may_be_overaligned(value_size)
                     ? std::malloc(bytes)
                     : std::aligned_alloc(line, (bytes + line - 1) / line * line);
  if (memory == nullptr) throw std::bad_alloc{};
  return static_cast<std::byte*>(memory);
}

void release(std::byte* memory) {
  // NOLINTNEXTLINE(clang-analyzer-unix.Malloc): it forgets that no_memory() is always the same
  if (memory != no_memory()) std::free(memory);
}

/// Calls `body(size)`, with a constant for common sizes so that its `memcpy` becomes plain moves.
void with_size(std::size_t size, const auto& body) {
  const auto is = [&]<std::size_t... Sizes>(std::index_sequence<Sizes...>) {
    return ((size == Sizes && (body(std::integral_constant<std::size_t, Sizes>{}), true)) || ...);
  };
  if (!is(std::index_sequence<8, 24, 4, 12, 16, 32, 0>{})) body(size);
}

void gather(void* to, const std::byte* from, std::size_t value_size, RowList rows) {
  with_size(value_size, [&](auto size) {
    auto* next = static_cast<std::byte*>(to);
    for (const std::uint32_t row : rows)
      std::memcpy(std::exchange(next, next + size), from + (row * size), size);
  });
}

void copy_plain(void* to, const void* from, std::size_t bytes) {
  with_size(bytes, [&](auto size) { std::memcpy(to, from, size); });
}

}  // namespace

Column::Column(const ValueType& type) : type_(&type), data_(no_memory()) {}

Column::Column(Column&& other) noexcept
    : type_(other.type_),
      data_(std::exchange(other.data_, no_memory())),
      size_(std::exchange(other.size_, 0)),
      capacity_(std::exchange(other.capacity_, 0)) {}

Column& Column::operator=(Column&& other) noexcept {
  std::swap(type_, other.type_);
  std::swap(data_, other.data_);
  std::swap(size_, other.size_);
  std::swap(capacity_, other.capacity_);
  return *this;
}

Column::~Column() {
  if (!plain()) type_->destroy(data_, size_);
  release(data_);
}

void Column::reallocate(std::size_t capacity) {
  // The C library grows a large block by remapping its pages, where a copy would touch twice as many.
  constexpr std::size_t large = std::size_t{1} << 18U;
  if (plain() && size_ * type_->size >= large && !may_be_overaligned(type_->size)) {
    void* grown = std::realloc(data_, capacity * type_->size);
    if (grown == nullptr) throw std::bad_alloc{};
    data_ = static_cast<std::byte*>(grown);
    capacity_ = capacity;
    return;
  }
  std::byte* fresh = allocate(capacity, type_->size);
  if (plain()) {
    std::memmove(fresh, data_, size_ * type_->size);
  } else {
    type_->move_construct(fresh, data_, size_);
    type_->destroy(data_, size_);
  }
  release(data_);
  data_ = fresh;
  capacity_ = capacity;
}

/// Makes room at the end. The caller constructs the values, and only then counts them.
void* Column::extend(std::size_t count) {
  if (size_ + count > capacity_) {
    // A cell's size drifts by a few rows in every tick, where doubling would waste half of the memory.
    // A column far larger than a cell is being filled, and there copying costs more than slack.
    const bool cell_sized = capacity_ >= 1024 && capacity_ < (std::size_t{1} << 15U);
    reallocate(std::max(size_ + count, capacity_ + (cell_sized ? capacity_ / 8 : capacity_)));
  }
  return at(size_);
}

void Column::trim() {
  if (capacity_ > 256 && size_ < capacity_ / 4) reallocate(size_);
}

void Column::resize(std::size_t size) {
  if (size < size_ && !plain()) type_->destroy(at(size), size_ - size);
  if (size > size_ && type_->size != 0) type_->construct(extend(size - size_), size - size_);
  size_ = size;
}

void Column::append_copies(const void* values, std::size_t count) {
  if (plain()) {
    copy_plain(extend(count), values, count * type_->size);
  } else {
    type_->copy_construct(extend(count), values, count);
  }
  size_ += count;
}

void Column::append_moved(void* values, std::size_t count) {
  if (plain()) {
    append_copies(values, count);
  } else {
    type_->move_construct(extend(count), values, count);
    size_ += count;
  }
}

void Column::append_copies(const Column& from, RowList rows) {
  void* end = extend(rows.size());
  if (plain()) {
    gather(end, from.data_, type_->size, rows);
    size_ += rows.size();
  } else {
    for (const std::uint32_t row : rows) append_copies(from.at(row), 1);
  }
}

void Column::append_moved(Column& from, RowList rows) {
  if (plain()) {
    append_copies(from, rows);
  } else {
    extend(rows.size());
    for (const std::uint32_t row : rows) append_moved(from.at(row), 1);
  }
}

void Column::assign(std::size_t row, const void* values, std::size_t count) {
  if (plain()) {
    copy_plain(at(row), values, count * type_->size);
  } else {
    type_->assign(at(row), values, count);
  }
}

void Column::distribute(RowList rows, RowList places, RowList counts, std::span<Column* const> to) {
  absl::InlinedVector<std::byte*, 16> ends;
  for (std::size_t place = 0; place < to.size(); ++place)
    ends.push_back(static_cast<std::byte*>(to[place]->extend(counts[place])));
  if (!plain()) {
    for (std::size_t next = 0; next < rows.size(); ++next) to[places[next]]->push(at(rows[next]));
    return;
  }
  with_size(type_->size, [rows, places, data = data_, end = ends.data()](auto size) {
    for (std::size_t next = 0; next < rows.size(); ++next)
      std::memcpy(std::exchange(end[places[next]], end[places[next]] + size), data + (rows[next] * size),
                  size);
  });
  for (std::size_t place = 0; place < to.size(); ++place) to[place]->size_ += counts[place];
}

void Column::absorb(Column& from) {
  if (size_ == 0) {
    std::swap(*this, from);
  } else {
    append_moved(from.data_, from.size_);
    from.resize(0);
  }
}

void Column::swap_remove(RowList rows) {
  if (plain()) {
    with_size(type_->size, [rows, data = data_, end = size_](auto size) {
      for (std::size_t done = 1; done <= rows.size(); ++done)
        std::memmove(data + (rows[rows.size() - done] * size), data + ((end - done) * size), size);
    });
    size_ -= rows.size();
    return;
  }
  for (std::size_t left = rows.size(); left > 0; --left) {
    if (const std::size_t row = rows[left - 1]; row != size_ - 1) {
      type_->destroy(at(row), 1);
      type_->move_construct(at(row), at(size_ - 1), 1);
    }
    resize(size_ - 1);
  }
}

void Column::permute(RowList order) {
  if (type_->size == 0 || size_ == 0) return;
  if (plain()) {
    thread_local Scratch<std::byte> scratch;
    const auto sorted = scratch.take(size_ * type_->size);
    gather(sorted.data(), data_, type_->size, order);
    std::memcpy(data_, sorted.data(), sorted.size());
  } else {
    Column sorted{*type_};
    sorted.append_moved(*this, order);
    *this = std::move(sorted);
  }
}

void Column::append_decoded(ByteReader& in, std::size_t count) {
  const std::size_t first = size_;
  resize(first + count);
  if (type_->size != 0) type_->decode(in, at(first), count);
}

}  // namespace shardless
