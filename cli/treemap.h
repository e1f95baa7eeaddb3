#pragma once

#include <span>
#include <vector>

namespace skep::cli {

struct Box {
  double x = 0;
  double y = 0;
  double width = 0;
  double height = 0;
};

// Divides `whole` in proportion to `weights`, which are positive and fall, into boxes that are
// close to square (Bruls, Huizing and van Wijk, "Squarified Treemaps").
std::vector<Box> Squarify(std::span<const double> weights, Box whole);

}  // namespace skep::cli
