#pragma once

#include <string>
#include <string_view>

#include "skep/base/result.h"
#include "skep/commit/log.h"

namespace skep {

// An entry that follows `parent` and so far changes nothing.
Entry Successor(const Log& log, const Entry& parent, std::string txn, std::string_view operation);

// The commit point: writes `entry` and swaps the head from `from` to it. The new head is not yet
// durable; publishing sees to that first.
//
// kConflict: the head has moved, and `entry` is not and never will be a commit.
// kOutcomeUnknown: it may be. Delete nothing that it names.
// Any other failure: nothing changed.
Result<void> Propose(const Log& log, const Head& from, const Entry& entry);

// Proposes the entry that abandons `tip`, which is not yet visible, and restores the state before
// it. Fails as Propose does.
Result<void> ProposeAbandon(const Log& log, const Tip& tip, std::string note);

}  // namespace skep
