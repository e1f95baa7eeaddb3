#include "skep/catalog/hive_site.h"

#include <cstdlib>

#include <fmt/format.h>

#include "skep/base/text.h"
#include "skep/storage/path.h"
#include "skep/storage/site_file.h"

namespace skep {
namespace {

constexpr const char* kUseFlag = "mend the file, or pass --metastore or --warehouse";

}  // namespace

Result<std::string> FindConfiguredMetastore() {
  for (const char* variable : {"HIVE_CONF_DIR", "SPARK_CONF_DIR"}) {
    const char* directory = std::getenv(variable);
    if (directory == nullptr || *directory == '\0') continue;
    const std::string path = JoinPath(directory, "hive-site.xml");
    auto read = ReadSiteFile(path);
    if (read.Is(ErrorCode::kNotFound)) continue;
    if (!read) return Fail(read.error().code, read.error().message, kUseFlag);
    SiteProperties& site = *read;
    // Hive 3 added the name without the prefix.
    std::string uris = site["metastore.thrift.uris"];
    if (uris.empty()) uris = site["hive.metastore.uris"];
    if (uris.empty())
      return Fail(ErrorCode::kBadInput, path + " does not set hive.metastore.uris", kUseFlag);
    if (uris.contains("${")) {
      return Fail(ErrorCode::kBadInput,
                  fmt::format("{} names the metastore with a variable: {}", path, Quote(uris)),
                  kUseFlag);
    }
    return uris;
  }
  return {};
}

}  // namespace skep
