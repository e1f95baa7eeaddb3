#pragma once

#include <cstdint>
#include <deque>
#include <string>
#include <string_view>
#include <unordered_map>
#include <vector>

#include "skep/rows/column/names.h"
#include "skep/rows/column/short_bytes.h"
#include "skep/rows/rows.h"
#include "skep/schema/type.h"

namespace skep {

// Finds the field of a struct that a JSON key names, in any letter case, and counts the keys.
// Records mostly list their keys in one order, so each key remembers the one that followed it.
class FieldIndex {
 public:
  static constexpr int kUnknown = -1;
  __extension__ using Lead = unsigned __int128;

  struct Key {
    // Whether JSON at `text` begins with this key and, at once, its colon. Reads 64 bytes.
    [[gnu::always_inline]] bool Leads(const char* text) const {
      if (((short_bytes::Load<Lead>(text) & lead_mask) != lead)) return false;
      const std::size_t size = spelling.size();
      return size + 3 <= sizeof lead || (size <= 61 && SameBytes({text + 1, size}, spelling) &&
                                         text[size + 1] == '"' && text[size + 2] == ':');
    }

    std::string spelling;  // As in the input, with its escapes.
    std::string name;
    int field = kUnknown;
    int near_field = kUnknown;  // What an unknown key names but for spaces and punctuation.
    bool is_exact = false;      // It is spelled as its field is, in the same letter case.
    int route = kUnknown;       // Of its reader's, if a path leads through it.
    std::int64_t count = 0;     // How often its value went to no field.
    Key* next = nullptr;
    Lead lead = 1;  // The first bytes of `"spelling":`. No text has those of an overflow.
    Lead lead_mask = 0;
  };

  // Only the keys of a row, not those of a struct within it, have a `near_field`.
  // `matcher` is for so many `fields`, and must outlive this.
  FieldIndex(const NameMatcher& matcher, std::size_t fields, bool is_row);

  // Stands before an object's first key.
  Key* start() { return &keys_.front(); }

  // Null if this spelling has to be added.
  [[gnu::always_inline]] Key* Find(Key& previous, std::string_view spelling) {
    if (previous.next == nullptr || !SameBytes(previous.next->spelling, spelling)) {
      previous.next = Search(spelling);
    }
    return previous.next;
  }
  Key* Add(std::string_view spelling, std::string_view name);

  // Whether any key named the field.
  bool Mentioned(std::size_t field) const { return mentioned_[field]; }
  void ReportUnknown(std::string_view prefix, UnknownFields& unknown) const;

 private:
  Key* Search(std::string_view spelling);
  Key* Overflow(std::size_t index);

  const NameMatcher& matcher_;
  bool is_row_;
  std::vector<bool> mentioned_;
  std::deque<Key> keys_;
  std::unordered_map<std::string_view, Key*> key_by_spelling_;
  // Stand for the spellings that there is no room to remember: one for each field, one for the
  // near spellings of each, then one for all unknown keys. Empty until one is needed.
  std::vector<Key> overflow_;
};

}  // namespace skep
