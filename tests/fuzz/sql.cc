#include <cstddef>
#include <cstdint>

#include "skep/sql/parser.h"

extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
  const auto script = skep::ParseScript({reinterpret_cast<const char*>(data), size});
  skep::Check(script || script.Is(skep::ErrorCode::kBadInput), "a bad script is bad input");
  if (!script) return 0;
  for (const skep::Statement& statement : *script) {
    const auto* create = std::get_if<skep::CreateTableStatement>(&statement.body);
    if (create == nullptr || create->like || create->query) continue;
    const auto stored = skep::ParseDefinition(skep::ToJson(create->table.definition));
    skep::Check(stored && *stored == create->table.definition, "a definition survives storage");
  }
  return 0;
}
