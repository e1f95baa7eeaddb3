#pragma once

#include "skep/base/result.h"
#include "skep/commit/entry.h"

// Makes each numbered batch of a stream land once. Every entry carries each query's last number.
namespace skep {

// Fails with kRefused for a batch that comes before its query's last.
Result<bool> HasLanded(const TableState& state, const StreamBatch& batch);

// For a plan: `next` holds the rows of `batch`.
void TakeBatch(const StreamBatch& batch, Entry& next);

}  // namespace skep
