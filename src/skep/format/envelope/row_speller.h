#pragma once

#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "skep/base/result.h"
#include "skep/format/envelope/connect_type.h"
#include "skep/format/envelope/record_shape.h"
#include "skep/format/json/json_view.h"
#include "skep/rows/column/field_index.h"
#include "skep/rows/value_options.h"

namespace skep {

// Spells a row from an envelope as plain JSON, in which dates, times and decimals are text and
// numbers. For use on one thread. The arguments of its constructor must outlive it.
class RowSpeller {
 public:
  // A `row` with no fields stands for a table whose columns are yet to be chosen.
  RowSpeller(const Type& row, const RecordShape& shape, const ValueOptions& values);

  // Appends the members of `row`, or of its root, and those that paths lead to, each followed by a
  // comma. One that is named as a column for @op or @change_time gets `key` and a dot before its
  // name. `schema` may be null. Fails with kBadInput.
  Result<void> SpellMembers(JsonView row, const ConnectType* schema, std::string_view key,
                            std::string& out);

  // Whether that row named columns as if by chance: few of them, with few of its fields.
  bool was_foreign() const {
    return named_ > 0 && unknown_ > named_ && data_columns_ - named_ > named_;
  }

 private:
  // Where a value goes.
  struct Place {
    Place(const Type& own, std::string dotted_name);

    const Type* type;
    std::string name;
    std::vector<Place> children;
    std::unique_ptr<NameMatcher> matcher;
    std::unique_ptr<FieldIndex> fields;
  };

  // Moves along `path`. `value` becomes none if the record lacks it.
  bool Follow(const RecordPath& path, std::optional<JsonView>& value, const ConnectType*& schema);
  bool Picked(JsonView row, const ConnectType* schema, const RowPaths::Column& column);
  bool Members(JsonView object, const ConnectType* schema, Place& place);
  bool Value(JsonView value, const ConnectType* schema, Place& place);
  bool Object(JsonView object, const ConnectType* schema, Place& place);
  bool Array(JsonView array, const ConnectType* schema, Place& place);
  bool Pair(JsonView pair, const ConnectType* map, Place& place);
  bool Ticks(JsonView value, const ConnectType& schema, const Place& place);
  bool Decimal(JsonView value, std::int64_t scale, const Place& place);
  bool VariableDecimal(JsonView value, const Place& place);
  bool String(JsonView value, const Place& place);
  bool Copy(JsonView value);
  bool HasRoom();
  void Close(char bracket);
  bool Refuse(JsonView value, const Place& place, std::string_view why, std::string hint = {});

  const RecordShape& shape_;
  const ValueOptions& values_;
  const Type text_type_;
  Place row_;
  Place text_;  // For what is within a value that is kept as JSON text, or has no type yet.

  std::int64_t data_columns_ = 0;  // That no rule fills.

  // Of the row being spelled.
  std::int64_t named_ = 0;
  std::int64_t unknown_ = 0;
  std::string* out_ = nullptr;
  std::string_view key_;
  bool has_schema_ = false;
  Error error_;
};

}  // namespace skep
