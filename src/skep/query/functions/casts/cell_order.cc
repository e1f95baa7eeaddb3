#include "skep/query/functions/casts/cell_order.h"

#include <algorithm>
#include <cmath>
#include <functional>

namespace skep::query {
namespace {

std::weak_ordering OrderOfReals(double a, double b) {
  if (a < b) return std::weak_ordering::less;
  if (a > b) return std::weak_ordering::greater;
  return std::isnan(a) <=> std::isnan(b);
}

std::weak_ordering OrderOfLists(Cell a, Cell b) {
  for (std::size_t i = 0; i < std::min(a.size(), b.size()); ++i) {
    auto order = Compare(a.element(i), b.element(i));
    if (std::is_eq(order) && a.type().kind == Kind::kMap) order = Compare(a.value(i), b.value(i));
    if (std::is_neq(order)) return order;
  }
  return a.size() <=> b.size();
}

}  // namespace

std::weak_ordering Compare(Cell a, Cell b) {
  if (a.is_null() || b.is_null()) return b.is_null() <=> a.is_null();
  switch (a.type().kind) {
    case Kind::kBoolean:
      return a.Boolean() <=> b.Boolean();
    case Kind::kFloat:
    case Kind::kDouble:
      return OrderOfReals(a.Real(), b.Real());
    case Kind::kString:
    case Kind::kBinary:
      return a.Text() <=> b.Text();
    case Kind::kArray:
    case Kind::kMap:
      return OrderOfLists(a, b);
    case Kind::kStruct:
      for (std::size_t i = 0; i < a.type().children.size(); ++i) {
        if (const auto order = Compare(a.field(i), b.field(i)); std::is_neq(order)) return order;
      }
      return std::weak_ordering::equivalent;
    default:
      return a.Unscaled() <=> b.Unscaled();
  }
}

std::size_t CellHash::operator()(Cell cell) const {
  if (cell.is_null()) return 0;
  std::size_t hash = 1;
  const auto add = [&](std::size_t part) { hash = (hash * 0x9E3779B97F4A7C15) + part; };
  switch (cell.type().kind) {
    case Kind::kBoolean:
      return cell.Boolean() ? 2 : 1;
    case Kind::kFloat:
    case Kind::kDouble:
      return std::isnan(cell.Real()) ? 1 : std::hash<double>()(cell.Real());
    case Kind::kString:
    case Kind::kBinary:
      return std::hash<std::string_view>()(cell.Text());
    case Kind::kArray:
    case Kind::kMap:
      for (std::size_t i = 0; i < cell.size(); ++i) add((*this)(cell.element(i)));
      return hash;
    case Kind::kStruct:
      for (std::size_t i = 0; i < cell.type().children.size(); ++i) add((*this)(cell.field(i)));
      return hash;
    default:
      add(static_cast<std::size_t>(cell.Unscaled() >> 64));
      add(static_cast<std::size_t>(cell.Unscaled()));
      return hash;
  }
}

}  // namespace skep::query
