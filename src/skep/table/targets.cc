#include "skep/table/targets.h"

#include <algorithm>
#include <ranges>
#include <tuple>

#include <fmt/format.h>

#include "skep/base/shared_work.h"
#include "skep/base/text.h"
#include "skep/table/kinds.h"
#include "skep/table/location_hint.h"

namespace skep {
namespace {

constexpr std::string_view kEveryName = "*";

bool IsPattern(std::string_view target) {
  return !target.contains('/') && target.find_first_of("*?[") != std::string_view::npos;
}

std::vector<std::string> AllTargets(const std::string& target, const TableScope& scope) {
  std::vector<std::string> targets = scope.targets;
  if (!target.empty()) targets.insert(targets.begin(), target);
  return targets;
}

// Where neither exists, the name is what it would first be, so that the error speaks of that.
Result<bool> IsTableTarget(const Context& context, const std::string& target, BareName bare) {
  if (IsPattern(target)) return false;
  if (target.contains('/') || target.contains('.')) return true;
  SKEP_ASSIGN(const std::string name,
              ParseCatalogName(target, bare == BareName::kTable ? "table" : "database"));
  SKEP_ASSIGN(const auto catalog, context.OpenCatalog());
  const bool is_database = !catalog->DatabaseLocation(name).Is(ErrorCode::kNotFound);
  if (is_database == (bare == BareName::kDatabase)) return !is_database;
  Context quiet = context;
  quiet.notify = [](std::string_view) {};
  return !FindTable(quiet, target, Detail::kLayout).Is(ErrorCode::kNotFound);
}

}  // namespace

Result<bool> NamesOneTable(const Context& context, const std::string& target,
                           const TableScope& scope, BareName bare) {
  const std::vector<std::string> targets = AllTargets(target, scope);
  if (targets.size() != 1 || scope.all || !scope.include.empty() || !scope.exclude.empty())
    return false;
  return IsTableTarget(context, targets.front(), bare);
}

Result<void> TableTour::Choose(const std::string& target, BareName bare) {
  std::vector<std::string> targets = AllTargets(target, scope_);
  if (targets.empty() != scope_.all) {
    return Fail(ErrorCode::kUsage,
                scope_.all ? "--all takes no table or database" : "no table or database given",
                "give tables, databases or --all; --include and --exclude narrow them");
  }
  SKEP_ASSIGN(is_one_table_, NamesOneTable(context_, target, scope_, bare));
  if (is_one_table_) {
    tables_.push_back({.reference = targets.front(), .is_named = true});
    return {};
  }
  if (scope_.all) targets.emplace_back("*.*");
  idle_patterns_ = SplitAtCommas(scope_.include);
  idle_patterns_.append_range(SplitAtCommas(scope_.exclude));
  if (std::ranges::contains(idle_patterns_, "") || std::ranges::contains(scope_.include, "") ||
      std::ranges::contains(scope_.exclude, ""))
    return Fail(ErrorCode::kUsage, "--include and --exclude take no empty pattern");
  SKEP_ASSIGN(const auto catalog, context_.OpenCatalog());
  for (const std::string& each : targets) {
    const std::int64_t before = matches_;
    auto added = AddTarget(*catalog, each, bare);
    // A database may well be empty.
    if (added && matches_ == before && IsPattern(each) &&
        (!each.ends_with(".*") || IsPattern(each.substr(0, each.size() - 2)))) {
      added = Fail(ErrorCode::kNotFound,
                   fmt::format("no table of {} matches {}", catalog->address(), Quote(each)),
                   "check the pattern, and --warehouse or --metastore");
    }
    if (added) continue;
    if (targets.size() == 1 || added.Is(ErrorCode::kUsage) || added.error().IsOutage())
      return WithLocationHint(added.error(), *context_.store, each);
    ReportFailure(each, added.error());
  }
  for (const std::string& pattern : idle_patterns_)
    context_.notify("warning: no table matches " + Quote(pattern));
  std::ranges::sort(tables_, {}, [](const ChosenTable& table) {
    return std::tuple<const std::string&, bool>(table.reference, !table.is_named);
  });
  const auto repeated = std::ranges::unique(tables_, {}, &ChosenTable::reference);
  tables_.erase(repeated.begin(), repeated.end());
  return {};
}

Result<void> TableTour::AddTarget(Catalog& catalog, const std::string& target, BareName bare) {
  SKEP_ASSIGN(const bool is_table, IsTableTarget(context_, target, bare));
  if (is_table) {
    std::string reference = target;
    if (!target.contains('/')) {
      SKEP_ASSIGN(const TableName name, TableName::Parse(target));
      reference = name.ToString();
    }
    Add({.reference = std::move(reference), .is_named = true});
    return {};
  }
  const std::size_t dot = target.find('.');
  const std::string databases = target.substr(0, dot);
  const std::string tables(dot == std::string::npos ? kEveryName : target.substr(dot + 1));
  if (!IsPattern(databases)) {
    SKEP_ASSIGN(const std::string database, ParseCatalogName(databases, "database"));
    return AddDatabase(catalog, database, tables);
  }
  SKEP_ASSIGN(const auto all, catalog.ListDatabases());
  for (const std::string& database : all) {
    if (!MatchesName(databases, database)) continue;
    auto added = Tolerate(ErrorCode::kNotFound, AddDatabase(catalog, database, tables));
    if (added) continue;
    if (added.error().IsOutage()) return added;
    matches_ += 1;
    ReportFailure(database, added.error());
  }
  return {};
}

Result<void> TableTour::AddDatabase(Catalog& catalog, const std::string& database,
                                    std::string_view tables) {
  // Such a database need not be readable.
  for (const std::string& pattern : SplitAtCommas(scope_.exclude)) {
    if (!MatchesName(pattern.ends_with(".*") ? pattern.substr(0, pattern.size() - 2) : pattern,
                     database))
      continue;
    std::erase(idle_patterns_, pattern);
    matches_ += 1;
    return {};
  }
  SKEP_ASSIGN(const auto names, catalog.ListTables(database));
  for (const std::string& name : names) {
    if (MatchesName(tables, name)) Add({.reference = fmt::format("{}.{}", database, name)});
  }
  if (tables == kEveryName && scope_.include.empty()) whole_databases_.push_back(database);
  return {};
}

void TableTour::Add(ChosenTable table) {
  matches_ += 1;
  std::erase_if(idle_patterns_,
                [&](const std::string& pattern) { return MatchesTable(pattern, table.reference); });
  if ((scope_.include.empty() || MatchesAny(scope_.include, table.reference)) &&
      !MatchesAny(scope_.exclude, table.reference))
    tables_.push_back(std::move(table));
}

Result<void> TableTour::VisitAll(const Visit& visit, int threads) {
  return ParallelFor(tables_.size(), threads, [&](std::size_t i) -> Result<void> {
    SKEP_TRY(context_.CheckStop());
    const ChosenTable& chosen = tables_[i];
    return Record(chosen, Catching("cannot work on " + chosen.reference, [&]() -> Result<void> {
                    SKEP_ASSIGN(const Table table,
                                FindTable(context_, chosen.reference, Detail::kLayout));
                    return visit(table, chosen);
                  }));
  });
}

Result<void> TableTour::Record(const ChosenTable& table, Result<void> outcome) {
  if (outcome) {
    const std::scoped_lock lock(mutex_);
    has_succeeded_ =
        has_succeeded_ || !std::ranges::contains(skipped_, table.reference, &SkippedTable::table);
    return {};
  }
  if (is_one_table_ || outcome.Is(ErrorCode::kInterrupted)) return outcome;
  const Error& error = outcome.error();
  if (error.IsOutage()) {
    // Otherwise each of thousands of tables would wait for the same server.
    SKEP_ASSIGN(const auto catalog, context_.OpenCatalog());
    SKEP_TRY(catalog->ListDatabases());
  }
  SkippedTable skipped{.table = table.reference};
  if (error.code == ErrorCode::kRefused && !error.IsOutage()) {
    skipped = DescribeRefused(context_, table.reference);
  } else if (error.code == ErrorCode::kNotFound && !table.is_named) {
    skipped.kind = "missing";
  } else if (error.code == ErrorCode::kUsage) {
    skipped.kind = kOtherKind;
    const std::scoped_lock lock(mutex_);
    if (first_misuse_) first_misuse_ = outcome;
  }
  skipped.reason = error.message;
  if (skipped.kind.empty()) {
    ReportFailure(table.reference, error);
  } else {
    Skip(skipped);
  }
  return {};
}

void TableTour::Skip(const SkippedTable& table) {
  const std::scoped_lock lock(mutex_);
  skipped_.push_back(table);
  if (scope_.on_skipped) {
    scope_.on_skipped(table);
  } else {
    context_.notify(fmt::format("passed over {}: {}", table.table, table.reason));
  }
}

void TableTour::ReportFailure(const std::string& table, Error error) {
  const std::scoped_lock lock(mutex_);
  if (scope_.on_failed) {
    scope_.on_failed({.table = table, .error = std::move(error)});
    return;
  }
  context_.notify(fmt::format("passed over {}: {}", table, error.message));
  if (first_failure_) first_failure_ = Failure(std::move(error));
}

Result<void> TableTour::Finish() const {
  SKEP_TRY(first_failure_);
  return has_succeeded_ ? Result<void>() : first_misuse_;
}

}  // namespace skep
