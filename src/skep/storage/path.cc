#include "skep/storage/path.h"

namespace skep {

std::string JoinPath(std::string_view directory, std::string_view relative) {
  std::string path(directory);
  if (!path.empty() && !relative.empty() && path.back() != '/') path += '/';
  return path.append(relative);
}

std::string ParentOf(std::string_view path) {
  const auto slash = path.rfind('/');
  if (slash == std::string_view::npos || path == "/") return {};
  return std::string(path.substr(0, slash == 0 ? 1 : slash));
}

std::string_view NameOf(std::string_view path) { return path.substr(path.rfind('/') + 1); }

bool IsWithin(std::string_view path, std::string_view directory) {
  return path.starts_with(directory) && (path.size() == directory.size() ||
                                         directory.ends_with('/') || path[directory.size()] == '/');
}

bool IsHiddenName(std::string_view name) { return name.starts_with('.') || name.starts_with('_'); }

}  // namespace skep
