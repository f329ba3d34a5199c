#include "world/exchange/round.hpp"

#include <algorithm>

namespace shardless {
namespace {

Bytes join(const std::map<RecordKind, ByteWriter>& sections) {
  ByteWriter out;
  for (const auto& [section, records] : sections) {
    if (records.size() == 0) continue;
    encode(out, section);
    out.count(records.size());
    out.raw(records.bytes().data(), records.size());
  }
  return out.take();
}

void read_section(const Bytes& bytes, WorkerIndex from, RecordKind wanted, Round::Read read) {
  for (ByteReader sections{bytes}; sections.remaining() != 0;) {
    const auto section = decode<RecordKind>(sections);
    ByteReader records{sections.raw(sections.length())};
    while (section == wanted && records.remaining() != 0) read(records, from);
  }
}

}  // namespace

void Round::send(TickStatistics& statistics) {
  for (const auto& [worker, sections] : outgoing_) {
    Bytes batch = join(sections);
    if (worker == interconnect_->self()) {
      incoming_.push_back({worker, std::move(batch)});
      continue;
    }
    ++statistics.batches;
    statistics.batch_bytes += batch.size();
    interconnect_->send(number_, worker, std::move(batch));
  }
  outgoing_.clear();
  Bytes note = join(note_);
  statistics.note_bytes += note.size();
  interconnect_->reduce(number_, std::move(note));
}

bool Round::poll() {
  if (!reduced_) {
    auto reduction = interconnect_->poll_reduction(number_);
    if (!reduction) return false;
    reduction_ = std::move(*reduction);
    reduced_ = true;
  }
  for (; received_ < reduction_.batches; ++received_) {
    auto batch = interconnect_->poll_batch(number_);
    if (!batch) return false;
    incoming_.push_back(std::move(*batch));
  }
  std::ranges::sort(incoming_, {}, &Interconnect::Batch::from);
  return true;
}

void Round::each_record(RecordKind section, Read read) const {
  for (const Interconnect::Batch& batch : incoming_) read_section(batch.bytes, batch.from, section, read);
  for (WorkerIndex from = 0; from < reduction_.notes.size(); ++from)
    read_section(reduction_.notes[from], from, section, read);
}

}  // namespace shardless
