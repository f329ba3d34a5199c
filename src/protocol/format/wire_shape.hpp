#pragma once

#include <shardless/core/shape.hpp>

#include <optional>

namespace shardless::protocol {

void write_shape(const Shape& shape, ByteWriter& out);
/// Throws `InputError`.
Shape read_shape(ByteReader& in);
/// Whether any number in it is sent other than exactly.
bool has_packing(const Shape& shape);
/// Packings may differ, since the client goes by the server's.
std::optional<std::string> difference(const Shape& client, const Shape& server, const std::string& path);

}  // namespace shardless::protocol
