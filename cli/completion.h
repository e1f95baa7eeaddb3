#pragma once

#include <string>
#include <vector>

namespace skep::cli {

// The program or one of its commands, as --help shows it. A placeholder such as `on|off` lists the
// words to offer, and FILE and DIR stand for paths.
struct Syntax {
  struct Flag {
    std::string name;         // With its dashes.
    std::string placeholder;  // Empty for a switch.
    std::string help;
  };

  std::string name;
  std::string summary;
  std::string
      placeholder;  // Of the positional arguments. Unless it lists words, files are offered.
  std::vector<Flag> flags;
  std::vector<Syntax> commands;
};

// Each script works both when sourced and from the shell's folder of completions.
using ScriptWriter = std::string (*)(const Syntax& program);
std::string BashScript(const Syntax& program);
std::string ZshScript(const Syntax& program);
std::string FishScript(const Syntax& program);

}  // namespace skep::cli
