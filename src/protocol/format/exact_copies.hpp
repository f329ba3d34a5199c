#pragma once

#include "protocol/format/wire_schema.hpp"

#include <shardless/detail/base/function_ref.hpp>

/// A client must go on from the very state that the server had. So each packed component that is predicted
/// has an exact copy in the schema, which only a `Predicted` entity has, and only its owner is sent.
namespace shardless::protocol {

/// Adds one for `Position`, and for each packed component whose name `is_predicted`. A schema without
/// `Predicted` gets none.
WireSchema with_exact_copies(WireSchema schema, detail::FunctionRef<bool(std::string_view)> is_predicted);

std::string exact_copy_name(std::string_view component);

/// What a predictor may round positions to, and still agree with the server.
double predicted_position_step(const WireSchema& schema);

}  // namespace shardless::protocol
