#pragma once

#include <map>
#include <string>

#include "skep/base/result.h"

namespace skep {

using SiteProperties = std::map<std::string, std::string>;

// Reads a local file of Hadoop's or Hive's settings, such as core-site.xml.
Result<SiteProperties> ReadSiteFile(const std::string& path);

}  // namespace skep
