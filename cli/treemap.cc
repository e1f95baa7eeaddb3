#include "treemap.h"

#include <algorithm>
#include <numeric>

namespace skep::cli {

std::vector<Box> Squarify(std::span<const double> weights, Box whole) {
  std::vector<Box> boxes;
  for (double rest = std::reduce(weights.begin(), weights.end()); !weights.empty();) {
    // Each row lies along the shorter side, and grows while that makes its boxes squarer.
    const bool is_wide = whole.width >= whole.height;
    const double length = is_wide ? whole.height : whole.width;
    const double depth = is_wide ? whole.width : whole.height;
    const auto worst_aspect = [&](std::size_t count, double sum) {
      const double thickness = depth * sum / rest;
      return std::max(length * weights[0] / sum / thickness,
                      thickness / (length * weights[count - 1] / sum));
    };
    std::size_t count = 1;
    double sum = weights[0];
    while (count < weights.size() &&
           worst_aspect(count + 1, sum + weights[count]) <= worst_aspect(count, sum))
      sum += weights[count++];

    const double thickness = depth * sum / rest;
    double along = 0;
    for (const double weight : weights.first(count)) {
      const double share = length * weight / sum;
      boxes.push_back(is_wide ? Box{whole.x, whole.y + along, thickness, share}
                              : Box{whole.x + along, whole.y, share, thickness});
      along += share;
    }
    (is_wide ? whole.x : whole.y) += thickness;
    (is_wide ? whole.width : whole.height) -= thickness;
    rest -= sum;
    weights = weights.subspan(count);
  }
  return boxes;
}

}  // namespace skep::cli
