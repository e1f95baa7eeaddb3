#include "skep/storage/path.h"

#include <algorithm>
#include <cctype>

#include "skep/base/text.h"

namespace skep {

bool IsWhole(std::string_view path) { return path.starts_with('/') || path.contains("://"); }

std::string_view RootOf(std::string_view path) {
  constexpr std::string_view kSeparator = "://";
  const auto scheme_end = path.find(kSeparator);
  if (scheme_end == std::string_view::npos || path.find('/') != scheme_end + 1) return {};
  return path.substr(0, path.find('/', scheme_end + kSeparator.size()));
}

std::string_view BelowRoot(std::string_view path) { return path.substr(RootOf(path).size()); }

std::string JoinPath(std::string_view directory, std::string_view relative) {
  if (IsWhole(relative)) return std::string(relative);
  std::string path(directory);
  if (!path.empty() && !relative.empty() && path.back() != '/') path += '/';
  return path.append(relative);
}

std::string ParentOf(std::string_view path) {
  const auto slash = path.rfind('/');
  if (slash == std::string_view::npos || path == "/" || path == RootOf(path)) return {};
  return std::string(path.substr(0, slash == 0 ? 1 : slash));
}

std::string_view NameOf(std::string_view path) { return path.substr(path.rfind('/') + 1); }

std::string ExtensionOf(std::string_view name) {
  const auto is_word = [](unsigned char c) { return std::isalnum(c) != 0 || c == '_'; };
  const std::vector<std::string_view> parts = Split(name, '.');
  std::string extension;
  for (std::size_t i = parts.size() - 1; i > 0 && i + 2 >= parts.size(); --i) {
    if (!std::ranges::all_of(parts[i], is_word)) break;
    extension.insert(0, "." + std::string(parts[i]));
  }
  return extension;
}

bool IsWithin(std::string_view path, std::string_view directory) {
  return path.starts_with(directory) && (path.size() == directory.size() ||
                                         directory.ends_with('/') || path[directory.size()] == '/');
}

bool IsHiddenName(std::string_view name) { return name.starts_with('.') || name.starts_with('_'); }

}  // namespace skep
