#include "skep/commit/batches.h"

#include <algorithm>

#include <fmt/format.h>

#include "skep/base/text.h"

namespace skep {

Result<bool> HasLanded(const TableState& state, const StreamBatch& batch) {
  const auto last = std::ranges::find(state.batches, batch.query, &StreamBatch::query);
  if (last == state.batches.end() || last->number < batch.number) return false;
  if (last->number == batch.number) return true;
  return Fail(ErrorCode::kRefused,
              fmt::format("the query {} has sent batch {}, but the table has its batch {}",
                          Quote(batch.query), batch.number, last->number),
              "its checkpoint has gone back: restore the newest one, or start with a new "
              "checkpoint from the first record that the table lacks");
}

void TakeBatch(const StreamBatch& batch, Entry& next) {
  // Each new checkpoint is a new query, and entries must not grow for ever.
  constexpr std::size_t kMostQueries = 100;
  std::vector<StreamBatch>& batches = next.table.batches;
  std::erase_if(batches, [&](const StreamBatch& last) { return last.query == batch.query; });
  if (batches.size() >= kMostQueries) batches.erase(batches.begin());
  batches.push_back(batch);
  next.batch = batch;
}

}  // namespace skep
