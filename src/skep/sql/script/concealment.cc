#include "skep/sql/script/concealment.h"

#include <algorithm>
#include <cctype>
#include <string>
#include <vector>

#include "skep/base/text.h"

namespace skep {
namespace {

bool IsInWord(unsigned char c) { return c >= 0x80 || std::isalnum(c) != 0; }

// A message, and for each of its bytes the reference that is to stand for it.
class Mask {
 public:
  explicit Mask(std::string_view text)
      : text_(text), lower_(ToLower(text)), references_(text.size()) {}

  void CoverValue(const std::string& value, const std::string& reference) {
    // A message may cut a long word short.
    constexpr std::size_t kTelling = 16;
    const std::string lower = ToLower(Trim(value));
    Cover(lower, reference, /*is_odd=*/true);
    for (auto end = lower.begin(); end != lower.end();) {
      const auto begin = std::find_if(end, lower.end(), IsInWord);
      end = std::find_if_not(begin, lower.end(), IsInWord);
      const std::string_view word(begin, end);
      Cover(word.substr(0, kTelling), reference,
            /*is_odd=*/word.find_first_of("0123456789") < word.size());
    }
  }

  std::string Apply() const {
    std::string shown;
    for (std::size_t i = 0; i < text_.size(); ++i) {
      if (references_[i] == nullptr) {
        shown += text_[i];
      } else if (i == 0 || references_[i - 1] != references_[i]) {
        shown += *references_[i];
      }
    }
    return shown;
  }

 private:
  void Cover(std::string_view piece, const std::string& reference, bool is_odd) {
    constexpr std::size_t kShort = 4;
    constexpr std::size_t kLong = 8;
    if (piece.empty()) return;
    for (auto at = lower_.find(piece); at != std::string::npos; at = lower_.find(piece, at + 1)) {
      std::size_t begin = at;
      std::size_t end = at + piece.size();
      while (begin > 0 && IsInWord(text_[begin - 1]) && IsInWord(text_[begin])) --begin;
      while (end < text_.size() && IsInWord(text_[end]) && IsInWord(text_[end - 1])) ++end;
      const bool is_quoted = begin > 0 && std::string_view("\"'`").contains(text_[begin - 1]);
      const bool stands_alone = end - begin == piece.size();
      if (piece.size() < kLong &&
          !(stands_alone && (is_quoted || (is_odd && piece.size() >= kShort))))
        continue;
      std::replace(references_.data() + begin, references_.data() + end,
                   static_cast<const std::string*>(nullptr), &reference);
    }
  }

  std::string_view text_;
  std::string lower_;
  std::vector<const std::string*> references_;
};

std::string Concealed(const Variables& variables, std::string_view text) {
  Mask mask(text);
  for (const auto& [value, reference] : variables.given_out()) mask.CoverValue(value, reference);
  return mask.Apply();
}

}  // namespace

void ConcealValues(const Variables& variables, std::string_view script, Error& error) {
  if (variables.given_out().empty()) return;
  for (std::string* part : {&error.message, &error.state, &error.hint})
    *part = Concealed(variables, *part);
  std::vector<std::string> lines;
  for (const std::string_view line : Split(error.at, '\n')) {
    const bool is_excerpt = !lines.empty() && script.contains(Trim(line));
    lines.push_back(is_excerpt ? std::string(line) : Concealed(variables, line));
  }
  error.at = Join(lines, "\n");
}

}  // namespace skep
