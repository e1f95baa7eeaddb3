#pragma once

#include <cstdint>
#include <string>
#include <vector>

namespace skep {

// Kafka records of one topic, copied side by side. Tombstones are not among them.
struct MessageBlock {
  struct Message {
    std::int64_t offset = 0;
    std::int64_t time_ms = -1;
    std::int32_t partition = 0;
    std::uint32_t end = 0;  // In `bytes`. A value begins where the one before it ends.
  };

  // Whoever fills `bytes` leaves this much capacity spare, so that parsers can read ahead.
  static constexpr std::size_t kSpareBytes = 64;

  std::string topic;
  std::string bytes;
  std::vector<Message> messages;
};

}  // namespace skep
