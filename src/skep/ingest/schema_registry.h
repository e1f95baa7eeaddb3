#pragma once

#include <memory>
#include <string>

#include "skep/base/result.h"
#include "skep/base/runtime.h"
#include "skep/format/avro/messages.h"

namespace skep {

// Finds the schemas of messages in Confluent's framing, and remembers them. `url` may hold a user
// and a password, which no message shows. Contacts no server yet. Fails with kUsage.
//
// The finder fails with kUnavailable while the registry is down.
Result<avro::SchemaFinder> OpenSchemaRegistry(std::string url, std::shared_ptr<Runtime> runtime);

}  // namespace skep
