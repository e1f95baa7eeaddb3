#pragma once

#include <cstdint>
#include <string_view>
#include <vector>

namespace skep {

// A hash of a sequence that does not depend on where the sequence was cut into pieces. It guards
// against mistakes, not against an adversary.
class SequenceHash {
 public:
  void Add(std::uint64_t item);
  void Add(std::string_view item);
  void Append(const SequenceHash& later);

  bool operator==(const SequenceHash&) const = default;

 private:
  std::uint64_t hash_ = 0;
  std::uint64_t shift_ = 1;  // The base to the power of the length.
};

// Stands for all the values of a file, in order or not.
struct Digest {
  std::int64_t rows = 0;
  std::vector<SequenceHash> columns;  // Split in any way that is the same for one group of files.
  std::uint64_t unordered = 0;

  void AddUnordered(std::string_view row);
  void Append(const Digest& later);
  bool operator==(const Digest&) const = default;
};

}  // namespace skep
