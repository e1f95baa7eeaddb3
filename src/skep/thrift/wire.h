#pragma once

#include <cstddef>
#include <cstdint>
#include <string>
#include <string_view>

#include "skep/base/result.h"
#include "skep/thrift/value.h"

namespace apache::thrift::protocol {
class TProtocol;
}  // namespace apache::thrift::protocol

// Trees to and from Thrift's protocols.
namespace skep::thrift {

// For one tree. Memory is taken as values arrive, never for the count that a container claims.
struct Limits {
  int depth = 64;
  std::size_t fields_in_a_struct = 1024;
  std::int64_t values = 1'000'000;  // Each takes about 50 bytes.
};

// Malformed input, or input past `limits`, is kCorrupt; a failure of the transport is kUnavailable.
// The length of a string is for `protocol` to limit.
Result<Struct> Read(apache::thrift::protocol::TProtocol& protocol, const Limits& limits = {});
// Does not flush. A failure of the transport is kUnavailable.
Result<void> Write(const Struct& value, apache::thrift::protocol::TProtocol& protocol);

// Takes a struct in the compact protocol off the front of `bytes`. Every failure is kCorrupt.
Result<Struct> TakeCompact(std::string_view& bytes, const Limits& limits = {});
// The result must be under 4 GiB.
std::string ToCompact(const Struct& value);

}  // namespace skep::thrift
