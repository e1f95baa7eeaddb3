#include "completion.h"

#include <string_view>

#include <fmt/format.h>

#include "skep/base/text.h"

namespace skep::cli {
namespace {

// "on off" for `on|off`, and nothing for a placeholder that lists no words. Capitals, as in
// `earliest|TIME`, stand for a value.
std::string Words(std::string_view placeholder) {
  if (!placeholder.contains('|')) return {};
  std::vector<std::string> words;
  for (const std::string_view word : Split(placeholder, '|')) {
    if (word.front() >= 'a') words.emplace_back(word);
  }
  return Join(words, " ");
}

bool IsPath(std::string_view placeholder) { return placeholder == "FILE" || placeholder == "DIR"; }

std::string Escape(std::string_view text, std::string_view special) {
  std::string escaped;
  for (const char character : text) {
    if (special.contains(character)) escaped += '\\';
    escaped += character;
  }
  return escaped;
}

std::string CommandNames(const Syntax& program) {
  std::vector<std::string> names;
  names.reserve(program.commands.size());
  for (const Syntax& command : program.commands) names.push_back(command.name);
  return Join(names, " ");
}

// The arms of a `case` on "command:previous word".
std::string BashCases(std::string_view command, const Syntax& syntax, std::string_view words) {
  std::string cases;
  std::vector<std::string> flags;
  for (const Syntax::Flag& flag : syntax.flags) {
    flags.push_back(flag.name);
    if (flag.placeholder.empty()) continue;
    const std::string values = Words(flag.placeholder);
    cases += fmt::format("    {}:{}) {} ;;\n", command, flag.name,
                         IsPath(flag.placeholder) ? "return" : "words='" + values + "'");
  }
  return cases + fmt::format("    {}:*) if [[ $current == -* ]]; then words='{}'; else {}; fi ;;\n",
                             command, Join(flags, " "),
                             words.empty() ? "return" : fmt::format("words='{}'", words));
}

std::string ZshQuote(std::string_view text) { return '"' + Escape(text, "\"$`\\") + '"'; }

std::string ZshAction(std::string_view placeholder, bool is_path) {
  const std::string words = Words(placeholder);
  if (!words.empty()) return "(" + words + ")";
  return is_path ? "_files" : " ";
}

// Arguments for _arguments. The star lets a flag come again.
std::string ZshFlags(const Syntax& syntax) {
  std::string specs;
  for (const Syntax::Flag& flag : syntax.flags) {
    const bool takes_equals = flag.name.starts_with("--") && !flag.placeholder.empty();
    std::string spec =
        fmt::format("*{}{}[{}]", flag.name, takes_equals ? "=" : "", Escape(flag.help, "[]"));
    if (!flag.placeholder.empty()) {
      spec += fmt::format(":{}:{}", Escape(flag.placeholder, ":"),
                          ZshAction(flag.placeholder, IsPath(flag.placeholder)));
    }
    specs += " \\\n      " + ZshQuote(spec);
  }
  return specs;
}

std::string FishQuote(std::string_view text) { return "'" + Escape(text, "'\\") + "'"; }

std::string FishFlags(const std::string& start, const Syntax& syntax) {
  std::string lines;
  for (const Syntax::Flag& flag : syntax.flags) {
    const bool is_long = flag.name.starts_with("--");
    lines +=
        fmt::format("{} {} {}", start, is_long ? "-l" : "-s", flag.name.substr(is_long ? 2 : 1));
    if (IsPath(flag.placeholder)) {
      lines += " -r -F";
    } else if (!flag.placeholder.empty()) {
      lines += " -x -a " + FishQuote(Words(flag.placeholder));
    }
    lines += " -d " + FishQuote(flag.help) + "\n";
  }
  return lines;
}

}  // namespace

std::string BashScript(const Syntax& program) {
  // Returning early leaves the word to bash, which offers paths. It splits --flag=value in three.
  constexpr std::string_view kScript = R"sh(_skep() {{
  local current=$2 previous=$3 command= word words
  [[ $previous != = ]] || previous=${{COMP_WORDS[COMP_CWORD - 2]}}
  for word in "${{COMP_WORDS[@]:1:COMP_CWORD-1}}"; do
    if [[ ' {0} ' == *" $word "* ]]; then command=$word && break; fi
  done
  case $command:$previous in
{1}  esac
  compopt +o default 2>/dev/null
  mapfile -t COMPREPLY < <(compgen -W "$words" -- "$current")
}}
complete -o default -F _skep skep
)sh";
  const std::string names = CommandNames(program);
  std::string cases = BashCases("", program, names);
  for (const Syntax& command : program.commands) {
    cases += BashCases(command.name, command, Words(command.placeholder));
  }
  return fmt::format(kScript, names, cases);
}

std::string ZshScript(const Syntax& program) {
  constexpr std::string_view kScript = R"sh(#compdef skep
_skep() {{
  local curcontext=$curcontext state state_descr line
  local -A opt_args
  local -a names=({0}
  )
  _arguments -C{1} \
      '1:command:{{_describe command names}}' '*::argument:->arguments' && return
  [[ $state == arguments ]] || return
  case $line[1] in
{2}  esac
}}
if [[ $funcstack[1] == _skep ]]; then _skep "$@"; else compdef _skep skep; fi
)sh";
  std::string names;
  std::string cases;
  for (const Syntax& command : program.commands) {
    names += "\n    " + ZshQuote(command.name + ":" + command.summary);
    cases += fmt::format("    {}) _arguments{} \\\n      '*:argument:{}' ;;\n", command.name,
                         ZshFlags(command), ZshAction(command.placeholder, /*is_path=*/true));
  }
  return fmt::format(kScript, names, ZshFlags(program), cases);
}

std::string FishScript(const Syntax& program) {
  const std::string before = fmt::format("complete -c skep -n 'not __fish_seen_subcommand_from {}'",
                                         CommandNames(program));
  std::string script = FishFlags(before, program);
  for (const Syntax& command : program.commands) {
    script += fmt::format("{} -f -a {} -d {}\n", before, command.name, FishQuote(command.summary));
    const std::string after =
        fmt::format("complete -c skep -n '__fish_seen_subcommand_from {}'", command.name);
    if (const std::string words = Words(command.placeholder); !words.empty()) {
      script += fmt::format("{} -f -a {}\n", after, FishQuote(words));
    }
    script += FishFlags(after, command);
  }
  return script;
}

}  // namespace skep::cli
