#include <atomic>
#include <csignal>
#include <tuple>

#include "allocator.h"
#include "command.h"
#include "installation.h"
#include "output.h"
#include "progress.h"
#include "reports.h"
#include "skep/storage/kerberos/keytab.h"

namespace skep::cli {
namespace {

std::atomic<bool> stop_requested = false;
std::atomic<bool> interrupted_by_user = false;

void HandleSignals() {
  struct sigaction action{};
  action.sa_handler = [](int number) {
    // A second Ctrl-C ends the process at once, which is as safe as any crash.
    if (number == SIGINT && interrupted_by_user.exchange(true)) {
      std::ignore = std::signal(SIGINT, SIG_DFL);
      std::ignore = std::raise(SIGINT);
    }
    stop_requested = true;
  };
  for (const int number : {SIGINT, SIGTERM}) sigaction(number, &action, nullptr);
  // Both become errors of the call that caused them, which leaves room to clean up.
  for (const int number : {SIGPIPE, SIGXFSZ}) std::ignore = std::signal(number, SIG_IGN);
}

int Report(const Invocation& invocation, const Error& error) {
  PrintNotice(error.ToString());
  Print(invocation, ToRecord("error", error), {});
  return ExitStatus(error.code);
}

int Main(int argc, const char* const* argv) {
  UseOneAllocator();
  std::vector<std::unique_ptr<Command>> commands;
  for (const auto make :
       {MakeSql, MakeAppend, MakeOverwrite, MakeIngest, MakeCompact, MakeKeep, MakeInspect, MakeCat,
        MakeHistory, MakeUndo, MakeVacuum, MakeRecover, MakeConfig, MakeDoctor}) {
    commands.push_back(make());
  }
  Invocation invocation{
      .context = {.notify = PrintNotice, .progress = MakeProgressLine(), .stop = &stop_requested}};
  const auto command = ParseCommandLine(argc, argv, commands, invocation);
  if (!command) return Report(invocation, command.error());
  if (*command == nullptr) return 0;
  UseInstalledFiles();
  if (!invocation.keytab.empty()) {
    if (const auto login = kerberos::LogIn(invocation.keytab, invocation.principal); !login)
      return Report(invocation, login.error());
  }
  HandleSignals();
  if (const auto outcome = (*command)->Run(invocation); !outcome) {
    return Report(invocation, outcome.error());
  }
  // Any other command that gets here has finished its work, and must not look as if it had not.
  return interrupted_by_user && (*command)->runs_until_stopped() ? kInterruptedStatus
                                                                 : (*command)->status();
}

}  // namespace
}  // namespace skep::cli

int main(int argc, char** argv) { return skep::cli::Main(argc, argv); }
