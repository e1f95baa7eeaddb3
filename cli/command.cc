#include "command.h"

#include <filesystem>
#include <map>
#include <span>

#include <fmt/format.h>
#include <fmt/ranges.h>
#include <CLI/CLI.hpp>

#include "completion.h"
#include "flag_file.h"
#include "output.h"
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
                 "thrift://HOST:PORT, with commas between several, or glue:// (default: "
                 "$SKEP_METASTORE, else hive-site.xml)");
  arguments.NonEmpty("--keytab", "FILE", invocation.keytab,
                     "Get Kerberos tickets from this file, and renew them");
  arguments.NonEmpty("--principal", "NAME", invocation.principal,
                     "Whose tickets (default: the keytab's first)");
  arguments.Size("--memory", context.memory_bytes, "Memory budget (default: 1GiB)");
  arguments.Number("--threads", threads, "Worker threads (default: one a core)");
  arguments.Switch("--dry-run", context.dry_run, "Show what would happen, and change nothing");
  arguments.Switch("--json", invocation.json, "Print JSON lines, the last a summary");
}

void ShowExamples(CLI::App& app, const std::vector<std::string>& examples) {
  app.footer("Examples:\n  " + Join(examples, "\n  "));
  app.get_formatter()->enable_footer_formatting(false);
}

CLI::App& AddCommand(CLI::App& app, const Command::Help& help) {
  CLI::App& command = *app.add_subcommand(help.name, help.summary);
  ShowExamples(command, help.examples);
  return command;
}

Syntax SyntaxOf(const CLI::App& app) {
  Syntax syntax{.name = app.get_name(), .summary = app.get_description()};
  for (const CLI::Option* option : app.get_options()) {
    const std::string placeholder = option->get_type_name();
    if (!option->nonpositional()) syntax.placeholder = placeholder;
    const auto add = [&](const std::string& name) {
      syntax.flags.push_back(
          {.name = name, .placeholder = placeholder, .help = option->get_description()});
    };
    for (const std::string& name : option->get_snames()) add("-" + name);
    for (const std::string& name : option->get_lnames()) add("--" + name);
  }
  for (const CLI::App* command : app.get_subcommands({}))
    syntax.commands.push_back(SyntaxOf(*command));
  return syntax;
}

std::string SeeHelp(const CLI::App& app) {
  return fmt::format("see `skep {}--help`",
                     app.get_parent() != nullptr ? app.get_name() + " " : "");
}

// CLI11 names what it did not expect, but suggests nothing.
Failure Unexpected(CLI::App& app, const std::string& word) {
  std::vector<std::string> known;
  for (const CLI::App* command : app.get_subcommands({})) known.push_back(command->get_name());
  for (const CLI::Option* option : app.get_options()) known.push_back(option->get_name());
  const std::string hint = DidYouMean(word.substr(0, word.find('=')), known);
  // A setting's value may be a secret, and so may what follows the scheme of a URL with a user.
  const std::size_t cut =
      std::min(word.find('='), word.contains('@') ? word.find(':') : word.size());
  const std::string shown = cut < word.size() ? word.substr(0, cut + 1) + "..." : word;
  return Fail(ErrorCode::kUsage, "unexpected " + Quote(shown), hint.empty() ? SeeHelp(app) : hint);
}

// The value of each flag among `words`, by its name, and of the first positional argument by "".
std::map<std::string, std::string> SkimWords(const CLI::App& command,
                                             std::span<const char* const> words) {
  std::map<std::string, std::string> given;
  for (std::size_t i = 0; i < words.size(); ++i) {
    const std::string word = words[i];
    if (!word.starts_with('-')) {
      given.try_emplace("", word);
      continue;
    }
    const std::size_t end = word.starts_with("--") ? std::min(word.find('='), word.size()) : 2;
    const std::string name = word.substr(0, end);
    const CLI::Option* const option = command.get_option_no_throw(name);
    const bool takes_next = end == word.size() && option != nullptr &&
                            option->get_items_expected_max() > 0 && i + 1 < words.size();
    given[name] = takes_next ? words[++i] : word.substr(std::min(end + 1, word.size()));
  }
  return given;
}

// The same for two flags that exclude each other.
std::string_view Purpose(std::string_view flag) {
  if (flag == "--query-file") return "--query";
  return flag == "--topic-pattern" ? "--topic" : flag;
}

// The words that the file of --config stands for, if `words` name one.
Result<std::vector<std::string>> ConfiguredWords(const CLI::App& app,
                                                 std::span<const char* const> words) {
  const CLI::App* const command =
      words.size() > 1 ? app.get_subcommand_no_throw(words[1]) : nullptr;
  std::vector<std::string> more;
  if (command == nullptr || command->get_option_no_throw("--config") == nullptr) return more;
  const auto given = SkimWords(*command, words.subspan(2));
  if (!given.contains("--config")) return more;
  const std::string& path = given.at("--config");
  SKEP_ASSIGN(const auto settings, ReadFlagFile(path));
  for (const auto& [key, values, at] : settings) {
    const std::string flag = key == "table" ? "" : (key.size() == 1 ? "-" : "--") + key;
    const CLI::Option* const option = command->get_option_no_throw(flag.empty() ? "TABLE" : flag);
    if (option == nullptr || key == "config" || key == "help" || key == "h") {
      std::vector<std::string> known = {"table"};
      for (const CLI::Option* each : command->get_options()) known.append_range(each->get_lnames());
      return Failure({.code = ErrorCode::kUsage,
                      .message = "there is no flag " + Quote(key),
                      .at = at,
                      .hint = DidYouMean(key, known)});
    }
    // Settings for Kafka add up, so that a password can stay out of the file.
    const bool is_replaced = flag != "-X" && std::ranges::any_of(given, [&](const auto& each) {
                               return Purpose(each.first) == Purpose(flag);
                             });
    if (is_replaced) continue;
    for (const std::string& value : values) {
      if (option->get_items_expected_max() == 0) {
        more.push_back(fmt::format("{}={}", flag, value));
        continue;
      }
      if (!flag.empty()) more.push_back(flag);
      const bool is_file = option->get_type_name() == "FILE" && value != "-";
      more.push_back(is_file ? (std::filesystem::path(path).parent_path() / value).string()
                             : value);
    }
  }
  return more;
}

}  // namespace

void Arguments::Text(const std::string& name, const std::string& placeholder, std::string& value,
                     const std::string& help, bool optional) {
  app_.add_option(name, value, help)
      ->type_name(placeholder)
      ->required(IsPositional(name) && !optional);
}

void Arguments::NonEmpty(const std::string& name, const std::string& placeholder,
                         std::string& value, const std::string& help) {
  Parsed(name, placeholder, help, [&value](const std::string& text) -> Result<void> {
    if (text.empty()) return Fail(ErrorCode::kUsage, "it cannot be empty");
    value = text;
    return {};
  });
}

void Arguments::List(const std::string& name, const std::string& placeholder,
                     std::vector<std::string>& values, const std::string& help, bool optional) {
  app_.add_option(name, values, help)
      ->type_name(placeholder)
      ->required(IsPositional(name) && !optional)
      ->allow_extra_args(IsPositional(name));
}

void Arguments::Each(const std::string& name, const std::string& placeholder,
                     std::vector<std::string>& values, const std::string& help) {
  const auto take = [&values](const std::string& text) { values.push_back(text); };
  app_.add_option_function<std::string>(name, take, help)
      ->type_name(placeholder)
      ->trigger_on_parse();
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

void Arguments::Number(const std::string& name, std::int64_t& number, const std::string& help) {
  Parsed(name, "N", help, [&number](const std::string& text) -> Result<void> {
    number = ParseInteger(text).value_or(0);
    if (number <= 0)
      return Fail(ErrorCode::kUsage, Quote(text) + " is not a positive whole number");
    return {};
  });
}

void Arguments::Configurable() {
  app_.add_option("--config", "A TOML file of these flags, without their dashes")
      ->type_name("FILE");
}

void Arguments::OneOf(const std::string& name, const std::vector<std::string>& words,
                      const std::string& help, std::function<void(std::size_t)> take) {
  Parsed(name, Join(words, "|"), help,
         [words, take = std::move(take)](const std::string& text) -> Result<void> {
           const auto found = std::ranges::find(words, text);
           if (found == words.end()) {
             return Fail(
                 ErrorCode::kUsage,
                 fmt::format("{} is not {} or {}", Quote(text),
                             fmt::join(words.begin(), words.end() - 1, ", "), words.back()));
           }
           take(found - words.begin());
           return {};
         });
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
    CLI::App& subcommand = AddCommand(app, command->help());
    Arguments arguments(subcommand);
    command->Declare(arguments);
    DeclareCommonFlags(subcommand, invocation, threads);
  }
  CLI::App& completion =
      AddCommand(app, {"completion",
                       "Print a script that completes commands and flags in a shell",
                       {"source <(skep completion bash)", "source <(skep completion zsh)",
                        "skep completion fish | source"}});
  ScriptWriter write_script = nullptr;
  Arguments(completion)
      .Choice("SHELL", write_script,
              {{"bash", BashScript}, {"zsh", ZshScript}, {"fish", FishScript}},
              "The shell to write it for");
  DeclareCommonFlags(app, invocation, threads);
  ShowExamples(
      app, {"skep sql 'CREATE TABLE visits (id BIGINT, ts TIMESTAMP)\n"
            "          PARTITIONED BY (dt DATE) STORED AS PARQUET'",
            "skep append default.visits clicks.jsonl --derive 'dt={ts:yyyy-MM-dd}' --timezone UTC",
            "skep compact default.visits", "skep overwrite --help"});
  std::vector<const char*> words(argv, argv + argc);
  if (argc > 1 && std::string_view(words[1]) == "help") {
    words.erase(words.begin() + 1);
    words.push_back("--help");
  }
  SKEP_ASSIGN(const std::vector<std::string> configured, ConfiguredWords(app, words));
  for (auto place = words.begin() + 1; const std::string& word : configured)
    place = words.insert(place + 1, word.c_str());
  try {
    app.parse(static_cast<int>(words.size()), words.data());
  } catch (const CLI::Success& request) {
    app.exit(request);
    return nullptr;
  } catch (const CLI::ParseError& error) {
    const auto chosen = app.get_subcommands();
    return Fail(ErrorCode::kUsage, error.what(), SeeHelp(chosen.empty() ? app : *chosen[0]));
  }
  if (!app.remaining().empty()) return Unexpected(app, app.remaining()[0]);
  if (app.get_subcommands().empty()) {
    SKEP_TRY(WriteOut(app.help()));
    return nullptr;
  }
  CLI::App& chosen = *app.get_subcommands()[0];
  for (const std::string& word : chosen.remaining()) {
    if (word != "--") return Unexpected(chosen, word);
  }
  if (&chosen == &completion) {
    SKEP_TRY(WriteOut(write_script(SyntaxOf(app))));
    return nullptr;
  }
  if (!invocation.principal.empty() && invocation.keytab.empty())
    return Fail(ErrorCode::kUsage, "--principal needs --keytab", "without a keytab, run kinit");
  SKEP_TRY(invocation.context.ChooseCatalog());
  invocation.context.threads = static_cast<int>(std::min(threads, kMostThreads));
  const auto name_of = [](const auto& command) { return command->help().name; };
  return std::ranges::find(commands, chosen.get_name(), name_of)->get();
}

}  // namespace skep::cli
