#include "skep/query/engine/kernel.h"

#include <algorithm>
#include <new>

#include <simdjson.h>

#include "skep/base/text.h"
#include "skep/query/engine/kernel_function.h"

namespace skep::query {

using duckdb::api;

void Slot::SetNull() const {
  if (vector_->validity == nullptr) {
    api().vector_ensure_validity_writable(vector_->handle);
    vector_->validity = api().vector_get_validity(vector_->handle);
  }
  vector_->validity[row_ / 64] &= ~(std::uint64_t{1} << (row_ % 64));
  // DuckDB looks at the fields and at the length without asking.
  if (type().kind == Kind::kStruct) {
    for (std::size_t i = 0; i < vector_->children.size(); ++i) field(i).SetNull();
  } else if (type().is_nested()) {
    Begin();
  }
}

void Slot::SetUnscaled(Int128 value) const {
  if (vector_->width != sizeof value) return SetInteger(static_cast<std::int64_t>(value));
  std::memcpy(&vector_->At<char>(row_ * sizeof value), &value, sizeof value);
}

void Slot::SetText(std::string_view text) const {
  // Spark's limit, and one that DuckDB's lengths hold.
  if (text.size() > INT32_MAX) {
    SetNull();
    return Fail("a value would be longer than 2 GiB");
  }
  api().unsafe_vector_assign_string_element_len(vector_->handle, row_,
                                                text.empty() ? "" : text.data(), text.size());
}

void Slot::SetUncheckedBytes(std::string_view bytes) const {
  if (type().kind != Kind::kString || simdjson::validate_utf8(bytes)) return SetText(bytes);
  SetNull();
  Fail("the string " + Quote(bytes) + " would not be valid UTF-8; keep it as BINARY, or use hex()");
}

void Slot::Set(Cell from) const {
  if (from.is_null()) return SetNull();
  switch (type().kind) {
    case Kind::kDecimal:
      return SetUnscaled(from.Unscaled());
    case Kind::kFloat:
    case Kind::kDouble:
      return SetReal(from.Real());
    case Kind::kString:
    case Kind::kBinary:
      return SetText(from.Text());
    case Kind::kArray:
      Begin();
      for (std::size_t i = 0; i < from.size(); ++i) Append().Set(from.element(i));
      return;
    case Kind::kMap:
      Begin();
      for (std::size_t i = 0; i < from.size(); ++i) {
        const Entry entry = AppendEntry();
        entry.key.Set(from.key(i));
        entry.value.Set(from.value(i));
      }
      return;
    case Kind::kStruct:
      for (std::size_t i = 0; i < vector_->children.size(); ++i) field(i).Set(from.field(i));
      return;
    default:
      return SetInteger(from.Integer());
  }
}

void Slot::Begin() const { vector_->At<OpenVector::List>(row_) = {vector_->used, 0}; }

std::size_t Slot::Grow() const {
  if (vector_->used == vector_->capacity) {
    constexpr std::size_t kFewest = 2048;
    vector_->capacity = std::max(vector_->capacity * 2, kFewest);
    if (api().list_vector_reserve(vector_->handle, vector_->capacity) != 0) throw std::bad_alloc();
    PointAt(vector_->handle, type(), *vector_);
  }
  ++vector_->At<OpenVector::List>(row_).length;
  return vector_->used++;
}

Slot Slot::Append() const {
  const std::size_t row = Grow();
  return {vector_->children[0], row, *fault_};
}

Slot::Entry Slot::AppendEntry() const {
  const std::size_t row = Grow();
  return {{vector_->children[0], row, *fault_}, {vector_->children[1], row, *fault_}};
}

void Slot::Stop(std::string message, bool only_in_ansi) const {
  if (fault_->is_set) return;
  fault_->is_set = true;
  fault_->only_in_ansi = only_in_ansi;
  fault_->message = std::move(message);
}

}  // namespace skep::query
