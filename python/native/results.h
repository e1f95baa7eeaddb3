#pragma once

#include <nanobind/nanobind.h>

#include "skep/ops/compact.h"
#include "skep/ops/history.h"
#include "skep/ops/inspect.h"
#include "skep/ops/vacuum.h"
#include "skep/sql/run.h"

// To the classes of skep.results.
namespace skep::python {

nanobind::object ToPython(const WriteSummary& summary);
nanobind::object ToPython(const CompactSummary& summary);
nanobind::object ToPython(const StatementResult& result, const ResultRows& printed);
nanobind::object ToPython(const TableHistory& history);
nanobind::object ToPython(const std::vector<TableReport>& reports);
nanobind::object ToPython(const std::vector<VacuumedTable>& tables);

}  // namespace skep::python
