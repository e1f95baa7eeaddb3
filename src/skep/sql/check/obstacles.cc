#include "skep/sql/check/obstacles.h"

#include <algorithm>

#include <fmt/format.h>

#include "skep/base/text.h"

namespace skep {

void PlaceOnLine(int line, Error& error) {
  if (error.at.starts_with("line ")) return;
  error.at = fmt::format("line {}{}{}", line, error.at.empty() ? "" : "; ", error.at);
}

void AddState(const std::string& state, Error& error) {
  error.state += (error.state.empty() ? "" : "; ") + state;
}

Error JoinObstacles(std::span<const Error> obstacles) {
  constexpr std::size_t kMostListed = 100;
  if (obstacles.size() == 1) return obstacles.front();
  Error all{.code = obstacles.front().code,
            .message = "the script has " + Count(std::ssize(obstacles), "obstacle")};
  for (const Error& obstacle : obstacles.first(std::min(obstacles.size(), kMostListed))) {
    // The place may go on with an excerpt.
    const std::size_t end = std::min(obstacle.at.find('\n'), obstacle.at.size());
    all.message += fmt::format("\n  {}: {}{}", obstacle.at.substr(0, end), obstacle.message,
                               obstacle.at.substr(end));
    if (!obstacle.hint.empty()) all.message += "\n    hint: " + obstacle.hint;
  }
  if (obstacles.size() > kMostListed)
    all.message += fmt::format("\n  and {} more", obstacles.size() - kMostListed);
  return all;
}

}  // namespace skep
