#pragma once

#include <string>
#include <string_view>

namespace skep {

// A path is an absolute local path or a URI such as hdfs://host/dir, with no final slash. Its
// segments are plain text, never percent-encoded; a Store encodes them for its protocol.

// Whether it is absolute, or a URI.
bool IsWhole(std::string_view path);

// "hdfs://host" of "hdfs://host/dir". Empty for a local path.
std::string_view RootOf(std::string_view path);
// The rest of it.
std::string_view BelowRoot(std::string_view path);

// Either side may be empty. If `relative` is whole after all, it is the result.
std::string JoinPath(std::string_view directory, std::string_view relative);

// The parent of "/a" is "/". That of "/", of a URI's root, and of a single relative segment, is
// empty.
std::string ParentOf(std::string_view path);
std::string_view NameOf(std::string_view path);

// The last two parts of a file's name, such as ".csv.gz". Readers of text choose the codec by it.
std::string ExtensionOf(std::string_view name);

// Whether `path` is `directory` or lies below it.
bool IsWithin(std::string_view path, std::string_view directory);

// Whether Hive skips a file or directory of this name.
bool IsHiddenName(std::string_view name);

}  // namespace skep
