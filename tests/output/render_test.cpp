#include "bayeslogit/output/render.hpp"

#include <doctest/doctest.h>

#include <nlohmann/json.hpp>

#include "bayeslogit/output/html/table.hpp"
#include "bayeslogit/output/number_text.hpp"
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
