#pragma once

#include <cstdint>
#include <functional>
#include <string>
#include <vector>

#include "skep/compact/left_file.h"
#include "skep/compact/plan.h"
#include "skep/merge/merger.h"
#include "skep/schema/buckets.h"

namespace skep {

struct SurveyRules {
  FileFormat format = FileFormat::kText;
  Bucketing buckets;
  bool recompress = false;   // A file of another codec is stale.
  bool mend_blocks = false;  // So is one of many tiny row groups or stripes.
  bool no_header = false;    // Equal first lines are rows.
  // They are the table's, so only those go together that have the same readers.
  bool keeps_access = true;
  int threads = 0;  // 0 for as many as the storage is worth.
  // A further check of each file, from any thread. May be null.
  std::function<Result<void>(const MergeFile&)> admit;
};

struct SurveyedFiles {
  std::vector<MergeGroup> groups;  // Files keep their order.
  std::vector<LeftFile> left;
  std::vector<ApartGroup> apart;  // All groups but the largest of each bucket.
  std::int64_t blocks = 0;
  std::int64_t tiny_blocks = 0;
};

// Why `error`, met while reading `path`, leaves that file alone. Any other error is returned.
Result<LeftFile> Leave(const std::string& path, const Error& error);

// Looks at the files of one directory, side by side. One that has gone meanwhile is left out.
Result<SurveyedFiles> SurveyFiles(Store& store, const FormatMerger& merger, MergeGroup files,
                                  const SurveyRules& rules);

}  // namespace skep
