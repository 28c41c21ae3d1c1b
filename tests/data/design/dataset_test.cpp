#include <fmt/format.h>

#include "harness/refusal.hpp"
#include "harness/seeded.hpp"
#include "harness/training_data.hpp"

namespace bayeslogit::testing {
namespace {

using doctest::Approx;

void check_refused(Fault fault, std::string_view csv, const ModelSpec& spec, Phrases phrases) {
  check_refusal(fault, phrases, [&] { const TrainingData read(csv, spec); });
}

std::string generated(const std::string& header, int rows, const std::function<std::string(int)>& row) {
  std::string csv = header + "\n";
  for (int i = 0; i < rows; ++i) csv += row(i) + "\n";
  return csv;
}

std::string with_outcomes(const Strings& labels) {
  return generated("x,y", static_cast<int>(labels.size()),
                   [&](int i) { return fmt::format("{},{}", i * i, labels[i]); });
}

// A table whose column g holds these cells.
std::string with_cells(const Strings& cells) {
  return generated("g,y", static_cast<int>(cells.size()), [&](int i) { return fmt::format("{},{}", cells[i], i % 2); });
}

TEST_CASE("the target is the column with a usual name, else the last with two values, else the only one") {
  const auto target_of = [](std::string_view csv, const ModelSpec& spec = {}) {
    return TrainingData(csv, spec).data.response.target;
  };
  CHECK(target_of("Label,x,b\n0,1,0\n1,2,1\n1,3,0\n") == "Label");
  CHECK(target_of("a,x,b\n0,1,0\n1,2,1\n1,3,0\n") == "b");
  CHECK(target_of("a,x\nu,1\nv,2\nv,3\n") == "a");
  CHECK(target_of("a,class,b\n0,1,0\n1,2,1\n1,3,0\n") == "b");
  CHECK(target_of("a,y\n0,1\n1,0\n", {.target = "A"}) == "a");
  CHECK(target_of("a,b\n0,1\n1,0\n", {.formula = "~ b"}) == "a");
  CHECK(target_of(source_file("data/pima.csv")) == "type");
  CHECK(target_of(source_file("data/penguins.csv")) == "sex");
  check_refused(Fault::usage, source_file("data/birthwt.csv"), {}, {"'low', 'smoke', 'ht' and 'ui'", "--target"});
  check_refused(Fault::usage, "a,b\n1,1\n2,2\n3,3\n", {}, {"--target", "--positive"});
  check_refused(Fault::usage, "age,sick\n1,1\n2,0\n", {.target = "sikc"}, {"--target", "Did you mean 'sick'?"});
  check_refused(Fault::usage, "a,b\n0,1\n1,0\n", {.target = "a", .formula = "b ~ 1"}, {"--target", "formula"});
}

TEST_CASE("the event") {
  struct Case {
    Strings labels;
    std::string positive;
    double events;
    bool noted;
  };
  const std::vector<Case> cases{{{"1", "0", "1.0"}, "1", 2, false},
                                {{"-1", "1", "-1"}, "1", 1, false},
                                {{"10", "9", "9"}, "10", 1, false},
                                {{"09", "10", "10"}, "10", 2, false},
                                {{"TRUE", "FALSE", "TRUE"}, "TRUE", 2, false},
                                {{"Yes", "no", "yes", "Yes", "NO"}, "Yes", 3, false},
                                {{"t", "unknown", "t"}, "t", 2, false},
                                {{"benign", "Malignant", "benign"}, "Malignant", 1, true},
                                {{"0", "0", "0"}, "1", 0, true},
                                {{"no", "no", "no"}, "yes", 0, true},
                                {{"1", "1", "1"}, "1", 3, true}};
  for (const Case& c : cases) {
    INFO(joined(c.labels, " "));
    const TrainingData read(with_outcomes(c.labels));
    CHECK(read.data.response.positive == c.positive);
    CHECK(read.data.totals.events == c.events);
    CHECK(read.notes.empty() != c.noted);
  }
  CHECK(TrainingData(with_outcomes({"1", "0", "0"}), {.positive = "0"}).data.totals.events == 2);
  CHECK(TrainingData("x;y\n1;0,5\n2;1,5\n4;0,5\n", {.positive = "0,5"}).data.totals.events == 2);

  const std::string penguins = source_file("data/penguins.csv");
  const TrainingData pooled(penguins, {.positive = "gentoo", .formula = "species ~ year"});
  CHECK(pooled.data.totals.events == 124);
  check_phrases(pooled.all_notes(), {"'Gentoo'", "'Adelie' (152)", "'Chinstrap' (68)"});
  check_refused(Fault::data, penguins, {.target = "species"}, {"'Gentoo' (124)", "--positive"});
  check_refused(Fault::usage, penguins, {.target = "species", .positive = "Gento"},
                {"--positive", "Did you mean 'Gentoo'?"});
  check_refused(Fault::data, with_outcomes({"cat", "cat", "cat"}), {}, {"only the value", "--positive"});
  check_refused(Fault::data, with_outcomes({"0", "1", "l", "0"}), {.target = "y"}, {"line 4", "'l'"});
}

TEST_CASE("columns that cannot serve are left out with a reason, unless they are named") {
  const std::string csv = generated(",user_id,PassengerId,paid,group_id,name,sparse,same,y", 30, [](int i) {
    return fmt::format("{0},{1},{0},{0},{2},n{0},{3},7,{4}", i, i * 7 % 30, i % 3, i < 14 ? std::to_string(i) : "",
                       i % 2);
  });
  const TrainingData read(csv);
  CHECK(read.coefficients() == "paid group_id");
  CHECK(read.data.totals.rows_used == 30);
  check_phrases(read.all_notes(),
                {"unnamed first column", "'user_id' (an identifier)", "'PassengerId' (an identifier)",
                 "'name' (text with 30 different values)", "'sparse' (16 of 30 cells missing)", "'same': constant"});
  CHECK(TrainingData(csv, {.ignore = {"PAID"}, .mentioned = {"user_id"}}).coefficients() == "user_id group_id");
  CHECK(TrainingData(csv, {.formula = "y ~ user_id*same + sparse"}).coefficients() == "user_id sparse");
  check_refused(Fault::usage, csv, {.formula = "y ~ paid", .ignore = {"paid"}}, {"--ignore", "'paid'"});
  check_refused(Fault::usage, csv, {.categorical = {"piad"}}, {"--categorical", "Did you mean 'paid'?"});
}

TEST_CASE("the policies for missing values") {
  const std::string csv = "x,g,unused,y\n1,a,,0\nNA,b,1,1\n3,,2,0\n8,b,3,1\n5,c,4,\n";

  const TrainingData dropped(csv, {.ignore = {"unused"}});
  CHECK(dropped.data.totals.rows_read == 5);
  CHECK(dropped.data.totals.rows_used == 2);
  CHECK(dropped.coefficients() == "x g[b]");
  CHECK(dropped.data.encoding.columns[0].spread.mean == 4.5);
  check_phrases(dropped.all_notes(), {"dropped 3 of 5 rows", "'x' (1 'NA')", "'g' (1 empty)", "--missing", "--na"});

  const TrainingData imputed(csv, {.ignore = {"unused"}, .missing = MissingPolicy::impute});
  CHECK(imputed.data.totals.rows_used == 4);
  CHECK(imputed.coefficients() == "x x[missing] g[b] g[(missing)]");
  BlockScratch scratch;
  const RowBlock& block = imputed.rows.block(0, scratch);
  CHECK(block.dense[1].values[1] == 4);
  CHECK(std::vector(block.dense[2].values, block.dense[2].values + 4) == std::vector<double>{0, 1, 0, 0});

  check_refused(Fault::data, csv, {.ignore = {"unused"}, .missing = MissingPolicy::error},
                {"t.csv, line 3", "column 'x'", "--missing"});
  check_refused(Fault::data, "x,g,y\n1,a,0\n2,,1\n,b,1\n", {.missing = MissingPolicy::error}, {"line 3", "column 'g'"});
  CHECK(TrainingData("x,y\n1,0\n2,1\n,\n3,\n", {.missing = MissingPolicy::error}).data.totals.rows_used == 2);
  check_refused(Fault::data, "a,b,y\n1,,0\n,2,1\n", {}, {"no row is left", "--missing impute"});
  CHECK(TrainingData(source_file("data/penguins.csv")).data.totals.rows_used == 333);
}

TEST_CASE("levels are in byte order, or numeric order, after the reference") {
  const auto levels_of = [](const Strings& cells, const ModelSpec& spec = {}) {
    return TrainingData(with_cells(cells), spec).data.encoding.columns.at(0).levels;
  };
  CHECK(levels_of({"b", "é", "B", "a", "e\u0301"}) == Strings{"B", "a", "b", "é"});
  CHECK(levels_of({"10", "9", "2.0", "2", "-1"}, {.categorical = {"g"}}) == Strings{"-1", "2", "9", "10"});
  CHECK(levels_of({"10", "9", "2"}, {.formula = "y ~ factor(g)", .references = {"g=9.0"}}) == Strings{"9", "2", "10"});
  CHECK(levels_of({"10", "02", "2"}) == Strings{"02", "10", "2"});
  CHECK(levels_of({"a", "b", "c"}, {.references = {"G=C"}}) == Strings{"c", "a", "b"});

  const TrainingData similar(with_cells({"New York", "new-york", "A", "A-", "A"}));
  CHECK(similar.data.encoding.columns[0].frequencies == std::vector{0.4, 0.2, 0.2, 0.2});
  check_phrases(similar.all_notes(), {": 'New York' / 'new-york'."});

  check_refused(Fault::usage, with_cells({"a", "b"}), {.references = {"g=c"}}, {"--ref", "'c'", "'a' and 'b'"});
  check_refused(Fault::usage, with_cells({"1", "2"}), {.references = {"g=1"}}, {"--ref", "--categorical"});
  check_refused(Fault::data, generated("g,y", 20'001, [](int i) { return fmt::format("{},{}", i, i % 2); }),
                {.categorical = {"g"}}, {"20,001", "20,000", "'g'"});
}

TEST_CASE("coefficients are named with an interaction's parts in the order typed") {
  const std::string birthwt = source_file("data/birthwt.csv");
  CHECK(TrainingData(birthwt, {.formula = "low ~ log(lwt)*factor(race) + spline(age)"}).coefficients() ==
        "log(lwt) race[2] race[3] age spline(age)[1] spline(age)[2] log(lwt):race[2] log(lwt):race[3]");
  check_refused(Fault::data, birthwt, {.formula = "low ~ spline(smoke)"}, {"'smoke'", "too few"});
  check_refused(Fault::usage, with_cells({"a", "b"}), {.formula = "y ~ log(g)"}, {"log(g)", "categorical"});
  check_refused(Fault::data, with_cells({"1", "", "2", "0"}), {.formula = "y ~ log(g)"},
                {"line 5", "log(g)", "sqrt()"});
  check_refused(Fault::data, with_cells({"0", "-1"}), {.formula = "y ~ sqrt(g)"}, {"line 3", "sqrt(g)"});
  check_refused(Fault::data, with_cells({"1", "2", "3O", "4"}), {}, {"line 4", "'3O'", "--na", "--categorical"});
  check_refused(Fault::data, with_cells({"1", "2", "1e300"}), {}, {"'g'", "Rescale"});
}

TEST_CASE("counts and weights") {
  const ModelSpec counts{.target = "k", .trials = "m", .weights = "w"};
  const std::string start = "x,k,m,w\n1,1,3,2\n4,0,2,1\n";
  const TrainingData read(start + "100,1,1,0\n100,0,0,5\n", counts);
  CHECK(read.coefficients() == "x");
  CHECK(read.data.totals.rows_used == 2);
  CHECK(read.data.totals.events == 2);
  CHECK(read.data.totals.trials == 8);
  const ColumnStats& spread = read.data.encoding.columns[0].spread;
  CHECK(spread.mean == 1.75);
  CHECK(spread.two_valued);
  CHECK(spread.scale() == 3);

  check_refused(Fault::data, start + "2,1,1,0.5\n", counts, {"line 4", "--sampling-weights", "--allow-fractions"});
  check_refused(Fault::data, start + "2,1,1,-1\n", counts, {"line 4", "column 'w'", "negative"});
  check_refused(Fault::data, start + "2,3,2,1\n", counts, {"line 4", "3 events", "2 trials"});
  check_refused(Fault::data, start + "2,0.3,2,1\n", counts, {"line 4", "column 'k'", "whole number"});
  check_refused(Fault::data, start + "2,0,-2,1\n", counts, {"line 4", "column 'm'", "negative"});
  check_refused(Fault::data, start + "2,0,two,1\n", counts, {"line 4", "column 'm'", "'two'"});
  check_refused(Fault::data, "x,k,m,w\n1,1,3,0\n", counts, {"weight 0"});
  check_refused(Fault::usage, start, {.target = "k", .trials = "m", .weights = "m"}, {"'m'", "only one"});
  check_refused(Fault::usage, start, {.formula = "k ~ m", .trials = "m"}, {"'m'", "predictor"});
}

TEST_CASE("means and sds keep their digits far from 0, across blocks and threads") {
  const std::string csv = generated(
      "t,step,y", 9000, [](int i) { return fmt::format("{},{},{}", 1'700'000'000'000 + i, i / 3000, i % 2); });
  for (const int threads : {1, 3}) {
    const TrainingData read(csv, {}, {threads});
    const ColumnStats& time = read.data.encoding.columns[0].spread;
    CHECK(time.mean == 1.7e12 + 4499.5);
    CHECK(time.sd == Approx(std::sqrt((9000.0 * 9000 - 1) / 12)).epsilon(1e-14));
    CHECK(!read.data.encoding.columns[1].spread.two_valued);
  }
}

TEST_CASE("a spline's two parts are natural cubics of sd 1/2, orthogonal to 1, x and each other") {
  Seeded random(1);
  std::vector<std::pair<double, double>> sample(5000);
  double total = 0;
  for (auto& [x, weight] : sample) {
    x = std::exp(random.normal());
    total += weight = random.pick({1.0, 3.0});
  }
  const WeightedScan scan = [&](const auto& visit) { visit(sample); };
  const Spline spline = fit_spline(scan, knots_at_quantiles(scan, 4)).value();

  std::array<double, 7> moments{};
  std::array<double, 4> below{};
  std::array<double, 4> through{};
  for (const auto& [x, weight] : sample) {
    const double u = spline(x, 0);
    const double v = spline(x, 1);
    const std::array terms{u, v, u * x, v * x, u * v, u * u - 0.25, v * v - 0.25};
    for (std::size_t i = 0; i < terms.size(); ++i) moments[i] += weight * terms[i] / total;
    for (std::size_t k = 0; k < 4; ++k) {
      below[k] += x < spline.knots()[k] ? weight : 0;
      through[k] += x <= spline.knots()[k] ? weight : 0;
    }
  }
  for (const double moment : moments) CHECK(std::abs(moment) < 1e-11);

  for (std::size_t k = 0; k < 4; ++k) {
    const double percent = 5.0 + 30 * k;
    CHECK(100 * below[k] < percent * total);
    CHECK(100 * through[k] >= percent * total);
  }
  for (const int part : {0, 1}) {
    const auto bend = [&](double x, double h) {
      return (spline(x - h, part) - 2 * spline(x, part) + spline(x + h, part)) / (h * h);
    };
    CHECK(std::abs(bend(spline.knots()[0] - 10, 10)) < 1e-12);
    CHECK(std::abs(bend(spline.knots()[3] + 1e6, 1e6)) < 1e-18);
    for (const double knot : spline.knots()) CHECK(std::abs(bend(knot - 1e-4, 1e-4) - bend(knot, 1e-4)) < 0.01);
  }
}

}  // namespace
}  // namespace bayeslogit::testing
