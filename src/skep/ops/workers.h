#pragma once

#include <functional>
#include <string>
#include <vector>

#include "skep/base/result.h"
#include "skep/input/options.h"
#include "skep/table/context.h"

// One write whose files other processes stage, on any hosts that reach the table's storage and its
// metastore. Tickets, orders and receipts are opaque UTF-8, for the same version of skep.
//
// Only the files on the receipts that come back are committed. So a worker may fail, be repeated
// or run twice at once, as long as each part of the work comes back on exactly one receipt.
namespace skep {

struct Workers {
  // Has each part of the rows given to StageRows. `keys` are those whose values come from the rows'
  // columns; the fewer workers meet each value, the less there is to merge.
  std::function<Result<std::vector<std::string>>(const std::string& ticket,
                                                 const std::vector<std::string>& keys)>
      stage;
  // Has each order given to MergeStaged.
  std::function<Result<std::vector<std::string>>(const std::vector<std::string>& orders)> merge;
};

// These two return a receipt. `input` must have its `rows` set.
Result<std::string> StageRows(const Context& context, const std::string& ticket,
                              const InputOptions& input);
Result<std::string> MergeStaged(const Context& context, const std::string& order);

}  // namespace skep
