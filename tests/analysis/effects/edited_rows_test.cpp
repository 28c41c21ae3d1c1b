// effects and risks must give the averages of what predict gives for edited copies of the rows.
#include <fmt/format.h>

#include <map>
#include <numeric>

#include "bayeslogit/support/base/text.hpp"
#include "harness/program.hpp"
#include "harness/seeded.hpp"

namespace bayeslogit::testing {
namespace {

using EditedRow = std::map<std::string, std::string>;

// No row has the arm c at the site s0, so an edit can make a group that training did not see.
std::vector<EditedRow> rows_to_edit(Seeded& random, bool has_gaps) {
  std::vector<EditedRow> rows;
  for (std::size_t n = 0; n < 180; ++n) {
    const std::size_t site = n % 6;
    const std::size_t arm = random.below(site == 0 ? 2 : 3);
    const std::size_t visit = 1 + random.below(5);
    const double x = 3 + 4 * random.uniform();
    const double score = std::sin(static_cast<double>(3 * site + 5 * arm)) + 0.5 * (x - 5) +
                         std::cos(static_cast<double>(2 * visit)) + 1.5 * random.normal();
    rows.push_back({{"y", score > 0 ? "1" : "0"},
                    {"grade", std::to_string(score > 1    ? 3
                                             : score > -1 ? 2
                                                          : 1)},
                    {"x", fmt::format("{:.2f}", x)},
                    {"z", has_gaps && n % 9 == 0 ? "" : std::to_string(random.below(2))},
                    {"days", fmt::format("{:.1f}", 0.5 + 2 * random.uniform())},
                    {"o", fmt::format("{:.2f}", 0.5 * random.normal())},
                    {"visit", std::to_string(visit)},
                    {"arm", std::string(1, "abc"[arm])},
                    {"site", fmt::format("s{}", site)}});
  }
  return rows;
}

std::string csv_of_rows(const std::vector<EditedRow>& rows) {
  const auto line = [](const EditedRow& row, bool is_header) {
    Strings cells;
    for (const auto& [name, value] : row) cells.push_back(is_header ? name : value);
    return joined(cells, ",") + "\n";
  };
  std::string csv = line(rows.front(), true);
  for (const EditedRow& row : rows) csv += line(row, false);
  return csv;
}

std::string random_right_side(Seeded& random) {
  Strings parts{random.pick({"x", "x + I(x^2)", "log(x)*arm", "bins(x, 5)", "I(x/days)", "spline(x, 3) + days"}),
                random.pick({"z", "z*arm", "visit", "factor(visit)", "I(z*x)", "I(x*(arm == \"b\"))"})};
  if (random.chance(0.8)) {
    parts.emplace_back(random.pick(
        {"offset(o)", "offset(log(days))", "offset(x/4 - days)", "o + offset(o)", "offset(0.7*(arm == \"c\"))"}));
  }
  if (random.chance(0.7)) {
    parts.emplace_back(random.pick({"(1|site:arm)", "(1|site/arm)", "(0 + x|site)", "(1|visit)", "(1|site:visit)",
                                    "(0 + x:z|site)", "(0 + log(days)|arm)", "(0 + arm|site)"}));
  }
  return joined(parts, " + ");
}

struct EditedRows : Shell {
  // Of the highest grade, or of the event.
  double predicted(const EditedRow& settings, const std::string& raised = "") const {
    std::vector<EditedRow> edited = rows;
    for (EditedRow& row : edited) {
      for (const auto& [name, value] : settings) row[name] = value;
      if (!raised.empty()) row[raised] = fmt::format("{}", std::stod(row[raised]) + 1);
    }
    write("edited.csv", csv_of_rows(edited));
    const std::vector<double> p = run("bayeslogit predict edited.csv" + flags).numbers(is_ordinal ? "p[3]" : "p");
    return std::reduce(p.begin(), p.end()) / static_cast<double>(p.size());
  }

  double answered(const std::string& command, const std::string& question) const {
    return run(fmt::format("bayeslogit {} {} --json{}", command, question, flags))
        .number(fmt::format("/{}/{}/mean", command, is_ordinal ? 2 : 0));
  }

  std::vector<EditedRow> rows;
  std::string flags;
  bool is_ordinal = false;
};

TEST_CASE("effects and risks agree with predict on edited rows, over random formulas") {
  const std::map<std::string, std::array<std::string, 2>> ends{
      {"x", {"4", "6.5"}}, {"z", {"0", "1"}},     {"days", {"0.6", "2"}}, {"o", {"-1", "0.5"}},
      {"arm", {"a", "c"}}, {"visit", {"2", "5"}}, {"site", {"s0", "s3"}}};
  for (std::uint64_t seed = 0; seed < 24; ++seed) {
    Seeded random(seed);
    EditedRows shell;
    const bool has_gaps = seed % 4 == 1;
    shell.rows = rows_to_edit(random, has_gaps);
    shell.is_ordinal = seed % 6 == 2;
    const std::string right = random_right_side(random);
    const bool has_groups = right.find('|') != std::string::npos;
    if (has_groups && seed % 8 == 3) shell.flags = " --population";
    INFO(right, ", seed ", seed);
    shell.write("rows.csv", csv_of_rows(shell.rows));
    shell.run(fmt::format("bayeslogit train rows.csv -q --no-checks --method laplace --missing impute -f '{} ~ {}' {}",
                          shell.is_ordinal ? "grade" : "y", right, shell.is_ordinal ? "--family ordinal" : ""));
    const double tolerance = has_groups ? 0.008 : 0.003;  // for the draws, which predict does not need

    EditedRow all_set;
    std::string all_at;
    for (const auto& column : ends) {
      const std::string& name = column.first;
      INFO(name);
      const auto& [from, to] = column.second;
      const Outcome moved =
          shell.attempt(fmt::format("bayeslogit effects {}={}..{} --json{}", name, from, to, shell.flags));
      const double wanted = shell.predicted({{name, to}}) - shell.predicted({{name, from}});
      if (moved.status != 0) {
        CHECK_MESSAGE(wanted == 0, moved.err);
        continue;
      }
      check_near({moved.number(shell.is_ordinal ? "/effects/2/mean" : "/effects/0/mean")}, {wanted}, tolerance);
      if (name == "x" || name == "days" || (name == "visit" && right.find("+ visit") != std::string::npos))
        check_near({shell.answered("effects", name + "=1")}, {shell.predicted({}, name) - shell.predicted({})},
                   tolerance);
      if (random.chance(0.4)) continue;
      all_set[name] = to;
      all_at += fmt::format(" --at {}={}", name, to);
    }
    const double wanted = shell.predicted(all_set);
    check_near({shell.answered("risks", all_at), shell.answered("risks", all_at + " --over rows.csv")},
               {wanted, wanted}, tolerance);
  }
}

TEST_CASE("a column with two values moves in the rows that lack it too") {
  Seeded random(5);
  EditedRows shell;
  shell.rows = rows_to_edit(random, true);
  shell.write("rows.csv", csv_of_rows(shell.rows));
  shell.run("bayeslogit train rows.csv -q --method sample --missing impute -f 'y ~ x*z'");
  check_near({shell.answered("effects", "z")}, {shell.predicted({{"z", "1"}}) - shell.predicted({{"z", "0"}})}, 1e-6);
}

TEST_CASE("a ratio is shown as its median, so the two directions are reciprocal") {
  const Shell shell;
  shell.run("bayeslogit train $DATA/birthwt.csv -q -f 'low ~ ht + lwt'");
  const Outcome both = shell.run("bayeslogit effects ht=0..1 ht=1..0 --scale odds-ratio --csv");
  const std::vector<double> medians = both.numbers("median");
  check_near({medians[0] * medians[1]}, {1}, 1e-12);
  CHECK(both.numbers("mean")[0] > 1.1 * medians[0]);
  check_phrases(shell.run("bayeslogit effects ht --scale odds-ratio").out, {fmt::format(" {:.2f} ", medians[0])});
}

TEST_CASE("a difference between subgroups comes with a caution unless the model has an interaction") {
  const Shell shell;
  const auto cautions = [&](const std::string& right, const std::string& question) {
    const Outcome shown = shell.run(
        fmt::format("bayeslogit train $TESTS/cli/tables/slopes.csv -q --no-checks --method laplace -f 'y ~ {}' && "
                    "bayeslogit effects {}",
                    right, question));
    return shown.out.find("no interaction") != std::string::npos;
  };
  CHECK(cautions("x + sex", "x --by sex"));
  check_phrases(shell.run("bayeslogit effects x --by sex --json").text("/notes/0"), {"no interaction", "baseline"});
  CHECK(cautions("x*arm + sex", "x --by sex"));
  CHECK(cautions("x + (1|site)", "x --by site"));
  CHECK(cautions("x", "x --by 'bins(x, 50)'"));
  CHECK(!cautions("spline(x)", "x --by 'bins(x, 50)'"));
  CHECK(!cautions("x*sex", "x --by sex"));
  CHECK(!cautions("x + I(x*(sex == \"M\"))", "x --by sex"));
  CHECK(!cautions("x + (x|site)", "x --by site"));
  CHECK(!cautions("arm + (1|site:arm)", "arm --by site"));
}

}  // namespace
}  // namespace bayeslogit::testing
