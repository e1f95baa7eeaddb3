#pragma once

#include <map>
#include <mutex>
#include <set>
#include <string>
#include <string_view>
#include <vector>

#include "skep/base/result.h"
#include "skep/table/context.h"

namespace skep {

// In a state root, ends the name of a file that holds the path of a state directory elsewhere.
inline constexpr std::string_view kTraceSuffix = ".elsewhere";

// The state directories in `root`, and those that traces in it lead to.
Result<std::vector<std::string>> ListStates(Store& store, const std::string& root);

// Remembers where the logs of a state root say that their tables have stood. Without it, each table
// that has no log would read those of all its neighbours. It is for one run, since it does not
// notice that a table is moved. Safe to call from any thread.
class StateIndex {
 public:
  // The states in `root` whose tables may have had a directory of this name.
  Result<std::vector<std::string>> Find(const Context& context, const std::string& root,
                                        std::string_view name);
  // Has the next Find look for new states.
  void Refresh(const std::string& root);

 private:
  struct Root {
    bool is_listed = false;
    std::set<std::string> known;
    std::multimap<std::string, std::string, std::less<>> states_by_name;
    std::vector<std::string> unreadable;
  };

  static Result<void> AddNewStates(const Context& context, const std::string& path, Root& root);

  std::mutex mutex_;
  std::map<std::string, Root> roots_;
};

// `context` with an index of its own, unless it has one.
Context WithStateIndex(Context context);

}  // namespace skep
