#pragma once

#include <map>
#include <string>

namespace skep {

// What a file must have in common with others to be merged with them. Each key is a noun for
// people, such as "writer". A value may be long, and need not be text.
using MergeTraits = std::map<std::string, std::string>;

// Such as: its writer is "a", not "b". Empty if they are equal.
std::string DescribeDifference(const MergeTraits& own, const MergeTraits& other);

}  // namespace skep
