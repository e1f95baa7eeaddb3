#include "skep/format/json/record_reader.h"

#include <vector>

#include <fmt/format.h>

#include <optional>
#include "skep/base/text.h"
#include "skep/format/envelope/changes.h"
#include "skep/format/envelope/outline.h"
#include "skep/format/envelope/unwrapper.h"
#include "skep/format/json/routes.h"
#include "skep/format/json/token_cursor.h"
#include "skep/rows/column/column_tree.h"
#include "skep/rows/column/flattened_marks.h"
#include "skep/rows/column/short_bytes.h"
#include "skep/rows/column/tokens.h"

namespace skep {
namespace {

static_assert(kJsonPaddingBytes >= kPlainPaddingBytes);

constexpr std::string_view kCutOff = "it is cut off, or other text follows the object";

bool IsText(TypeKind kind) {
  return kind == TypeKind::kString || kind == TypeKind::kVarchar || kind == TypeKind::kChar;
}

// Every function that returns false has set `error_`. Values that no column wants are checked too.
class TokenReader final : public RecordReader {
 public:
  TokenReader(const JsonSchema& schema, std::int64_t expected_rows)
      : options_(schema.times.options()),
        has_null_text_(!options_.null_text.empty()),
        builder_(schema.row, schema.times),
        row_(builder_, schema.names, ""),
        arrow_schema_(schema.arrow_schema),
        shape_(schema.shape) {
    builder_.Reserve(expected_rows);
    for (std::size_t i = 0; i < shape_.data_columns; ++i)
      row_.children[i].is_data = shape_.IsRead(row_.children[i].name);
    has_data_columns_ = std::ranges::any_of(row_.children, &ColumnTree::is_data);
    // A reader without fields is there for `unwrapped`.
    if (shape_.needs_unwrapping() || (!shape_.paths.empty() && row_.children.empty())) {
      unwrapper_.emplace(schema.row, shape_, options_);
    } else if (!shape_.paths.empty()) {
      routes_.emplace(shape_.paths, row_);
    }
  }

  Outcome Read(std::string_view record) override {
    return ReadDescribed(record, shape_.schema.get());
  }

  Outcome ReadDescribed(std::string_view record, const ConnectType* schema) override {
    record_ = record;
    weight_ = 0;
    const std::int64_t before = builder_.length();
    if (unwrapper_ && !Unwrap(schema)) return failure_;
    const auto read = [&] { return (builder_.length() == before || WeighRow()) && ReadRow(); };
    if (!(unwrapper_ && record_.empty()) && !ForEachObject(read)) return failure_;
    sources_.Add(builder_.length() - before);
    return Outcome::kRow;
  }

  Outcome ReadOnlyField(std::string_view value) override {
    record_ = value;
    weight_ = 0;
    if (!tokens_.Start(value).empty()) return Outcome::kNotAnObject;
    if (!ReadValue(row_.children.front(), 1)) return failure_;
    builder_.AppendNested();
    return tokens_.at_end() ? Outcome::kRow : Outcome::kNotAnObject;
  }

  Error error() const override { return error_; }

  std::string_view unwrapped() const override { return record_; }

  DecodedRows Finish() override {
    DecodedRows rows = row_.Finish(arrow_schema_);
    rows.sources = std::move(sources_);
    rows.strays = std::move(strays_);
    if (routes_) routes_->ReportAbsent(rows.absent_fields);
    if (unwrapper_) rows.schemas = unwrapper_->TakeSchemas();
    return rows;
  }

 private:
  enum class Usual : std::uint8_t { kNone, kSome, kFailed };

  struct NearKey {
    FieldIndex::Key* key;
    TokenCursor::Mark value;
  };

  // Calls `visit` to pass each object of the record.
  template <typename Visit>
  bool ForEachObject(const Visit& visit) {
    if (const std::string_view why = tokens_.Start(record_); !why.empty()) {
      NotAnObject(why);
      if (why == TokenCursor::kNotUtf8)
        error_.hint = "for a file, pass --encoding with its character set";
      return false;
    }
    // A value and its comma weigh four bytes or more, and the tokens already take twice that.
    if (2 * tokens_.tokens_left() > options_.record_limit.most_weight()) return TooHeavy();
    if (tokens_.Peek() != '{') return NotAnObject("it does not begin with {");
    if (tokens_.PeekLast() != '}') return NotAnObject(kCutOff);
    while (tokens_.Peek() == '{') {
      if (!visit()) return false;
      if (tokens_.Peek() == '{' && std::string_view(tokens_.position() - 2, 2) == "}\t") {
        NotAnObject("a tab and another object follow it, as a value follows its key");
        error_.hint = "leave the keys out of a topic's dump, as with: cut -f2-";
        return false;
      }
    }
    return tokens_.at_end() || NotAnObject("more follows the object");
  }

  // Puts the record's rows in its place.
  [[gnu::noinline]] bool Unwrap(const ConnectType* schema) {
    unwrapped_.clear();
    const auto unwrap = [&] {
      const JsonView object(tokens_);
      return Validate(0) && Looking([&] { return unwrapper_->Unwrap(object, schema, unwrapped_); });
    };
    const bool is_tombstone = record_ == "null" && shape_.envelope != Envelope::kNone;
    if (!is_tombstone && !ForEachObject(unwrap)) return false;
    const std::size_t size = unwrapped_.size();
    unwrapped_.append(kJsonPaddingBytes + 1, ' ');
    record_ = {unwrapped_.data(), size};
    return true;
  }

  bool ReadRow() {
    const JsonView object(tokens_);
    names_data_ = !has_data_columns_;
    if (routes_) return ReadByPaths(object);
    if (!ReadStruct(row_, 1)) return false;
    return (names_data_ && !may_be_wrapped_) || CheckBelongs([&] {
             return RecordOutline::Of(object).CheckNamesColumns(builder_.type().children, shape_);
           });
  }

  // For the row that has just been read.
  bool CheckBelongs(const auto& check) {
    if (Looking(check)) return true;
    if (shape_.defers_strays) strays_[builder_.length() - 1] = error_;
    return shape_.defers_strays;
  }

  bool ReadByPaths(JsonView object) {
    const std::int64_t index = builder_.length();
    if (!Follow(routes_->top(), index)) return false;
    if (routes_->root().row != index) return Refuse(shape_.paths.NoRoot());
    for (const ColumnTree& column : row_.children) {
      if (column.builder->length() == index) column.builder->AppendNull();
    }
    builder_.AppendNested();
    return names_data_ || CheckBelongs([&]() -> Result<void> {
             if (RecordOutline::Of(object).members.empty()) return {};
             return Fail(ErrorCode::kBadInput,
                         "the record has no data column of the table, by name or by a path",
                         "check --root and --column, whose letter case counts");
           });
  }

  // Passes the value that `route` has led to.
  bool Follow(Route& route, std::int64_t index) {
    if (std::exchange(route.row, index) == index)
      return Refuse("the key " + Quote(route.key) + " occurs twice in one object");
    const TokenCursor::Mark value = tokens_.mark();
    for (ColumnTree* const column : route.columns) {
      tokens_.MoveTo(value);
      // The end of the root may have made it NULL.
      if (column->builder->length() > index) column->builder->Truncate(index);
      names_data_ |= column->is_data;
      if (!ReadValue(*column, 1)) return false;
    }
    if (route.onward.empty() && !route.has_row) return true;
    tokens_.MoveTo(value);
    if (const char first = tokens_.Peek(); first != '{') {
      if (!Validate(1)) return false;
      if (route.has_row) return Refuse(shape_.paths.NoRoot());
      return first == 'n' || Refuse(RowPaths::NotAnObject(route.key));
    }
    if (route.has_row) return ReadFields(row_, index, 1);
    return ForEachMember([&](std::string_view key) {
      if (!tokens_.Unescape(key)) return BadEscape();
      const int next = route.Find(key);
      if (next != FieldIndex::kUnknown) return Follow(route.onward[next], index);
      return &route == &routes_.value().top() && key.starts_with("__")
                 ? ValidateMark(std::string(key))
                 : Validate(1);
    });
  }

  [[gnu::noinline]] bool ValidateMark(std::string_view key) {
    const JsonView value(tokens_);
    return Validate(1) && (!has_data_columns_ || !IsLostMark(key, builder_.type().children) ||
                           Looking([&] { return CheckMark(key, value.String()); }));
  }

  // Lets `look` move the cursor over what has been read.
  template <typename Look>
  [[gnu::noinline]] bool Looking(const Look& look) {
    const TokenCursor::Mark here = tokens_.mark();
    const Result<void> outcome = look();
    tokens_.MoveTo(here);
    if (!outcome) error_ = outcome.error();
    return outcome.has_value();
  }

  bool ReadStruct(ColumnTree& column, int depth) {
    if (!ReadFields(column, column.builder->length(), depth)) return false;
    column.builder->AppendNested();
    return true;
  }

  // Gives each child of `column` its value number `index`.
  bool ReadFields(ColumnTree& column, std::int64_t index, int depth) {
    FieldIndex::Key* key = column.fields->start();
    std::size_t filled = 0;
    const auto read_field = [&](std::string_view spelling) {
      key = column.fields->Find(*key, spelling);
      if (key == nullptr) [[unlikely]] {
        std::string_view name = spelling;
        if (!tokens_.Unescape(name)) return BadEscape();
        key = column.fields->Add(spelling, name);
        if (depth == 1 && routes_) routes_->Direct(name, *key);
        if (depth == 1 && has_data_columns_)
          may_be_wrapped_ = envelope_keys_.NoteKey(name, key->field != FieldIndex::kUnknown);
      }
      if (key->route != FieldIndex::kUnknown) [[unlikely]] {
        const TokenCursor::Mark value = tokens_.mark();
        if (!Follow(routes_.value().root().onward[key->route], index)) return false;
        if (std::max(key->field, key->near_field) == FieldIndex::kUnknown) return true;
        tokens_.MoveTo(value);
      }
      if (key->field == FieldIndex::kUnknown) {
        ++key->count;
        if (key->near_field != FieldIndex::kUnknown) near_keys_.emplace_back(key, tokens_.mark());
        return depth == 1 && spelling.starts_with("__") ? ValidateMark(spelling) : Validate(depth);
      }
      ColumnTree& child = column.children[key->field];
      if (child.builder->length() > index) [[unlikely]]
        return ReadRival(column, *key, spelling, index, depth);
      ++filled;
      child.filled_by = key;
      names_data_ |= child.is_data;
      const TokenCursor::Mark value = tokens_.mark();
      return ReadValue(child, depth) || GiveWay(column, *key, value, index, depth);
    };
    const auto read_members = [&] {
      const Usual usual = ReadUsualMembers(column, key, index, filled, depth);
      if (usual == Usual::kNone) return ReadMember(read_field);
      return usual == Usual::kSome;
    };
    if (!ForEachItem('}', read_members)) return false;
    if (depth == 1 && !near_keys_.empty() && !ReadNearKeys(index)) return false;
    if (filled < column.children.size()) {
      for (const ColumnTree& child : column.children) {
        if (child.builder->length() == index) child.builder->AppendNull();
      }
    }
    return true;
  }

  // Passes the next members for as long as their keys are exact, and in the order that they had
  // before. Stops behind a value. It does what ReadFields would, with the cursor in registers.
  [[gnu::always_inline]] Usual ReadUsualMembers(ColumnTree& column, FieldIndex::Key*& last,
                                                std::int64_t index, std::size_t& filled,
                                                int depth) {
    const char* const text = tokens_.text();
    const bool is_literal = !has_null_text_ && !tokens_.has_escapes();
    ColumnTree* const children = column.children.data();
    const TokenCursor::Mark first = tokens_.mark();
    TokenCursor::Mark at = first;  // Of a key.
    FieldIndex::Key* key = last;
    for (FieldIndex::Key* next = key->next;
         next != nullptr && next->is_exact && next->field != FieldIndex::kUnknown &&
         next->route == FieldIndex::kUnknown && next->Leads(text + *at);
         next = key->next) {
      ColumnTree& child = children[next->field];
      ColumnBuilder& builder = *child.builder;
      if (builder.length() > index) break;
      key = next;
      ++filled;
      child.filled_by = key;
      names_data_ |= child.is_data;
      // It is the value if that is one token, with no space after it.
      const std::string_view token(text + at[2], text + at[3]);
      if (is_literal && TryAppendToken(token, builder)) {
        at += 4;
      } else if (SameBytes(token, "null")) {
        builder.AppendNull();
        at += 4;
      } else {
        tokens_.MoveTo(at + 2);
        const bool is_nested = token.starts_with('{') || token.starts_with('[');
        if (!(is_nested ? ReadNested(child, depth) : ReadOtherValue(child, depth)))
          return Usual::kFailed;
        at = tokens_.mark() + 1;
      }
      if (text[at[-1]] != ',') break;
    }
    if (at == first) return Usual::kNone;
    last = key;
    tokens_.MoveTo(at - 1);
    return Usual::kSome;
  }

  // For a token without escapes.
  [[gnu::always_inline]] static bool TryAppendToken(std::string_view token,
                                                    ColumnBuilder& builder) {
    if (token.starts_with('"'))
      return token.ends_with('"') && builder.TryAppendString({token.begin() + 1, token.end() - 1});
    return builder.TryAppendLiteral(token);
  }

  [[gnu::noinline]] bool ReadOtherValue(ColumnTree& column, int depth) {
    return ReadValue(column, depth);
  }

  // The key "p" beats "P" for the field p, wherever it stands. So that "P" alone costs nothing, its
  // value is read at once, and these two take it back. This one is for a field's second key.
  [[gnu::noinline]] bool ReadRival(ColumnTree& column, FieldIndex::Key& key,
                                   std::string_view spelling, std::int64_t index, int depth) {
    ColumnTree& child = column.children[key.field];
    if (FieldIndex::Key* const earlier = child.filled_by; earlier != nullptr) {
      if (earlier->is_exact == key.is_exact && !AwaitsExactKey(column, key, depth))
        return Repeated(child, spelling);
      if (!earlier->is_exact) {
        ++earlier->count;
        child.filled_by = nullptr;
      }
    }
    if (!key.is_exact) {
      ++key.count;
      return Validate(depth);
    }
    child.filled_by = &key;
    child.builder->Truncate(index);
    return ReadValue(child, depth);
  }

  // For a key whose `value` has failed.
  [[gnu::cold]] bool GiveWay(ColumnTree& column, FieldIndex::Key& key, TokenCursor::Mark value,
                             std::int64_t index, int depth) {
    tokens_.MoveTo(value);
    if (!AwaitsExactKey(column, key, depth)) return false;
    ColumnTree& child = column.children[key.field];
    child.filled_by = nullptr;
    child.builder->Truncate(index);
    child.builder->AppendNull();
    ++key.count;
    return Validate(depth);
  }

  // Whether `key`, whose value is next, is outranked by a later one of its object. Changes nothing.
  bool AwaitsExactKey(const ColumnTree& column, const FieldIndex::Key& key, int depth) {
    if (key.is_exact) return false;
    const std::string& name = column.builder->type().children[key.field].name;
    auto before = std::tuple(tokens_.mark(), error_, failure_);
    bool found = false;
    while (!found && Validate(depth) && tokens_.Skip(',') && tokens_.Peek() == '"') {
      std::string_view other = tokens_.TakeSpelling();
      if (!tokens_.Unescape(other) || !tokens_.Skip(':')) break;
      found = other == name;
    }
    TokenCursor::Mark value = nullptr;
    std::tie(value, error_, failure_) = std::move(before);
    tokens_.MoveTo(value);
    return found;
  }

  // A key such as "Flight Date" counts for flight_date only if no key of the record is exact, which
  // is not known before its end.
  [[gnu::noinline]] bool ReadNearKeys(std::int64_t index) {
    const auto column_of = [&](const NearKey& near) -> ColumnTree& {
      return row_.children[near.key->near_field];
    };
    const auto has_value = [&](const NearKey& near) {
      return column_of(near).builder->length() > index;
    };
    std::erase_if(near_keys_, has_value);
    const TokenCursor::Mark end = tokens_.mark();
    for (const NearKey& near : near_keys_) {
      if (has_value(near)) return Repeated(column_of(near), near.key->spelling);
      --near.key->count;
      names_data_ |= column_of(near).is_data;
      tokens_.MoveTo(near.value);
      if (!ReadValue(column_of(near), 1)) return false;
    }
    tokens_.MoveTo(end);
    near_keys_.clear();
    return true;
  }

  // `depth` is that of the object or array around the value.
  [[gnu::always_inline]] bool ReadValue(ColumnTree& column, int depth) {
    const char first = tokens_.Peek();
    if (has_null_text_ && SkipNullText(first)) [[unlikely]] {
      column.builder->AppendNull();
      return true;
    }
    if (first == '"') return AppendString(tokens_.TakeSpelling(), column);
    if (first == '{' || first == '[') return ReadNested(column, depth);
    const std::string_view text = tokens_.Take();
    if (SameBytes(text, "null")) {
      column.builder->AppendNull();
      return true;
    }
    if (column.builder->TryAppendLiteral(text)) return true;
    const bool floating = column.kind == TypeKind::kFloat || column.kind == TypeKind::kDouble;
    if (!IsJsonLiteral(text) && !(floating && IsNonFinite(text))) return BadToken(text);
    if (column.kind == TypeKind::kBinary) return Misfit(ValueFault::kNotBase64, text, column);
    return Append(text, column);
  }

  // Passes the next value if it is a string or a number that stands for NULL.
  [[gnu::noinline]] bool SkipNullText(char first) {
    if (first == '{' || first == '[') return false;
    const TokenCursor::Mark start = tokens_.mark();
    std::string_view text = first == '"' ? tokens_.TakeSpelling() : tokens_.Take();
    const bool is_valid =
        first == '"' ? tokens_.Unescape(text) : IsJsonLiteral(text) || IsNonFinite(text);
    if (is_valid && options_.IsNullText(text)) return true;
    tokens_.MoveTo(start);
    return false;
  }

  [[gnu::always_inline]] bool AppendString(std::string_view text, const ColumnTree& column) {
    if (!tokens_.has_escapes() && column.builder->TryAppendString(text)) return true;
    return tokens_.Unescape(text) ? Append(text, column) : BadEscape();
  }

  bool Append(std::string_view text, const ColumnTree& column) {
    const ValueFault fault = column.builder->AppendText(text);
    return fault == ValueFault::kNone || Misfit(fault, text, column);
  }

  [[gnu::noinline]] bool ReadNested(ColumnTree& column, int depth) {
    if (depth == kMostJsonDepth) return TooDeep();
    const char* const start = tokens_.position();
    if (column.kind == TypeKind::kMap) return ReadMap(column, depth + 1);
    if (column.kind == TypeKind::kStruct && *start == '{') return ReadStruct(column, depth + 1);
    if (column.kind == TypeKind::kArray && *start == '[') {
      if (!ForEachElement(
              [&] { return Weigh(column) && ReadValue(column.children[0], depth + 1); }))
        return false;
      column.builder->AppendNested();
      return true;
    }
    if (!Validate(depth)) return false;
    return IsText(column.kind) ? Append(TextSince(start), column)
                               : Misfit(ValueFault::kWrongKind, TextSince(start), column);
  }

  // Counts an item of an array or a map, which can take hundreds of times the room of its text.
  bool Weigh(const ColumnTree& column) {
    weight_ += column.item_weight;
    return weight_ <= options_.record_limit.most_weight() || TooHeavy();
  }

  // The same for each row of a record after its first.
  [[gnu::noinline]] bool WeighRow() {
    if (row_.item_weight == 0) {
      row_.item_weight =
          ItemWeight({.kind = TypeKind::kArray, .children = {{.type = builder_.type()}}});
    }
    return Weigh(row_);
  }

  bool ReadMap(ColumnTree& column, int depth) {
    const char* const start = tokens_.position();
    const ColumnBuilder& keys = *column.children[0].builder;
    const std::int64_t begin = keys.length();
    const auto read_member = [&](std::string_view spelling) {
      return Weigh(column) && AppendString(spelling, column.children[0]) &&
             ReadValue(column.children[1], depth);
    };
    const auto read_entry = [&] {
      if (depth == kMostJsonDepth) return TooDeep();
      if (!Weigh(column)) return false;
      if (tokens_.Peek() != '{') {
        return Validate(depth) &&
               BadMap(start, column, R"(an entry is not an object of "key" and "value")");
      }
      return ReadFields(column, keys.length(), depth + 1) &&
             (keys.null_count() == 0 || BadMap(start, column, R"(an entry has no "key")"));
    };
    if (*start == '{' ? !ForEachMember(read_member) : !ForEachElement(read_entry)) return false;
    if (HasDuplicates(keys, begin)) return BadMap(start, column, "a key occurs twice");
    column.builder->AppendNested();
    return true;
  }

  bool Validate(int depth) {
    const char first = tokens_.Peek();
    if (first == '"') {
      std::string_view text = tokens_.TakeSpelling();
      return tokens_.Unescape(text, TokenCursor::HalfPairs::kReplace) || BadEscape();
    }
    if (first != '{' && first != '[') {
      const std::string_view text = tokens_.Take();
      return IsJsonLiteral(text) || IsNonFinite(text) || BadToken(text);
    }
    if (depth == kMostJsonDepth) return TooDeep();
    if (first == '[') return ForEachElement([&] { return Validate(depth + 1); });
    return ForEachMember([&](std::string_view key) {
      return tokens_.Unescape(key) ? Validate(depth + 1) : BadEscape();
    });
  }

  // Passes the opening bracket, which is next, and calls `visit` to pass each item.
  template <typename Visit>
  bool ForEachItem(char closing, const Visit& visit) {
    tokens_.Take();
    if (tokens_.Skip(closing)) return true;
    while (visit()) {
      if (!tokens_.Skip(',')) return tokens_.Skip(closing) || BadPunctuation();
    }
    return false;
  }

  template <typename Visit>
  bool ForEachElement(const Visit& visit) {
    return ForEachItem(']', visit);
  }

  // `visit` gets the key's spelling and passes the value.
  template <typename Visit>
  bool ForEachMember(const Visit& visit) {
    return ForEachItem('}', [&] { return ReadMember(visit); });
  }

  template <typename Visit>
  bool ReadMember(const Visit& visit) {
    if (tokens_.Peek() != '"') return BadPunctuation();
    const std::string_view spelling = tokens_.TakeSpelling();
    return tokens_.Skip(':') ? visit(spelling) : BadPunctuation();
  }

  // The input from `start` to the end of the value just read.
  std::string_view TextSince(const char* start) const {
    return TrimJsonEnd({start, tokens_.position()});
  }

  [[gnu::cold]] bool NotAnObject(std::string_view why) {
    failure_ = Outcome::kNotAnObject;
    return Refuse(fmt::format("{} is not one valid JSON object: {}", Quote(record_), why));
  }

  [[gnu::cold]] bool BadPunctuation() {
    return NotAnObject(
        tokens_.at_end() ? kCutOff : "a comma, colon, quote or bracket is missing or out of place");
  }

  [[gnu::cold]] bool BadEscape() {
    return NotAnObject("a string holds a bad escape or half a surrogate pair");
  }

  [[gnu::cold]] bool BadToken(std::string_view token) {
    return NotAnObject(Quote(token) + " is not a JSON value");
  }

  [[gnu::cold]] bool TooHeavy() {
    error_ = options_.record_limit.TooHeavy();
    return false;
  }

  [[gnu::cold]] bool TooDeep() {
    return Refuse(fmt::format("the record is nested more than {} deep", kMostJsonDepth));
  }

  [[gnu::cold]] bool Repeated(const ColumnTree& column, std::string_view spelling) {
    return Refuse(
        fmt::format("the key {} gives column {} a second value", Quote(spelling), column.name));
  }

  [[gnu::cold]] bool BadMap(const char* start, const ColumnTree& column, std::string_view why) {
    return Refuse(fmt::format("{}: {}", CannotWrite(TextSince(start), column), why));
  }

  [[gnu::cold]] bool Misfit(ValueFault fault, std::string_view text, const ColumnTree& column) {
    error_ = DescribeFault(fault, CannotWrite(text, column), text, options_, column.name);
    if (fault == ValueFault::kNotNumber && column.kind == TypeKind::kDecimal && text.ends_with('='))
      error_.hint = "if it is Kafka Connect's spelling of a decimal, pass --decimal-format base64";
    return false;
  }

  static std::string CannotWrite(std::string_view text, const ColumnTree& column) {
    return fmt::format("cannot write {} to column {} ({})", Quote(text), column.name,
                       ToString(column.builder->type()));
  }

  bool Refuse(std::string message) {
    error_ = {.code = ErrorCode::kBadInput, .message = std::move(message)};
    return false;
  }

  bool Refuse(Failure failure) {
    error_ = std::move(failure).error();
    return false;
  }

  const ValueOptions& options_;
  const bool has_null_text_;
  ColumnBuilder builder_;
  ColumnTree row_;
  std::shared_ptr<arrow::Schema> arrow_schema_;
  const RecordShape& shape_;
  std::optional<Unwrapper> unwrapper_;  // It also follows the paths.
  std::optional<Routes> routes_;
  std::string unwrapped_;
  RowSources sources_;
  std::map<std::int64_t, Error> strays_;
  bool has_data_columns_ = false;
  bool names_data_ = false;  // Of the row being read.
  RecordOutline envelope_keys_;
  bool may_be_wrapped_ = false;
  TokenCursor tokens_;
  std::vector<NearKey> near_keys_;  // Of the record being read.
  std::string_view record_;
  std::int64_t weight_ = 0;  // Of the items in `record_` so far.
  Outcome failure_ = Outcome::kBadValue;
  Error error_;
};

}  // namespace

std::unique_ptr<RecordReader> RecordReader::Make(const JsonSchema& schema,
                                                 std::int64_t expected_rows) {
  return std::make_unique<TokenReader>(schema, expected_rows);
}

}  // namespace skep
