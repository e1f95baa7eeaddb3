#pragma once

#include <span>

#include <cstddef>
#include <string>
#include "skep/base/result.h"

namespace skep {

inline constexpr std::size_t kMostObstacles = 100;  // That an error lists.

// Puts the line of a script before the error's place, unless it has one.
void PlaceOnLine(int line, Error& error);
void AddState(const std::string& state, Error& error);

// One error that lists them all, and has the code of the first. There must be one.
Error JoinObstacles(std::span<const Error> obstacles);

}  // namespace skep
