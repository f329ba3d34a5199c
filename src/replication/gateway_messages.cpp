#include "replication/gateway_messages.hpp"

namespace shardless::replication {

Bytes encode_upload(const Upload& upload) {
  ByteWriter out;
  out.count(upload.batches.size());
  for (const SharedBatch& batch : upload.batches) encode(out, *batch);
  encode(out, upload.subscriptions);
  encode(out, upload.resume);
  return out.take();
}

Upload decode_upload(std::span<const std::byte> bytes) {
  ByteReader in{bytes};
  Upload upload;
  upload.batches.resize(in.length());
  for (SharedBatch& batch : upload.batches)
    batch = std::make_shared<const InputBatch>(decode<InputBatch>(in));
  upload.subscriptions = decode<SubscriptionChanges>(in);
  upload.resume = decode<std::optional<ResumeState>>(in);
  return upload;
}

}  // namespace shardless::replication
