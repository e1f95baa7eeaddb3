#include "command.h"

#include <fmt/format.h>
#include <CLI/CLI.hpp>

#include "skep/base/text.h"

namespace skep::cli {
namespace {

bool IsPositional(const std::string& name) { return !name.starts_with('-'); }

void DeclareCommonFlags(CLI::App& app, Invocation& invocation, std::int64_t& threads) {
  Context& context = invocation.context;
  app.option_defaults()->group("Common options");
  Arguments arguments(app);
  arguments.Text("--warehouse", "DIR", context.warehouse,
                 "The embedded catalog (default: $SKEP_WAREHOUSE, else ./warehouse)");
  arguments.Text("--metastore", "URI", context.metastore,
                 "thrift://HOST:PORT, with commas between several (default: $SKEP_METASTORE, else "
                 "hive-site.xml)");
  arguments.Size("--memory", context.memory_bytes, "Memory budget (default: 1GiB)");
  arguments.Number("--threads", threads, "Worker threads (default: one a core)");
  arguments.Switch("--dry-run", context.dry_run, "Show what would happen, and change nothing");
  arguments.Switch("--json", invocation.json, "Print JSON lines, the last a summary");
}

// CLI11 names what it did not expect, but suggests nothing.
Failure Unexpected(CLI::App& app, const std::string& word) {
  std::vector<std::string> known;
  for (const CLI::App* command : app.get_subcommands({})) known.push_back(command->get_name());
  for (const CLI::Option* option : app.get_options()) known.push_back(option->get_name());
  std::string hint = DidYouMean(word.substr(0, word.find('=')), known);
  if (hint.empty()) {
    hint = fmt::format("see `skep {}--help`", app.get_parent() ? app.get_name() + " " : "");
  }
  return Fail(ErrorCode::kUsage, "unexpected " + Quote(word), hint);
}

}  // namespace

void Arguments::Text(const std::string& name, const std::string& placeholder, std::string& value,
                     const std::string& help, bool optional) {
  app_.add_option(name, value, help)
      ->type_name(placeholder)
      ->required(IsPositional(name) && !optional);
}

void Arguments::List(const std::string& name, const std::string& placeholder,
                     std::vector<std::string>& values, const std::string& help, bool optional) {
  app_.add_option(name, values, help)
      ->type_name(placeholder)
      ->required(IsPositional(name) && !optional)
      ->allow_extra_args(IsPositional(name));
}

void Arguments::Switch(const std::string& name, bool& value, const std::string& help) {
  app_.add_flag(name, value, help);
}

void Arguments::Parsed(const std::string& name, const std::string& placeholder,
                       const std::string& help,
                       std::function<Result<void>(const std::string&)> parse) {
  const auto take = [name, parse = std::move(parse)](const std::string& text) {
    if (const auto parsed = parse(text); !parsed) {
      throw CLI::ValidationError(name, parsed.error().message);
    }
  };
  app_.add_option_function<std::string>(name, take, help)
      ->type_name(placeholder)
      ->required(IsPositional(name));
}

void Arguments::Size(const std::string& name, std::int64_t& bytes, const std::string& help) {
  Parsed(name, "SIZE", help, [&bytes](const std::string& text) -> Result<void> {
    SKEP_ASSIGN(bytes, ParseSize(text));
    if (bytes == 0) return Fail(ErrorCode::kUsage, "the size cannot be 0");
    return {};
  });
}

void Arguments::Time(const std::string& name, Duration& duration, const std::string& help) {
  Parsed(name, "DURATION", help, [&duration](const std::string& text) -> Result<void> {
    SKEP_ASSIGN(duration, ParseDuration(text));
    return {};
  });
}

void Arguments::Time(const std::string& name, std::optional<Duration>& duration,
                     const std::string& help) {
  Parsed(name, "DURATION", help, [&duration](const std::string& text) -> Result<void> {
    SKEP_ASSIGN(duration, ParseDuration(text));
    return {};
  });
}

void Arguments::Number(const std::string& name, std::int64_t& number, const std::string& help) {
  Parsed(name, "N", help, [&number](const std::string& text) -> Result<void> {
    number = ParseInteger(text).value_or(0);
    if (number <= 0)
      return Fail(ErrorCode::kUsage, Quote(text) + " is not a positive whole number");
    return {};
  });
}

void Arguments::Table(std::string& table) {
  Text("TABLE", "", table, "db.table, or a location if it has a slash");
}

Result<Command*> ParseCommandLine(int argc, const char* const* argv,
                                  const std::vector<std::unique_ptr<Command>>& commands,
                                  Invocation& invocation) {
  constexpr std::int64_t kMostThreads = 1024;
  invocation.context.warehouse.clear();
  CLI::App app("skep writes plain Hive tables, fast and without losing them.", "skep");
  app.set_version_flag("--version", "skep " SKEP_VERSION);
  app.require_subcommand(0, 1);
  app.allow_extras();
  std::int64_t threads = 0;
  for (const auto& command : commands) {
    const Command::Help help = command->help();
    CLI::App& subcommand = *app.add_subcommand(help.name, help.summary);
    subcommand.footer("Example:\n  " + help.example);
    subcommand.get_formatter()->enable_footer_formatting(false);
    Arguments arguments(subcommand);
    command->Declare(arguments);
    DeclareCommonFlags(subcommand, invocation, threads);
  }
  DeclareCommonFlags(app, invocation, threads);
  try {
    app.parse(argc, argv);
  } catch (const CLI::Success& request) {
    app.exit(request);
    return nullptr;
  } catch (const CLI::ParseError& error) {
    const auto chosen = app.get_subcommands();
    return Fail(
        ErrorCode::kUsage, error.what(),
        fmt::format("see `skep {}--help`", chosen.empty() ? "" : chosen[0]->get_name() + " "));
  }
  if (!app.remaining().empty()) return Unexpected(app, app.remaining()[0]);
  if (app.get_subcommands().empty()) {
    return Fail(ErrorCode::kUsage, "no command given", "see `skep --help`");
  }
  CLI::App& chosen = *app.get_subcommands()[0];
  for (const std::string& word : chosen.remaining()) {
    if (word != "--") return Unexpected(chosen, word);
  }
  SKEP_TRY(invocation.context.ChooseCatalog());
  invocation.context.threads = static_cast<int>(std::min(threads, kMostThreads));
  const auto name_of = [](const auto& command) { return command->help().name; };
  return std::ranges::find(commands, chosen.get_name(), name_of)->get();
}

}  // namespace skep::cli
