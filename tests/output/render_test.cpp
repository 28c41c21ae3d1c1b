#include "bayeslogit/output/render.hpp"

#include <doctest/doctest.h>

#include <algorithm>
#include <nlohmann/json.hpp>

#include "bayeslogit/output/html/table.hpp"
#include "bayeslogit/output/number_text.hpp"
#include "bayeslogit/output/view.hpp"
#include "bayeslogit/support/base/text.hpp"

namespace bayeslogit {
namespace {

ResultTable table_of_every_kind() {
  ResultTable table({{"name", "term", Holds::heading},
                     {"rows", "rows", Holds::count},
                     {"lower", "95%", with_decimals(1)},
                     {"upper", Holds::upper},
                     {"kept", Holds::flag},
                     {"", "remark", Holds::words}});
  table.add({"=a,\033", 1200, -10.25, 2.0, true, "fine"});
  table.add({"=a,\033", 3, 0.5, 1.0, false});
  table.add({"b", {}, "fixed"});
  return table;
}

TEST_CASE("one table is written for a reader, as CSV and as JSON") {
  const ResultTable table = table_of_every_kind();
  const std::string name = printable("=a,\033");
  CHECK(table_text(table).find("  " + name + "  1,200   -10.2 to 2.0   fine\n") != std::string::npos);
  CHECK(table_text(table).find("\n  " + std::string(name.size(), ' ') + "      3     0.5 to 1.0\n") !=
        std::string::npos);
  CHECK(csv_text(table, {}) ==
        "name,rows,lower,upper,kept\n\"'=a,\033\",1200,-10.25,2,1\n\"'=a,\033\",3,0.5,1,0\nb,,,,\n");
  CHECK(html::rounded_csv(table.only(std::array<std::size_t, 1>{2})) ==
        "term,rows,95% from,95% to,remark\nb,,fixed,,\n");
  const auto records = nlohmann::ordered_json::parse(json_text(Result().set("terms", table)))["terms"];
  CHECK(records[1].dump() == R"({"name":"=a,\u001b","rows":3,"lower":0.5,"upper":1.0,"kept":false})");
  CHECK(records[2].dump() == R"({"name":"b","rows":null,"lower":null,"upper":null,"kept":null})");
}

TEST_CASE("dots nest a result's values, and a missing value gives way to those below it") {
  Result result;
  result.set("loo")
      .set("check")
      .set("rows.used", 5)
      .set_all("loo.", {{"elpd", -1.5}, {"auc", std::optional<double>()}});
  result.notes.push_back(message("use {}.", Option{"seed", "2"}));
  CHECK(nlohmann::ordered_json::parse(json_text(result)).dump() ==
        R"({"loo":{"elpd":-1.5,"auc":null},"check":null,"rows":{"used":5},"notes":["use --seed 2."]})");
  CHECK(result.value("loo") == nullptr);
}

TEST_CASE("a template writes numbers by their formats, and leaves out the lines that do not apply") {
  View view{{"totals", {{"rows", 1234}, {"events", 1}}}, {"table", "  a\n  b"}};
  const std::string start = "Scored 1 event in 1,234 rows.\n\n  a\n  b\n\n  A lower log loss or Brier score is better.";
  CHECK(fill_template(Medium::terminal, "rivals", view) == start + "\n");
  CHECK(fill_template(Medium::terminal, "caveats", view).empty());
  const std::string caveat = fill_template(Medium::terminal, "caveats", view.set("model.forgotten", true));
  CHECK(std::ranges::count(caveat, '\n') == 1);
  CHECK(fill_template(Medium::terminal, "scores", {{"auc", 0}, {"brier", 0.2}, {"elpd", -3.14}, {"elpd_se", 1}}) ==
        "AUC 0.000, Brier 0.200, elpd -3.1 (se 1.0)\n");
}

TEST_CASE("a user's text stays text in each medium's templates") {
  const std::string name = "<b>{{table}}\033\uFFFF";
  const std::string markup = "&lt;b&gt;{{table}}\\x1b\uFFFD";
  CHECK(fill_template(Medium::html, "question", {{"target", name}}) == "What does " + markup + " depend on?\n");
  CHECK(fill_template(Medium::svg, "file", {{"file_title", name}}).find("<title>" + markup + "</title>") !=
        std::string::npos);
  const std::string text = fill_template(Medium::terminal, "comparison", {{"conclusion", name}, {"table", "rows"}});
  CHECK(text.ends_with("\n" + printable(name) + "\n"));
}

TEST_CASE("names are cut only as far as the terminal needs") {
  const auto widest_line = [](std::size_t columns) {
    ResultTable table(std::vector<ResultField>(columns, {"", "name", Holds::name}));
    table.add(std::vector<ResultValue>(columns, std::string(60, 'x')));
    const std::string text = table_text(table);
    return display_width(trimmed(text.substr(text.find('\n'))));
  };
  CHECK(widest_line(1) == 60);
  CHECK(widest_line(3) <= 110);
  CHECK(widest_line(3) > 90);
}

}  // namespace
}  // namespace bayeslogit
