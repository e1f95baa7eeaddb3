#pragma once

#include <cstddef>
#include <map>
#include <set>
#include <string>
#include <string_view>

#include "skep/base/result.h"

namespace skep {

// The length of the ${name} that starts `text`, which may have others within its name; or 0.
std::size_t ReferenceLength(std::string_view text);
// The first of those in `text`. Empty if there is none.
std::string_view FindReference(std::string_view text);

// Hive's variables. A key is "hivevar:x", "system:x", or else a setting's, with or without
// "hiveconf:". Failures have no place.
class Variables {
 public:
  Result<void> Set(std::string_view key, std::string value);
  // Gives a setting, or all if `key` is empty, the value that it has in `first`.
  void Reset(std::string_view key, const Variables& first);

  // `text` with each reference replaced by its value, in which the same is done.
  Result<std::string> Expand(std::string_view text) { return Expand(text, 0); }

  bool WasRead(std::string_view key) const;
  // Each value that was put into a text, with the reference that stood for it.
  const std::map<std::string, std::string>& given_out() const { return given_out_; }

 private:
  Result<std::string> Expand(std::string_view text, int depth);
  Result<std::string> ValueOf(const std::string& name);
  bool IsSwitchedOff() const;

  std::map<std::string, std::string> values_;  // By the key with its scope.
  std::set<std::string> read_;                 // Likewise.
  std::map<std::string, std::string> given_out_;
  std::size_t bytes_given_out_ = 0;
};

}  // namespace skep
