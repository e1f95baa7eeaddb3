#include "skep/catalog/hive_site.h"

#include <cstdlib>
#include <sstream>

#include <fmt/format.h>
#include <boost/property_tree/xml_parser.hpp>

#include "skep/base/text.h"
#include "skep/schema/table_definition.h"
#include "skep/storage/files.h"
#include "skep/storage/local_store.h"
#include "skep/storage/path.h"

namespace skep {
namespace {

constexpr const char* kUseFlag = "mend the file, or pass --metastore or --warehouse";

Result<Properties> ParseSite(const std::string& xml, const std::string& path) {
  namespace tree = boost::property_tree;
  try {
    std::istringstream input(xml);
    tree::ptree document;
    tree::read_xml(input, document, tree::xml_parser::no_comments);
    Properties properties;
    for (const auto& [tag, element] : document.get_child("configuration")) {
      if (tag == "property")
        properties[std::string(Trim(element.get("name", "")))] = Trim(element.get("value", ""));
    }
    return properties;
  } catch (const tree::xml_parser_error& error) {
    return Fail(
        ErrorCode::kBadInput,
        fmt::format("{} is not XML in UTF-8: {} in line {}", path, error.message(), error.line()),
        kUseFlag);
  } catch (const tree::ptree_error&) {
    return Fail(ErrorCode::kBadInput, path + " has no <configuration>", kUseFlag);
  }
}

}  // namespace

Result<std::string> FindConfiguredMetastore() {
  const auto store = MakeLocalStore();
  for (const char* variable : {"HIVE_CONF_DIR", "SPARK_CONF_DIR"}) {
    const char* directory = std::getenv(variable);
    if (directory == nullptr || *directory == '\0') continue;
    const std::string path = JoinPath(directory, "hive-site.xml");
    const auto xml = ReadFile(*store, path);
    if (xml.Is(ErrorCode::kNotFound)) continue;
    if (!xml) return Failure(xml.error());
    SKEP_ASSIGN(Properties site, ParseSite(*xml, path));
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
