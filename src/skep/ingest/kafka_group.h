#pragma once

#include <memory>
#include <string>

#include "skep/base/result.h"
#include "skep/ingest/group.h"
#include "skep/ingest/kafka_options.h"
#include "skep/table/context.h"

namespace skep {

struct MemberOptions {
  std::string table_id;
  std::string table_location;
  bool takes_over = false;  // Offsets that another tool has stored in the group may be replaced.
  Duration join_after{};    // For a worker that finds no other, and may be done by then.
};

// Contacts no broker yet. `context` must outlive the result.
Result<std::unique_ptr<Group>> OpenKafkaGroup(const Context& context, KafkaOptions options,
                                              MemberOptions member);

}  // namespace skep
