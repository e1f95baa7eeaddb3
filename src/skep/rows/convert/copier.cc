#include "skep/rows/convert/copier.h"

#include <algorithm>

#include <arrow/extension_type.h>
#include <arrow/util/ree_util.h>
#include <fmt/format.h>

#include <arrow/type_traits.h>
#include "skep/base/text.h"
#include "skep/rows/column/column_tree.h"
#include "skep/rows/column/names.h"

namespace skep {
namespace {

using Id = arrow::Type;
using arrow::ArraySpan;

struct Range {
  std::int64_t begin = 0;
  std::int64_t size = 0;
};

template <typename Offset>
Range BetweenOffsets(const ArraySpan& list, std::int64_t row) {
  const auto* offsets = list.GetValues<Offset>(1);
  return {offsets[row], offsets[row + 1] - offsets[row]};
}

template <typename Offset>
Range OfView(const ArraySpan& list, std::int64_t row) {
  return {list.GetValues<Offset>(1)[row], list.GetValues<Offset>(2)[row]};
}

Range ElementsOf(const arrow::DataType& type, const ArraySpan& list, std::int64_t row) {
  switch (type.id()) {
    case Id::LARGE_LIST:
      return BetweenOffsets<std::int64_t>(list, row);
    case Id::LIST_VIEW:
      return OfView<std::int32_t>(list, row);
    case Id::LARGE_LIST_VIEW:
      return OfView<std::int64_t>(list, row);
    case Id::FIXED_SIZE_LIST: {
      const std::int64_t size = static_cast<const arrow::FixedSizeListType&>(type).list_size();
      return {(list.offset + row) * size, size};
    }
    default:
      return BetweenOffsets<std::int32_t>(list, row);
  }
}

Result<Copier> CopyList(const arrow::DataType& stored, const Target& target) {
  SKEP_ASSIGN(Copier element, MakeCopier(*stored.field(0)->type(), target.Child(0)));
  return SkippingNulls(
      [type = stored.GetSharedPtr(), element = std::move(element)](
          const ArraySpan& from, std::int64_t row, ColumnBuilder& to) -> Result<void> {
        const auto [begin, size] = ElementsOf(*type, from, row);
        for (std::int64_t i = begin; i < begin + size; ++i) {
          SKEP_TRY(element(from.child_data[0], i, to.children()[0]));
        }
        to.AppendNested();
        return {};
      });
}

Result<Copier> CopyMap(const arrow::MapType& stored, const Target& target) {
  SKEP_ASSIGN(Copier key, MakeCopier(*stored.key_type(), target.Child(0)));
  SKEP_ASSIGN(Copier value, MakeCopier(*stored.item_type(), target.Child(1)));
  return SkippingNulls(
      [target, key = std::move(key), value = std::move(value)](
          const ArraySpan& from, std::int64_t row, ColumnBuilder& to) -> Result<void> {
        const ArraySpan& entries = from.child_data[0];
        ColumnBuilder& keys = to.children()[0];
        const std::int64_t first = keys.length();
        const auto [begin, size] = BetweenOffsets<std::int32_t>(from, row);
        for (std::int64_t i = begin; i < begin + size; ++i) {
          SKEP_TRY(key(entries.child_data[0], entries.offset + i, keys));
          SKEP_TRY(value(entries.child_data[1], entries.offset + i, to.children()[1]));
        }
        if (keys.null_count() > 0 || HasDuplicates(keys, first)) {
          return Fail(ErrorCode::kBadInput,
                      target.CannotWrite("a map") +
                          (keys.null_count() > 0 ? ": a key is NULL" : ": a key occurs twice"));
        }
        to.AppendNested();
        return {};
      });
}

Result<Copier> CopyStruct(const arrow::DataType& stored, const Target& target) {
  SKEP_ASSIGN(auto members, MakeMemberCopiers(stored.fields(), target));
  return SkippingNulls([members = std::move(members)](const ArraySpan& from, std::int64_t row,
                                                      ColumnBuilder& to) -> Result<void> {
    for (std::size_t i = 0; i < members.size(); ++i) {
      if (const auto& [index, copy] = members[i]; copy) {
        SKEP_TRY(copy(from.child_data[index], from.offset + row, to.children()[i]));
      } else {
        to.children()[i].AppendNull();
      }
    }
    to.AppendNested();
    return {};
  });
}

// A valid index is not negative, so its sign does not matter.
std::int64_t IndexAt(const ArraySpan& indices, int width, std::int64_t row) {
  if (width == 1) return indices.GetValues<std::uint8_t>(1)[row];
  if (width == 2) return indices.GetValues<std::uint16_t>(1)[row];
  if (width == 4) return indices.GetValues<std::uint32_t>(1)[row];
  return indices.GetValues<std::int64_t>(1)[row];
}

Result<Copier> CopyDictionary(const arrow::DictionaryType& stored, const Target& target) {
  SKEP_ASSIGN(Copier value, MakeCopier(*stored.value_type(), target));
  return SkippingNulls(
      [target, value = std::move(value), width = stored.index_type()->byte_width()](
          const ArraySpan& from, std::int64_t row, ColumnBuilder& to) -> Result<void> {
        const std::int64_t index = IndexAt(from, width, row);
        if (index < from.dictionary().length) return value(from.dictionary(), index, to);
        return Fail(ErrorCode::kCorrupt, "the dictionary of column " + target.name + " is damaged");
      });
}

Result<Copier> CopyRuns(const arrow::RunEndEncodedType& stored, const Target& target) {
  SKEP_ASSIGN(Copier value, MakeCopier(*stored.value_type(), target));
  return [value = std::move(value)](const ArraySpan& from, std::int64_t row, ColumnBuilder& to) {
    return value(arrow::ree_util::ValuesArray(from),
                 arrow::ree_util::FindPhysicalIndex(from, row, from.offset), to);
  };
}

Error WrongType(const arrow::DataType& stored, const Target& target) {
  return {.code = ErrorCode::kBadInput,
          .message = target.CannotWrite("a value of type " + stored.ToString()),
          .hint = "cast the column in the program that writes it"};
}

Copier RefuseValues(const arrow::DataType& stored, const Target& target) {
  return SkippingNulls([error = WrongType(stored, target)](const ArraySpan&, std::int64_t,
                                                           ColumnBuilder&) -> Result<void> {
    return Failure(error);
  });
}

// Scalars go by way of their text, but that of a boolean or a time is never a value of the other
// kinds, and that of a number is no boolean.
bool NeverConverts(Id::type stored, TypeKind kind) {
  using enum TypeKind;
  if (kind == kString || kind == kVarchar || kind == kChar) return false;
  if (stored == Id::BOOL) return kind != kBoolean;
  if (arrow::is_temporal(stored)) return !IsTime(kind);
  return kind == kBoolean && (arrow::is_numeric(stored) || arrow::is_decimal(stored));
}

}  // namespace

std::string Target::CannotWrite(std::string_view text) const {
  return fmt::format("cannot write {} to column {} ({})", text, name, ToString(type));
}

Failure Target::Refuse(ValueFault fault, std::string_view text) const {
  return Failure(
      DescribeFault(fault, CannotWrite(Quote(text)), text, conversion.times.options(), name));
}

Result<Copier> MakeCopier(const arrow::DataType& stored, const Target& target) {
  const Id::type id = stored.id();
  if (id == Id::DICTIONARY) {
    return CopyDictionary(static_cast<const arrow::DictionaryType&>(stored), target);
  }
  if (id == Id::RUN_END_ENCODED) {
    return CopyRuns(static_cast<const arrow::RunEndEncodedType&>(stored), target);
  }
  if (id == Id::EXTENSION) {
    return MakeCopier(*static_cast<const arrow::ExtensionType&>(stored).storage_type(), target);
  }
  const TypeKind kind = target.type.kind;
  if (kind == TypeKind::kArray && (arrow::is_list(id) || arrow::is_list_view(id))) {
    return CopyList(stored, target);
  }
  if (kind == TypeKind::kMap && id == Id::MAP) {
    return CopyMap(static_cast<const arrow::MapType&>(stored), target);
  }
  if (kind == TypeKind::kStruct && id == Id::STRUCT) return CopyStruct(stored, target);
  Copier scalar = MakeScalarCopier(stored, target);
  if (id != Id::NA && !target.conversion.wrong_type && (!scalar || NeverConverts(id, kind)))
    target.conversion.wrong_type = WrongType(stored, target);
  return scalar ? std::move(scalar) : RefuseValues(stored, target);
}

Result<std::vector<MemberCopier>> MakeMemberCopiers(const arrow::FieldVector& stored,
                                                    const Target& target) {
  const std::vector<Field>& fields = target.type.children;
  const NameMatcher matcher(fields);
  std::vector<std::pair<NameMatcher::Match, int>> matches;
  matches.reserve(stored.size());
  for (int i = 0; i < std::ssize(stored); ++i) {
    matches.emplace_back(matcher.Find(stored[i]->name()), i);
  }
  std::ranges::stable_sort(matches, {}, [](const auto& match) { return match.first.distance; });

  std::vector<MemberCopier> members(fields.size());
  std::vector<int> distances(fields.size());
  for (const auto& [match, index] : matches) {
    const std::string& name = stored[index]->name();
    const bool matched = match.field != NameMatcher::kNone;
    if (matched && !members[match.field].copy) {
      members[match.field].stored = index;
      distances[match.field] = match.distance;
      SKEP_ASSIGN(members[match.field].copy,
                  MakeCopier(*stored[index]->type(), target.Child(match.field)));
    } else if (matched && match.distance == distances[match.field]) {
      return Fail(ErrorCode::kBadInput,
                  fmt::format("both {} and {} name the column {}",
                              Quote(stored[members[match.field].stored]->name()), Quote(name),
                              target.Child(match.field).name),
                  "rename one of them");
    } else {
      target.conversion.unknown_fields.push_back(target.NameOf(name));
    }
  }
  for (std::size_t i = 0; i < members.size(); ++i) {
    if (!members[i].copy) target.conversion.absent_fields.push_back(target.Child(i).name);
  }
  return members;
}

}  // namespace skep
