#pragma once

#include <string>

#include "skep/merge/parquet/footer.h"
#include "skep/merge/traits.h"

namespace skep::parquet_merge {

// On what terms a file's footer stays true of a merged file.
struct MergeTerms {
  // Equal for footers of which any can stand for the others: they have one schema, one class of
  // writer, the same keys, among which are those for calendars and time zones, and the same pandas
  // categories.
  MergeTraits traits;
  // Why its readers depend on how its pages are encoded, as a clause; empty if they do not. Such
  // row groups can only be copied.
  std::string copy_reason;
};

// Fails with kRefused if the footer would be true of no merged file.
Result<MergeTerms> ReadMergeTerms(const Footer& footer, InputFile& file, const std::string& name);

}  // namespace skep::parquet_merge
