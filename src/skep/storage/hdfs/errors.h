#pragma once

#include "skep/base/result.h"
#include "skep/storage/remote/http.h"

namespace skep::hdfs {

// Why a request failed, in words that hold no token. The code is kUnavailable if the server has
// done nothing but may serve the request later, and kOutcomeUnknown if it may have done it.
Error Explain(const HttpReply& reply, bool from_data_node);

}  // namespace skep::hdfs
