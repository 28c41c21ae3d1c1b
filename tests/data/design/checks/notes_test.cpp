#include <fmt/format.h>
#include <functional>
#include "harness/refusal.hpp"
#include "harness/training_data.hpp"

namespace bayeslogit::testing {
namespace {

// A table of x and y, in which y is 1 in every third row.
std::string table_with(const std::function<std::string(int row)>& x, int rows = 120) {
  std::string text = "x,y\n";
  for (int n = 0; n < rows; ++n) text += fmt::format("{},{}\n", x(n), n % 3 == 0 ? 1 : 0);
  return text;
}

std::string notes_on(const std::string& csv, const ModelSpec& spec = {}) { return TrainingData(csv, spec).all_notes(); }

// The first rows hold `first`, and the others run through `count` whole numbers from `least`.
std::string notes_on_numbers(const Strings& first, int least, int count) {
  return notes_on(
      table_with([&](int n) { return n < std::ssize(first) ? first[n] : std::to_string(least + n % count); }));
}

TEST_CASE("a code for missing is noted if it repeats, is extreme and lies far out") {
  check_phrases(notes_on_numbers({"99", "99", "99"}, 0, 12), {"'x' is 99 in 3 rows", "--na x=99"});
  check_phrases(notes_on_numbers({"-999", "-999"}, 18, 60), {"--na x=-999"});
  check_phrases(notes_on_numbers({"98", "99", "99"}, 1, 5), {"--na x=98,x=99"});
  check_phrases(notes_on_numbers({"999.9", "999.9"}, 40, 70), {"--na x=999.9"});
  check_phrases(notes_on_numbers({"9", "9"}, 0, 2), {"--na x=9"});
  check_phrases(notes_on_numbers({"7", "8", "9", "9"}, 1, 5), {"--na x=8,x=9"});
  CHECK(notes_on_numbers({}, 0, 10).empty());
  CHECK(notes_on_numbers({}, 1, 9).empty());
  CHECK(notes_on_numbers({}, -9, 9).empty());
  CHECK(notes_on_numbers({"99"}, 0, 12).empty());
  CHECK(notes_on_numbers({"99", "99"}, 18, 70).empty());
  CHECK(notes_on_numbers({"99", "99", "150"}, 0, 12).empty());
  CHECK(notes_on_numbers({"100", "100"}, 0, 12).empty());
  CHECK(notes_on_numbers({"-1", "-1"}, 0, 2).empty());
  CHECK(notes_on(table_with([](int n) { return std::array{"1", "3", "9", "1"}[n % 4]; })).empty());
}

TEST_CASE("dates, padded numbers and limits are levels, with a note that names the flag") {
  const auto cycle = [](const Strings& cells) { return table_with([&](int n) { return cells[n % cells.size()]; }); };
  check_phrases(notes_on(cycle({"2023-01-02", "2023-02-02"})), {"dates such as", "--numeric x"});
  check_phrases(notes_on(cycle({"07", "12"})), {"'07'", "--numeric x"});
  check_phrases(notes_on(cycle({"<0.01", "0.2", "0.3", "0.4"})), {"'<0.01'", "--numeric x"});
  check_phrases(notes_on(table_with([](int n) { return fmt::format("1/2/{}", 1900 + n); })),
                {"left out 'x'", "--numeric x"});
  check_refusal(Fault::data, {"'<1'", "--numeric x"}, [] { notes_on_numbers({"<1"}, 1, 9); });
  CHECK(notes_on(cycle({"07", "12"}), {.categorical = {"x"}}).empty());
  CHECK(notes_on(cycle({"<18", "18-65", ">65", "18-65"})).empty());
}

TEST_CASE("the note on dropped rows counts their events, and warns if those are far too many") {
  const auto without = [](const std::function<bool(int)>& is_missing) {
    return notes_on(table_with([&](int n) { return is_missing(n) ? "NA" : std::to_string(n % 7); }));
  };
  check_phrases(without([](int n) { return n % 6 == 0; }), {"20 of the 40 events", "50% of the events"});
  const std::string even = without([](int n) { return n % 4 == 0; });
  check_phrases(even, {"10 of the 40 events"});
  CHECK(even.find("Warning") == std::string::npos);
}

TEST_CASE("a row of totals that does not add up is kept, with a note") {
  const auto ending = [](const std::string& rows) {
    return notes_on("site,k,n\na,2,10\nb,3,10\n" + rows, {.target = "k", .trials = "n"});
  };
  check_phrases(ending("c,NA,12\nTotal,12,32\n"), {"line 5", "'Total'", "counts twice"});
  check_phrases(ending("Total,12,32\n"), {"line 4", "counts twice"});
  CHECK(ending("c,7,12\nTotal,12,32\n").find("counts twice") == std::string::npos);
  CHECK(ending("c,7,12\nAll Saints,4,9\n").empty());
}

TEST_CASE("survey weights are noted, and counts are not") {
  const auto weighted = [](const std::function<int(int)>& weight, const ModelSpec& spec = {.weights = "w"}) {
    std::string text = "x,w,y\n";
    for (int n = 0; n < 60; ++n) text += fmt::format("{},{},{}\n", n / 2, weight(n), n % 2);
    return notes_on(text, spec);
  };
  const auto large = [](int n) { return 900 + 37 * n; };
  check_phrases(weighted(large), {"'w'", "survey weights", "too narrow"});
  CHECK(weighted([](int n) { return 1 + n; }).empty());
  CHECK(weighted([](int n) { return 1000 * (1 + n % 4); }).empty());
  CHECK(weighted(large, {.weights = "w", .categorical = {"x"}}).empty());
}

TEST_CASE("columns that restate the counts are left out, unless they are named") {
  const std::string csv =
      "dose,high,dead,alive,rate,percent,n\n1,0,1,6,0.143,14%,7\n2,0,3,6,0.333,33%,9\n4,1,9,2,0.818,82%,11\n8,1,5,1,0."
      "833,83%,6\n";
  const TrainingData read(csv, {.target = "dead", .trials = "n"});
  CHECK(read.coefficients() == "dose high");
  check_phrases(read.all_notes(), {"'alive' (the non-events)", "'rate' (the share of events)", "'percent'"});
  CHECK(TrainingData(csv, {.formula = "cbind(dead, alive) ~ ."}).coefficients() == "dose high");
  CHECK(TrainingData(csv, {.formula = "dead ~ alive", .trials = "n"}).coefficients() == "alive");
}

TEST_CASE("proportions are counted if their rounding allows it") {
  const ModelSpec spec{.target = "p", .trials = "n"};
  for (const std::string third : {"0.33", "0.333", "0.33333334", "0.3333333333333333"}) {
    const TrainingData read("x,p,n\n1," + third + ",3\n2,0.25,40\n3,1,7\n4,0,5\n", spec);
    CHECK(read.data.totals.events == 18);
    check_phrases(read.all_notes(), {"'p' holds proportions"});
  }
  CHECK(TrainingData("x,p,n\n1,0.333,3\n2,0.00833,120\n", spec).data.totals.events == 2);
  check_refusal(Fault::data, {"line 3", "3.7 events"}, [&] { notes_on("x,p,n\n1,0.5,4\n2,0.37,10\n", spec); });
  check_refusal(Fault::data, {"not a whole number"}, [&] { notes_on("x,p,n\n1,0.5,4\n2,3,10\n", spec); });
}

TEST_CASE("a third outcome that is rare or looks like a code suggests the flag for missing values") {
  const auto outcomes = [](const Strings& cycle) {
    std::string text = "x,y\n";
    for (int n = 0; n < 60; ++n)
      text += fmt::format("{},{}\n", n % 7, cycle[n < 2 ? cycle.size() - 1 : n % (cycle.size() - 1)]);
    return text;
  };
  check_refusal(Fault::data, {"--na y=9."}, [&] { notes_on(outcomes({"0", "1", "9", "9"}), {.target = "y"}); });
  check_refusal(Fault::data, {"--na y=maybe."}, [&] { notes_on(outcomes({"no", "yes", "maybe"}), {.target = "y"}); });
  check_refusal(Fault::usage, {"--na 'y=Not known'"}, [&] { notes_on(outcomes({"no", "yes", "Not known", "no"})); });
  check_refusal(Fault::data, {"). Correct the stray ones"}, [&] {
    notes_on(outcomes({"0", "1", "2", "2"}), {.target = "y"});
  });
}

TEST_CASE("the event may be a list of values, but a value with a comma wins") {
  const auto events = [](const std::string& values, const std::string& positive) {
    return TrainingData("y\n" + values, {.target = "y", .positive = positive}).data.totals.events;
  };
  CHECK(events("0\n1\n2\n2\n3\n", "2, 3") == 3);
  CHECK(events("a\nb\nb\nc\n", "A,b,a") == 3);
  CHECK(events("a\nb\nb\n\"a,b\"\n", "a,b") == 1);
  check_refusal(Fault::usage, {"'5' is not among"}, [&] { events("0\n1\n2\n", "1,5"); });
}

TEST_CASE("a repeated name is an error only if the model would use it") {
  const std::string csv = "x,note,note,y\n1,a,b,0\n2,b,a,1\n3,a,a,1\n";
  for (const char* formula : {"y ~ x", "~ x", "y ~ . - note"})
    CHECK(TrainingData(csv, {.formula = formula}).coefficients() == "x");
  CHECK(TrainingData(csv, {.ignore = {"note"}}).coefficients() == "x");
  for (const ModelSpec& spec :
       {ModelSpec{}, {.formula = "y ~ I(note == 'a')"}, {.formula = "y ~ x", .subset = "note == 'a'"}})
    check_refusal(Fault::data, {"columns 2 and 3 are both named 'note'"}, [&] { notes_on(csv, spec); });
}

TEST_CASE("an error that comes from the layout names the flag for it") {
  const std::string rows = table_with([](int n) { return std::to_string(n % 9); }).substr(4);
  check_refusal(Fault::data, {"--skip-rows 2"},
                [&] { notes_on("x,y\n\"How\nold?\",Again?\n{id 1},{id 2}\n" + rows, {.target = "y"}); });
  check_refusal(Fault::data, {"'years'", "--skip-rows 1"}, [&] { notes_on("x,y\nyears,\n" + rows); });
  check_refusal(Fault::usage, {"--delimiter space"}, [] { notes_on("age  y\n 7   0\n10   1\n", {.target = "y"}); });
}

TEST_CASE("tied knots and margins that were not asked for are noted") {
  const TrainingData tied(table_with([](int n) { return std::to_string(n < 80 ? 0 : n); }),
                          {.formula = "y ~ spline(x, 5)"});
  CHECK(tied.coefficients() == "x spline(x,5)[1] spline(x,5)[2] spline(x,5)[3]");
  check_phrases(tied.all_notes(), {"distinct values"});
  const std::string births = source_file("data/birthwt.csv");
  check_phrases(notes_on(births, {.formula = "low ~ age:lwt"}), {"I(age*lwt)"});
  CHECK(notes_on(births, {.formula = "low ~ age + lwt + age:lwt"}).empty());
}

}  // namespace
}  // namespace bayeslogit::testing
