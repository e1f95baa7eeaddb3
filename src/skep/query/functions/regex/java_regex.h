#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <functional>
#include <map>
#include <memory>
#include <string>
#include <string_view>

#include "skep/base/result.h"
#include "skep/query/engine/kernel.h"
#include "skep/query/functions/regex/rewriter.h"

struct pcre2_real_code_8;

namespace skep::query {

// A regular expression that matches what Java 17's would. Threads may share it.
class JavaRegex {
 public:
  // Refuses what Java rejects, and what cannot be given Java's meaning.
  static Result<JavaRegex> Compile(std::string_view pattern);

  const std::string& pattern() const { return pattern_; }
  std::size_t groups() const { return rewritten_.groups.size() - 1; }
  // Zero if there is none.
  std::size_t GroupNamed(std::string_view name) const { return rewritten_.GroupNamed(name); }

 private:
  friend class RegexMatcher;

  std::string pattern_;
  RewrittenRegex rewritten_;
  std::shared_ptr<pcre2_real_code_8> code_;
};

// The patterns that a kernel has met lately.
class RegexCache {
 public:
  // It lasts until the next call. Null, having failed `out`, if it does not compile.
  const JavaRegex* Find(std::string_view pattern, Slot out);
  Result<const JavaRegex*> Find(std::string_view pattern);

 private:
  std::map<std::string, JavaRegex, std::less<>> known_;
};

// Finds the matches in a text one after another, as Java does. What keeps it from doing so fails
// `out`, and ends the matches. A match lasts until any matcher of the thread looks for another.
class RegexMatcher {
 public:
  RegexMatcher(const JavaRegex& regex, std::string_view text, Slot out)
      : regex_(regex), text_(text), out_(out) {}

  // For a caller to whom an empty match means nothing, so that it may as well lie within a
  // character that Java holds as a pair.
  void IgnoreEmptyMatches() { ignores_empty_ = true; }

  bool Next();

  std::size_t begin() const { return offsets_[0]; }
  std::size_t end() const { return offsets_[1]; }
  // Fails unless the pattern has that group, and it holds what Java's would.
  bool CheckGroup(std::int64_t number);
  bool has_group(std::size_t number) const { return offsets_[2 * number] != SIZE_MAX; }
  // Empty if it took no part in the match.
  std::string_view group(std::size_t number) const;
  // Fills in $1, ${name} and \$. False if it has failed.
  bool AppendReplacement(std::string_view replacement, std::string& to);

 private:
  bool Search(std::string_view text, std::size_t from, std::uint32_t options);
  bool SearchOn();
  bool CheckPairs(std::size_t from, std::size_t to);
  std::int64_t TakeGroupNumber(std::string_view& replacement) const;
  bool Stop(std::string_view why);

  const JavaRegex& regex_;
  std::string_view text_;
  Slot out_;
  std::size_t next_ = 0;
  bool was_empty_ = false;
  bool has_stopped_ = false;
  bool ignores_empty_ = false;
  const std::size_t* offsets_ = nullptr;  // The beginning and the end of each group.
  std::array<std::size_t, 2> found_{};    // Those of a pattern that is plain text.
  std::string copy_;                      // Of the text, once CheckPairs needs one.
};

}  // namespace skep::query
