#pragma once

namespace shardless {

/// Makes the calling thread give way to the others when cores are short, for good. An `Executor` that it
/// makes afterwards has threads of its own, which give way too.
void lower_thread_priority();
/// Of the calling thread.
bool has_lowered_priority();

}  // namespace shardless
