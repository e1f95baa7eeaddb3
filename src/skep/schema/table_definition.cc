#include "skep/schema/table_definition.h"

#include <utility>

namespace skep {

std::string_view ToString(FileFormat format) {
  switch (format) {
    case FileFormat::kParquet:
      return "parquet";
    case FileFormat::kOrc:
      return "orc";
    case FileFormat::kText:
      return "text";
  }
  std::unreachable();
}

}  // namespace skep
