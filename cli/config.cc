#include "skep/ops/config.h"

#include <fmt/format.h>

#include "flags.h"
#include "output.h"
#include "skep/base/text.h"

namespace skep::cli {
namespace {

class ConfigCommand final : public Command {
  Help help() const override {
    return {"config",
            "Show or change a table's settings",
            {"skep config web.clicks", "skep config web.clicks retain=7d codec=zstd",
             "skep config web.clicks retain="}};
  }

  void Declare(Arguments& arguments) override {
    DeclareTable(arguments, options_.table);
    arguments.List("SETTING", "", options_.assignments, "KEY=VALUE, or KEY= for the default",
                   /*optional=*/true);
  }

  Result<void> Run(const Invocation& invocation) override {
    SKEP_ASSIGN(const ConfigSummary summary, Config(invocation.context, options_));
    Record settings;
    std::vector<std::string> lines;
    for (const auto& [key, value] : summary.settings) {
      settings.Text(key, value);
      lines.push_back(fmt::format("{}={}", key, value));
    }
    Print(invocation,
          Record("summary")
              .Text("table", summary.table)
              .Object("settings", settings)
              .Number("commit", summary.commit)
              .Flag("dry_run", invocation.context.dry_run),
          Join(lines, "\n"));
    return {};
  }

  ConfigOptions options_;
};

}  // namespace

std::unique_ptr<Command> MakeConfig() { return std::make_unique<ConfigCommand>(); }

}  // namespace skep::cli
