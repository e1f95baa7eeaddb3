#include "skep/sql/check/obstacles.h"

#include <algorithm>

#include <fmt/format.h>

namespace skep {

void PlaceOnLine(int line, Error& error) {
  // That is a place in an option which the statement was turned into, and not in the script.
  if (error.code == ErrorCode::kUsage && error.at.starts_with("line 1, column")) error.at.clear();
  if (error.at.starts_with("line ")) return;
  error.at = fmt::format("line {}{}{}", line, error.at.empty() ? "" : "; ", error.at);
}

void AddState(const std::string& state, Error& error) {
  error.state += (error.state.empty() ? "" : "; ") + state;
}

Error JoinObstacles(std::span<const Error> obstacles) {
  if (obstacles.size() == 1) return obstacles.front();
  const bool has_more = obstacles.size() > kMostObstacles;
  if (has_more) obstacles = obstacles.first(kMostObstacles);
  Error all{.code = obstacles.front().code,
            .message = fmt::format("the script has {}{} obstacles", has_more ? "more than " : "",
                                   obstacles.size())};
  for (const Error& obstacle : obstacles) {
    // The place may go on with an excerpt.
    const std::size_t end = std::min(obstacle.at.find('\n'), obstacle.at.size());
    all.message += fmt::format("\n  {}: {}{}", obstacle.at.substr(0, end), obstacle.message,
                               obstacle.at.substr(end));
    if (!obstacle.hint.empty()) all.message += "\n    hint: " + obstacle.hint;
  }
  return all;
}

}  // namespace skep
