// Functions that give a part of a text, or change it by position.

#include <algorithm>

#include "skep/query/functions/text/characters.h"
#include "skep/query/functions/text/text_call.h"

namespace skep::query {
namespace {

bool IsBinary(Cell cell) { return cell.type().kind == Kind::kBinary; }

// In characters, or for a BINARY in bytes.
std::int64_t LengthOf(Cell cell) {
  return IsBinary(cell) ? std::ssize(cell.Text()) : CountCharacters(cell.Text());
}

// `position` counts from 1, or from the end if it is negative. 0 is as 1.
std::string_view Slice(Cell cell, std::int32_t position, std::int32_t length) {
  std::int64_t begin = position < 0 ? LengthOf(cell) + position : std::max(position - 1, 0);
  // Spark's arithmetic for a BINARY overflows at the least position, and then takes all.
  const bool takes_all = IsBinary(cell) && position == INT32_MIN && length != INT32_MIN;
  const std::int64_t end = takes_all ? INT32_MAX : begin + length;
  begin = std::max<std::int64_t>(begin, 0);
  if (end <= begin) return "";
  const std::string_view text = cell.Text();
  if (IsBinary(cell)) return text.substr(std::min(begin, std::ssize(text)), end - begin);
  const std::size_t from = SkipCharacters(text, begin);
  return text.substr(from, SkipCharacters(text, end - begin, from) - from);
}

Result<Expr> Length(Call& call) {
  SKEP_TRY(TakeTextOrBinary(call, 0));
  return RunByName(call, Kind::kInt, [](Row in, Slot out) { out.SetInteger(LengthOf(in[0])); });
}

Result<Expr> StoredLength(Call& call) {
  SKEP_TRY(TakeTextOrBinary(call, 0));
  return RunByName(call, Kind::kInt, [unit = call.name == "bit_length" ? 8 : 1](Row in, Slot out) {
    out.SetInteger(std::ssize(in[0].Text()) * unit);
  });
}

Result<Expr> Substring(Call& call) {
  SKEP_TRY(TakeTextOrBinary(call, 0));
  SKEP_TRY(call.Take({call.type(0), Kind::kInt}));
  return RunByName(call, call.type(0), [](Row in, Slot out) {
    out.SetText(Slice(in[0], in[1].Integer(), in.size() > 2 ? in[2].Integer() : INT32_MAX));
  });
}

Result<Expr> Left(Call& call) {
  SKEP_TRY(call.Take(1, Kind::kInt));
  return call.Apply("substring", {call.args[0], Expr::Integer(1), call.args[1]});
}

Result<Expr> Right(Call& call) {
  SKEP_TRY(call.Take({Kind::kString, Kind::kInt}));
  return RunByName(call, Kind::kString, [](Row in, Slot out) {
    out.SetText(in[1].Integer() <= 0 ? "" : Slice(in[0], -in[1].Integer(), INT32_MAX));
  });
}

Result<Expr> Overlay(Call& call) {
  call.Default(3, Expr::Integer(-1));
  SKEP_TRY(TakeTextOrBinary(call, 0));
  SKEP_TRY(TakeTextOrBinary(call, 1));
  if (call.type(1) != call.type(0)) return call.WrongType(1, ToString(call.type(0)));
  SKEP_TRY(call.Take({call.type(0), call.type(0), Kind::kInt}));
  return RunByName(call, call.type(0), BuildingText([](Row in, std::string& text) {
                     const std::int64_t position = in[2].Integer();
                     const std::int64_t length =
                         in[3].Integer() >= 0 ? in[3].Integer() : LengthOf(in[1]);
                     text += Slice(in[0], 1, static_cast<std::int32_t>(position - 1));
                     text += in[1].Text();
                     text += Slice(in[0], static_cast<std::int32_t>(position + length), INT32_MAX);
                   }));
}

Result<Expr> Pad(Call& call) {
  const bool is_binary =
      call.type(0).kind == Kind::kBinary && CommonTextKind(call, 2) == Kind::kBinary;
  const Kind kind = is_binary ? Kind::kBinary : Kind::kString;
  SKEP_TRY(call.Take({kind, Kind::kInt, kind}));
  const std::string_view usual(is_binary ? "\0" : " ", 1);
  return RunByName(
      call, kind,
      [usual, is_left = call.name == "lpad", text = std::string()](Row in, Slot out) mutable {
        const std::string_view pad = in.size() > 2 ? in[2].Text() : usual;
        const std::int64_t missing = in[1].Integer() - LengthOf(in[0]);
        if (IsBinary(in[0]) ? in[1].Integer() < 0 : missing < INT32_MIN)
          return out.Fail("the length is negative");
        if (missing <= 0 || pad.empty()) return out.SetText(Slice(in[0], 1, in[1].Integer()));
        const std::int64_t length = in.size() > 2 ? LengthOf(in[2]) : 1;
        const std::string_view rest = in.size() > 2 ? Slice(in[2], 1, missing % length) : "";
        if (!CheckTextSize(missing / length * pad.size() + rest.size() + in[0].Text().size(), out))
          return;
        text.assign(is_left ? "" : in[0].Text());
        for (std::int64_t i = missing / length; i > 0; --i) text += pad;
        text += rest;
        if (is_left) text += in[0].Text();
        out.SetText(text);
      });
}

std::string_view TrimStart(std::string_view text, std::string_view characters) {
  while (!text.empty()) {
    const std::size_t size = SkipCharacters(text, 1);
    if (!characters.contains(text.substr(0, size))) break;
    text.remove_prefix(size);
  }
  return text;
}

std::string_view TrimEnd(std::string_view text, std::string_view characters) {
  while (!text.empty()) {
    std::size_t last = text.size() - 1;
    while (IsTrailByte(text[last])) --last;
    if (!characters.contains(text.substr(last))) break;
    text = text.substr(0, last);
  }
  return text;
}

Result<Expr> TrimEnds(Call& call) {
  SKEP_TRY(call.Take({Kind::kString}));
  if (call.name != "btrim") std::ranges::reverse(call.args);
  return RunByName(call, Kind::kString,
                   [start = call.name != "rtrim", end = call.name != "ltrim"](Row in, Slot out) {
                     const std::string_view characters = in.size() > 1 ? in[1].Text() : " ";
                     const std::string_view text =
                         start ? TrimStart(in[0].Text(), characters) : in[0].Text();
                     out.SetText(end ? TrimEnd(text, characters) : text);
                   });
}

// The delimiters that it counts may overlap.
std::string_view UpToDelimiter(std::string_view text, std::string_view delimiter,
                               std::int64_t count) {
  if (delimiter.empty() || count == 0) return "";
  if (count > 0) {
    std::size_t at = text.find(delimiter);
    while (--count > 0 && at != std::string_view::npos) at = text.find(delimiter, at + 1);
    return text.substr(0, at);
  }
  std::size_t at = text.size();
  for (; count < 0; ++count) {
    if (at == 0 || (at = text.rfind(delimiter, at - 1)) == std::string_view::npos) return text;
  }
  return text.substr(at + delimiter.size());
}

Result<Expr> SubstringIndex(Call& call) {
  SKEP_TRY(call.Take({Kind::kString, Kind::kString, Kind::kInt}));
  return RunByName(call, Kind::kString, [](Row in, Slot out) {
    if (in[2].Integer() == INT32_MIN && !in[1].Text().empty())
      return out.Fail("the count is too low");
    out.SetText(UpToDelimiter(in[0].Text(), in[1].Text(), in[2].Integer()));
  });
}

Result<Expr> SplitPart(Call& call) {
  SKEP_TRY(call.Take({Kind::kString, Kind::kString, Kind::kInt}));
  return RunByName(
      call, Kind::kString, [parts = std::vector<std::string_view>()](Row in, Slot out) mutable {
        const std::int64_t number = in[2].Integer();
        if (number == 0) return out.Fail("there is no part 0: the first is 1, and the last is -1");
        if (number == INT32_MIN) return out.Fail("the number of the part is too low");
        std::string_view text = in[0].Text();
        const std::string_view delimiter = in[1].Text();
        parts.clear();
        while (!delimiter.empty() && std::ssize(parts) != number) {
          const std::size_t at = text.find(delimiter);
          if (at == std::string_view::npos) break;
          parts.push_back(text.substr(0, at));
          text.remove_prefix(at + delimiter.size());
        }
        parts.push_back(text);
        const std::int64_t index = number > 0 ? number - 1 : std::ssize(parts) + number;
        out.SetText(index >= 0 && index < std::ssize(parts) ? parts[index] : "");
      });
}

}  // namespace

std::vector<Function> SliceFunctions() {
  return {
      {"length|len|char_length|character_length", 1, 1, Length},
      {"octet_length|bit_length", 1, 1, StoredLength},
      {"substring|substr", 2, 3, Substring},
      {"left", 2, 2, Left},
      {"right", 2, 2, Right},
      {"overlay", 3, 4, Overlay},
      {"lpad|rpad", 2, 3, Pad},
      {"trim|ltrim|rtrim|btrim", 1, 2, TrimEnds},
      {"substring_index", 3, 3, SubstringIndex},
      {"split_part", 3, 3, SplitPart},
  };
}

}  // namespace skep::query
