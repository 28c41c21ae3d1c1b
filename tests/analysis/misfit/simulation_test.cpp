// The false alarms and the power of each check, over seeded studies.
#include <doctest/doctest.h>
#include <fmt/format.h>

#include <algorithm>
#include <map>

#include "bayeslogit/commands/door.hpp"
#include "harness/seeded.hpp"
#include "harness/temporary_folder.hpp"

namespace bayeslogit::misfit_simulation {
namespace {

using testing::Seeded;

// What the truth has beyond the model y ~ x + z + g.
struct Faults {
  double bend = 0;
  double product = 0;
  double unequal_thresholds = 0;
  double row_spread = 0;
  double floor = 0;  // the least probability, which no link of ours has
};

enum class Design { binary, rare, counts, ordinal, multinomial, matched, groups, survey };

double logistic_of(double a) { return 1 / (1 + std::exp(-a)); }

int outcome_of(Design design, const Faults& faults, double a, double x, Seeded& random) {
  const double u = random.uniform();
  switch (design) {
    case Design::counts: {
      const double p = logistic_of(a - 1 + faults.row_spread * random.normal());
      int events = 0;
      for (int trial = 0; trial < 8; ++trial) events += random.chance(p) ? 1 : 0;
      return events;
    }
    case Design::ordinal:
      return u < logistic_of(-1 - a) ? 0 : u < logistic_of(1 - a + faults.unequal_thresholds * x) ? 1 : 2;
    case Design::multinomial: {
      const double total = 1 + std::exp(a) + std::exp(-x / 2);
      return u < 1 / total ? 0 : u < (1 + std::exp(a)) / total ? 1 : 2;
    }
    default:
      return u < faults.floor + (1 - faults.floor) * logistic_of(design == Design::rare ? a - 4 : a) ? 1 : 0;
  }
}

// z is skewed, and the level c of g is rare. Sets of six rows share an effect where the design allows for that.
std::string study_table(Design design, int rows, const Faults& faults, Seeded& random) {
  std::string csv = "y,x,z,g,set,n\n";
  double shared = 0;
  for (int row = 0; row < rows; ++row) {
    if (row % 6 == 0 && design >= Design::matched) shared = random.normal();
    const double x = random.normal();
    const double z = std::exp(0.7 * random.normal());
    const int g = random.chance(0.5) ? 0 : random.chance(0.85) ? 1 : 2;
    const double steepness = faults.floor > 0 ? 3 : 1;
    const double a = steepness * (0.7 * x + 0.4 * (z - 1) + 0.5 * g - 0.3) + shared + faults.bend * (x * x - 1) +
                     faults.product * x * (g == 0 ? -1 : 1);
    csv +=
        fmt::format("{},{:.4f},{:.4f},{},s{},8\n", outcome_of(design, faults, a, x, random), x, z, "abc"[g], row / 6);
  }
  return csv;
}

Spec training_for(Design design) {
  Spec spec("train");
  spec.set("formula", design == Design::groups ? "y ~ x + z + g + (1|set)" : "y ~ x + z + g");
  if (design != Design::groups) spec.set("method", "laplace");
  if (design > Design::rare) spec.set("no-checks", "true");
  if (design == Design::counts) spec.set("trials", "n");
  if (design == Design::ordinal) spec.set("family", "ordinal");
  if (design == Design::multinomial) spec.set("family", "multinomial");
  if (design == Design::matched) spec.set("strata", "set");
  if (design == Design::survey) spec.set("cluster", "set");
  return spec;
}

// How many studies had each misfit, "any" of them, and the "note" of train.
std::map<std::string, int> alarms(Design design, int studies, int rows, const Faults& faults = {}) {
  const testing::TemporaryFolder folder;
  Seeded random(static_cast<std::uint64_t>(design) + 70);
  std::map<std::string, int> counts;
  for (int study = 0; study < studies; ++study) {
    const std::string path = folder.write("study.csv", study_table(design, rows, faults, random));
    Notes notes;
    const Answer fit = run(training_for(design), {.files = {path}}, notes, {1});
    counts["note"] += std::ranges::any_of(
        notes, [](const Message& note) { return note.text().starts_with("the model does not fit"); });
    const Answer found = run(Spec("diagnose"), {.models = {{fit.model}}}, notes, {1});
    const ResultTable& tests = *found.table("tests");
    bool any = false;
    for (std::size_t i = 0; i < tests.rows(); ++i) {
      const bool is_misfit = std::get<bool>(tests.column("misfit")[i].data);
      counts[tests.column("name").text(i)] += is_misfit;
      any = any || is_misfit;
    }
    counts["any"] += any;
  }
  return counts;
}

TEST_CASE("a right model gets a misfit in at most 5% of studies, and the note in at most 1%") {
  int all = 0;
  int notes = 0;
  for (const Design design : {Design::binary, Design::rare, Design::counts, Design::ordinal, Design::multinomial,
                              Design::matched, Design::groups, Design::survey}) {
    const int studies = design == Design::groups ? 40 : 100;
    auto counts = alarms(design, studies, design == Design::counts ? 60 : 360);
    INFO(static_cast<int>(design));
    CHECK(counts["any"] <= studies / 8);  // which a rate of 5% exceeds only by a rare chance
    all += counts["any"];
    notes += counts["note"];
  }
  CHECK(all <= 740 / 20);
  CHECK(notes <= 2);
}

TEST_CASE("each check finds its own misfit") {
  const auto check_power = [](Design design, int rows, const Faults& faults, const std::string& name) {
    auto counts = alarms(design, 10, rows, faults);
    INFO(static_cast<int>(design), " ", name);
    CHECK(counts[name] >= 8);
  };
  for (const Design design :
       {Design::binary, Design::ordinal, Design::multinomial, Design::matched, Design::groups, Design::survey}) {
    check_power(design, 720, {.bend = 0.6}, "shape(x)");
    check_power(design, 720, {.product = 0.6}, "interaction(x:g)");
  }
  check_power(Design::counts, 60, {.row_spread = 1}, "dispersion");
  check_power(Design::ordinal, 720, {.unequal_thresholds = 0.6}, "proportional_odds(x)");
  check_power(Design::binary, 2000, {.floor = 0.25}, "link");
}

TEST_CASE("counts that vary too much are not blamed on the predictors") {
  auto counts = alarms(Design::counts, 30, 60, {.row_spread = 1});
  CHECK(counts["shape(x)"] + counts["shape(z)"] + counts["interaction(x:z)"] + counts["interaction(x:g)"] +
            counts["interaction(z:g)"] + counts["link"] <=
        3);
}

}  // namespace
}  // namespace bayeslogit::misfit_simulation
