#include "skep/schema/row_order.h"

#include "skep/base/text.h"
#include "skep/schema/lexer.h"

namespace skep {

Result<RowOrder> ParseRowOrder(std::string_view text) {
  RowOrder order;
  Lexer lexer(text, ErrorCode::kUsage);
  if (lexer.AtEnd()) return order;
  do {
    SKEP_ASSIGN(const std::string name, lexer.Identifier("a column's name"));
    order.push_back(
        {.name = ToLower(name), .descending = !lexer.Accept("ASC") && lexer.Accept("DESC")});
  } while (lexer.Accept(","));
  if (!lexer.AtEnd())
    return lexer.Expected(R"(ASC, DESC or ",")", "only whole columns give an order");
  return order;
}

std::string ToString(const RowOrder& order) {
  std::vector<std::string> columns;
  columns.reserve(order.size());
  for (const SortColumn& column : order)
    columns.push_back(QuoteIdentifier(column.name) + (column.descending ? " DESC" : ""));
  return Join(columns, ", ");
}

}  // namespace skep
