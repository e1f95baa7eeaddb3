#pragma once

#include "skep/query/query.h"
#include "skep/sql/execute/session.h"

namespace skep {

// The view that `body`, bound as `query`, makes under the session's settings. As in Spark, it keeps
// the columns that the query has now.
Result<query::View> DefineView(const Session& session, const ViewBody& body,
                               const query::Query& query);

}  // namespace skep
