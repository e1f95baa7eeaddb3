#pragma once

#include <functional>
#include <span>
#include <string>
#include <vector>

#include "skep/storage/store.h"

namespace skep {

// One page of a directory's listing, from the first name past `after`.
using ListPage = std::function<Result<std::vector<FileInfo>>(const std::string& directory,
                                                             const std::string& after)>;

// Store::StatAll for a storage that lists in pages. Files that lie close together are found by
// listing. The rest, and so all that are missing, are looked up one by one.
Result<Identities> StatByPages(Store& store, std::span<const std::string> files,
                               const ListPage& list_page);

}  // namespace skep
