#pragma once

#include <optional>
#include <string_view>

namespace skep::query {

// The parts of a URI as java.net.URI finds them, which follows RFC 2396. They point into its text,
// and keep their escapes.
struct JavaUri {
  using Part = std::optional<std::string_view>;

  // None if Java rejects it.
  static std::optional<JavaUri> Parse(std::string_view text);

  Part scheme;
  Part authority;
  Part user;
  Part host;  // None also if it is no proper host name, such as one with an underscore.
  Part path;
  Part query;
  Part file;  // The path with the query.
  Part fragment;
};

}  // namespace skep::query
