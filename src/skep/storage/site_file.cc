#include "skep/storage/site_file.h"

#include <sstream>

#include <fmt/format.h>
#include <boost/property_tree/xml_parser.hpp>

#include "skep/base/text.h"
#include "skep/storage/files.h"
#include "skep/storage/local_store.h"

namespace skep {

Result<SiteProperties> ReadSiteFile(const std::string& path) {
  namespace tree = boost::property_tree;
  SKEP_ASSIGN(const std::string xml, ReadFile(*MakeLocalStore(), path));
  try {
    std::istringstream input(xml);
    tree::ptree document;
    tree::read_xml(input, document, tree::xml_parser::no_comments);
    SiteProperties properties;
    for (const auto& [tag, element] : document.get_child("configuration")) {
      if (tag == "property")
        properties[std::string(Trim(element.get("name", "")))] = Trim(element.get("value", ""));
    }
    return properties;
  } catch (const tree::xml_parser_error& error) {
    return Fail(ErrorCode::kBadInput, fmt::format("{} is not XML in UTF-8: {} in line {}", path,
                                                  error.message(), error.line()));
  } catch (const tree::ptree_error&) {
    return Fail(ErrorCode::kBadInput, path + " has no <configuration>");
  }
}

}  // namespace skep
