#pragma once

#include <cstdint>
#include <functional>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "skep/base/result.h"
#include "skep/base/units.h"
#include "skep/table/context.h"

namespace CLI {
class App;
}  // namespace CLI

namespace skep::cli {

// What the flags common to all commands say.
struct Invocation {
  Context context;
  bool json = false;
};

// Declares a command's arguments; the one place that knows the option parser. A name with no dash
// is a positional argument, and required unless `optional`.
class Arguments {
 public:
  explicit Arguments(CLI::App& app) : app_(app) {}

  void Text(const std::string& name, const std::string& placeholder, std::string& value,
            const std::string& help, bool optional = false);
  void List(const std::string& name, const std::string& placeholder,
            std::vector<std::string>& values, const std::string& help, bool optional = false);
  void Switch(const std::string& name, bool& value, const std::string& help);
  // `parse` fails with kUsage.
  void Parsed(const std::string& name, const std::string& placeholder, const std::string& help,
              std::function<Result<void>(const std::string&)> parse);
  void Size(const std::string& name, std::int64_t& bytes, const std::string& help);
  void Time(const std::string& name, Duration& duration, const std::string& help);
  void Time(const std::string& name, std::optional<Duration>& duration, const std::string& help);
  void Number(const std::string& name, std::int64_t& number, const std::string& help);
  void Table(std::string& table);

 private:
  CLI::App& app_;
};

class Command {
 public:
  struct Help {
    std::string name;
    std::string summary;
    std::string example;
  };

  virtual ~Command() = default;

  virtual Help help() const = 0;
  virtual void Declare(Arguments& arguments) = 0;
  virtual Result<void> Run(const Invocation& invocation) = 0;
  // The exit status after Run has succeeded.
  virtual int status() const { return 0; }
};

std::unique_ptr<Command> MakeSql();
std::unique_ptr<Command> MakeAppend();
std::unique_ptr<Command> MakeOverwrite();
std::unique_ptr<Command> MakeIngest();
std::unique_ptr<Command> MakeCompact();
std::unique_ptr<Command> MakeInspect();
std::unique_ptr<Command> MakeCat();
std::unique_ptr<Command> MakeHistory();
std::unique_ptr<Command> MakeUndo();
std::unique_ptr<Command> MakeVacuum();
std::unique_ptr<Command> MakeRecover();
std::unique_ptr<Command> MakeConfig();

// Parses the command line into `invocation` and one of `commands`. Null if help was asked for and
// printed. Fails with kUsage.
Result<Command*> ParseCommandLine(int argc, const char* const* argv,
                                  const std::vector<std::unique_ptr<Command>>& commands,
                                  Invocation& invocation);

}  // namespace skep::cli
