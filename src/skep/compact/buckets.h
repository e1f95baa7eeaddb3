#pragma once

#include <optional>
#include <string>
#include <vector>

#include "skep/compact/left_file.h"
#include "skep/compact/plan.h"
#include "skep/schema/buckets.h"
#include "skep/table/listing.h"

// What a table's buckets add to the planning of merges.
namespace skep {

// Leaves out the files whose names show none. Without buckets, all files are one group.
std::vector<MergeGroup> SplitByBucket(const Bucketing& buckets, MergeGroup files);

// For a partition that was bucketed in another way than its table is now, and so is left whole.
std::optional<LeftFile> LeaveOtherBuckets(const Table& table, const Partition& partition);

// Where a directory has as many files as its table has buckets, Hive takes the first file by name
// for the first bucket, and so on, and trusts that their rows were hashed as the table says. If
// that would be false after the merges that `planned` has for `folder`, this takes a file out of
// them.
void AvoidFalseBuckets(const TableDefinition& table, const Partition& partition,
                       const std::string& folder, std::vector<RunCutter>& planned);

}  // namespace skep
