#include "inspect_page.h"

#include <algorithm>
#include <map>
#include <ranges>

#include <fmt/format.h>

#include "skep/base/text.h"
#include "treemap.h"

namespace skep::cli {
namespace {

constexpr std::string_view kHead = R"(<!DOCTYPE html>
<html lang="en"><meta charset="utf-8">
<meta http-equiv="Content-Security-Policy" content="default-src 'none'; style-src 'unsafe-inline'">
<meta name="viewport" content="width=device-width, initial-scale=1">
<style>
body { font: 15px/1.45 system-ui, sans-serif; color: #1f2328; background: #fff;
       max-width: 70rem; margin: 2rem auto; padding: 0 1rem; }
h1 { font-size: 1.6rem; margin: 0; overflow-wrap: anywhere; }
h2 { font-size: 1.15rem; margin: 2.2rem 0 .3rem; }
p { color: #59636e; margin: .2rem 0 .8rem; }
dl { display: flex; flex-wrap: wrap; gap: 1rem 3rem; margin: 1.5rem 0; }
dt { color: #59636e; } dd { font-size: 1.7rem; font-weight: 600; margin: 0; }
.map { position: relative; height: 32rem; }
.map div { position: absolute; box-sizing: border-box; overflow: hidden; font-size: 12px; }
.database { border: 2px solid #fff; background: #32383f; }
.database > b { display: block; color: #fff; padding: 0 .4rem; line-height: 20px;
                white-space: nowrap; }
.database > div { inset: 20px 0 0; }
.tile { border: 1px solid #fff; container-type: size; }
.tile span { display: block; padding: .2rem .4rem; white-space: nowrap; overflow: hidden;
             text-overflow: ellipsis; }
@container (width < 44px) or (height < 22px) { .tile span { display: none; } }
.key { padding: .1rem .6rem; color: #1f2328; }
.s0 { background: #dfe5ea; } .s1 { background: #fde3a7; } .s2 { background: #f9b461; }
.s3 { background: #ee7f45; }
.scroll { overflow-x: auto; }
table { border-collapse: collapse; width: 100%; }
th, td { text-align: left; padding: .3rem .6rem; border-bottom: 1px solid #e4e8ec;
         vertical-align: top; overflow-wrap: anywhere; min-width: 6rem; }
th { color: #59636e; font-weight: 500; }
.n { text-align: right; white-space: nowrap; font-variant-numeric: tabular-nums; min-width: 0; }
.bar { height: 1.1rem; background: #eef1f4; min-width: 14rem; }
.bar div { height: 100%; background: #4a7fb5; }
</style>
)";

std::string Escape(std::string_view text) {
  std::string escaped;
  for (const char c : text) {
    if (std::string_view("&<>\"'").contains(c)) {
      escaped += fmt::format("&#{};", +c);
    } else {
      escaped += c;
    }
  }
  return escaped;
}

double Percent(std::int64_t part, std::int64_t whole) {
  return whole > 0 ? 100 * static_cast<double>(part) / static_cast<double>(whole) : 0;
}

std::string Digits(std::int64_t number) { return fmt::format("{}", fmt::group_digits(number)); }

// These three make one cell each.
std::string TextCell(std::string_view text) { return "<td>" + Escape(text) + "</td>"; }
std::string FigureCell(std::string_view text) { return "<td class=n>" + Escape(text) + "</td>"; }
std::string Bar(double percent) {
  return fmt::format(R"(<td><div class=bar><div style="width:{:.1f}%"></div></div></td>)",
                     std::min(percent, 100.0));
}

// `head` and `rows` are HTML. Nothing if there are no rows.
std::string Section(std::string_view title, std::string_view lead, std::string_view head,
                    const std::vector<std::string>& rows) {
  if (rows.empty()) return {};
  return fmt::format("<h2>{}</h2><p>{}</p><div class=scroll><table><tr>{}\n<tr>{}</table></div>\n",
                     title, Escape(lead), head, Join(rows, "\n<tr>"));
}

// What a run over all the tables would save in this one.
std::int64_t SavingOf(const TableReport& report) {
  return report.is_exempt || !report.obstacle.empty() ? 0 : report.counts.surplus();
}

std::string Totals(const std::vector<TableReport>& reports) {
  FileCounts total;
  std::int64_t saving = 0;
  for (const TableReport& report : reports) {
    total.Add(report.counts);
    saving += SavingOf(report);
  }
  std::string html = "<dl>";
  for (const auto& [name, value] : {std::pair("Tables", Digits(std::ssize(reports))),
                                    {"Size", FormatSize(total.bytes)},
                                    {"Files", Digits(total.files)},
                                    {"Small files", Digits(total.small_files)},
                                    {"Files after a run", Digits(total.files - saving)}})
    html += fmt::format("<div><dt>{}</dt><dd>{}</dd></div>", name, value);
  return html + "</dl>\n";
}

// Calls `draw` for each item, the heaviest first, with its place in `whole` as CSS and as a box.
template <typename Item>
std::string Tile(std::vector<Item> items, const Box& whole, const auto& weigh, const auto& draw) {
  std::ranges::stable_sort(items, std::greater(), weigh);
  std::vector<double> weights;
  weights.reserve(items.size());
  for (const Item& item : items) weights.push_back(static_cast<double>(weigh(item)));
  std::string html;
  const auto boxes = Squarify(weights, {.width = whole.width, .height = whole.height});
  for (const auto& [item, box] : std::views::zip(items, boxes)) {
    html += draw(item,
                 fmt::format("left:{:.3f}%;top:{:.3f}%;width:{:.3f}%;height:{:.3f}%",
                             100 * box.x / whole.width, 100 * box.y / whole.height,
                             100 * box.width / whole.width, 100 * box.height / whole.height),
                 box);
  }
  return html;
}

std::string DrawTable(const TableReport* report, const std::string& place, const Box& /*box*/) {
  const FileCounts& counts = report->counts;
  const double share = Percent(SavingOf(*report), counts.files);
  const auto shade =
      std::ranges::count_if(std::array{10, 50, 90}, [&](int at) { return share >= at; });
  const std::string_view name = report->table;
  return fmt::format(
      R"(<div class="tile s{}" style="{}" title="{}: {} ({}); a run saves {}"><span><b>{}</b><br>{}</span></div>)"
      "\n",
      shade, place, Escape(name), Count(counts.files, "file"), FormatSize(counts.bytes),
      Digits(SavingOf(*report)),
      Escape(name.substr(name.find_last_of(name.contains('/') ? '/' : '.') + 1)),
      Digits(counts.files));
}

std::string Treemap(const std::vector<TableReport>& reports) {
  struct Database {
    std::string name;
    std::int64_t files = 0;
    std::vector<const TableReport*> tables;
  };
  std::map<std::string, Database> databases;
  for (const TableReport& report : reports) {
    if (report.counts.files == 0) continue;
    const std::string name =
        report.table.contains('/') ? "by location" : report.table.substr(0, report.table.find('.'));
    Database& database = databases.try_emplace(name, name).first->second;
    database.files += report.counts.files;
    database.tables.push_back(&report);
  }
  if (databases.empty()) return {};
  const auto draw = [](const Database& database, const std::string& place, const Box& box) {
    return fmt::format(
        R"(<div class=database style="{0}" title="{1}: {2}"><b>{1}</b><div>{3}</div></div>)", place,
        Escape(database.name), Count(database.files, "file"),
        Tile(
            database.tables, box, [](const auto* table) { return table->counts.files; },
            DrawTable));
  };
  constexpr Box kUsualShape{.width = 1100, .height = 512};
  return fmt::format(
      "<h2>Where the files are</h2><p>Area is the number of files. A run would save "
      "<span class='key s0'>under 10%</span> <span class='key s1'>up to half</span> "
      "<span class='key s2'>up to 90%</span> <span class='key s3'>more</span></p>"
      "<div class=map>{}</div>\n",
      Tile(
          databases | std::views::values | std::ranges::to<std::vector>(), kUsualShape,
          [](const Database& database) { return database.files; }, draw));
}

std::string Sizes(const std::vector<TableReport>& reports) {
  if (reports.empty()) return {};
  std::vector<SizeClass> sizes = reports.front().histogram;
  for (const TableReport& report : reports | std::views::drop(1)) {
    for (auto [all, own] : std::views::zip(sizes, report.histogram)) all.files += own.files;
  }
  const std::int64_t most = std::ranges::max(sizes, {}, &SizeClass::files).files;
  std::vector<std::string> rows;
  for (std::size_t i = 0; i < sizes.size(); ++i) {
    const std::string range =
        i + 1 < sizes.size() ? "Under " + FormatSize(sizes[i + 1].least_bytes) : "Larger";
    rows.push_back(TextCell(range) + FigureCell(Digits(sizes[i].files)) +
                   Bar(Percent(sizes[i].files, most)));
  }
  return Section("Sizes", "", "<th>Size<th class=n>Files<th style='width:70%'>", rows);
}

std::string Quotas(const std::vector<TableReport>& reports) {
  std::map<std::string, std::pair<Quota, std::int64_t>> quotas;
  for (const TableReport& report : reports) {
    if (report.quota)
      quotas.try_emplace(report.quota->path, *report.quota, 0).first->second.second +=
          SavingOf(report);
  }
  std::vector<std::string> rows;
  for (const auto& [quota, saving] : quotas | std::views::values) {
    const auto add = [&](std::string_view kind, std::int64_t used, std::int64_t limit,
                         const auto& spell, const std::string& freed) {
      rows.push_back(TextCell(quota.path) + TextCell(kind) +
                     FigureCell(spell(used) + " of " + spell(limit)) + Bar(Percent(used, limit)) +
                     FigureCell(freed));
    };
    if (quota.names_limit)
      add("Names", quota.names_used, *quota.names_limit, Digits, Digits(saving));
    if (quota.bytes_limit) add("Space", quota.bytes_used, *quota.bytes_limit, FormatSize, "");
  }
  return Section("Quotas", "Replaced files count until they expire. Space counts replicas.",
                 "<th>Directory<th>Quota<th class=n>Used<th><th class=n>A run frees", rows);
}

std::string NoteOn(const TableReport& report) {
  std::vector<std::string> notes;
  if (report.unfinished) notes.emplace_back("has an unfinished commit");
  if (report.is_exempt) notes.emplace_back("compact=off");
  if (!report.obstacle.empty()) notes.push_back(report.obstacle);
  if (!report.left.empty())
    notes.push_back(Count(std::ssize(report.left), "file") + " cannot be merged");
  if (!report.leftovers.empty())
    notes.push_back(Count(std::ssize(report.leftovers), "leftover") + " of other tools");
  if (report.retired_files > 0)
    notes.push_back(Count(report.retired_files, "file") + " kept for undo");
  return Join(notes, "; ");
}

std::string Tables(const std::vector<TableReport>& reports) {
  std::vector<std::string> rows;
  rows.reserve(reports.size());
  for (const TableReport& report : reports) {
    const FileCounts& counts = report.counts;
    rows.push_back(TextCell(report.table) + FigureCell(ToString(report.format)) +
                   FigureCell(Digits(std::ssize(report.partitions))) +
                   FigureCell(FormatSize(counts.bytes)) + FigureCell(Digits(counts.files)) +
                   FigureCell(Digits(SavingOf(report))) + TextCell(NoteOn(report)));
  }
  return Section("Tables", "Those with the most files to spare come first.",
                 "<th>Table<th class=n>Format<th class=n>Partitions<th class=n>Size<th "
                 "class=n>Files<th class=n>A run saves<th>Notes",
                 rows);
}

std::string Others(const TableSelection& selection) {
  std::vector<std::string> rows;
  for (const FailedTable& table : selection.failed())
    rows.push_back(TextCell(table.table) + TextCell("failed") + TextCell(table.error.message));
  for (const SkippedTable& table : selection.skipped())
    rows.push_back(TextCell(table.table) + TextCell(table.kind) + TextCell(table.reason));
  return Section("Not counted", "", "<th>Table<th>Kind<th>Why", rows);
}

}  // namespace

std::string RenderPage(const TableSelection& selection, const std::vector<TableReport>& reports,
                       Time now) {
  const std::string title = "Files of " + Escape(selection.name());
  return fmt::format("{0}<title>{1}</title>\n<h1>{1}</h1><p>By skep inspect, at {2}</p>\n", kHead,
                     title, FormatTime(now)) +
         Totals(reports) + Treemap(reports) + Sizes(reports) + Quotas(reports) + Tables(reports) +
         Others(selection) + "</html>\n";
}

}  // namespace skep::cli
