// 95% intervals must hold the truth 92 to 98% of the time, where the plain fit's do not.
#include <doctest/doctest.h>
#include <fmt/format.h>

#include "bayeslogit/analysis/services/training.hpp"
#include "bayeslogit/support/math/logistic.hpp"
#include "harness/seeded.hpp"
#include "harness/temporary_folder.hpp"

namespace bayeslogit::testing {
namespace {

class Coverage {
 public:
  Coverage(Spec spec, std::vector<double> truth)
      : spec_(std::move(spec)), truth_(std::move(truth)), held_(truth_.size()) {
    spec_.set("method", "laplace").set("no-checks", "true").set("prior-scale", "10");
  }

  void add(const std::string& path) {
    spec_.set("seed", std::to_string(++fits_));
    Notes notes;
    const std::vector<Estimate> estimates = train(spec_, {{path}}, notes, Context::serial()).coefficients;
    REQUIRE(estimates.size() == truth_.size());
    for (std::size_t j = 0; j < truth_.size(); ++j)
      held_[j] += estimates[j].lower < truth_[j] && truth_[j] < estimates[j].upper ? 1 : 0;
  }

  double of(std::size_t coefficient) const { return held_[coefficient] / static_cast<double>(fits_); }

  void check_each() const {
    for (std::size_t j = 0; j < truth_.size(); ++j) {
      INFO("coefficient ", j);
      CHECK(of(j) >= 0.92);
      CHECK(of(j) <= 0.98);
    }
  }

 private:
  Spec spec_;
  std::vector<double> truth_;
  std::vector<double> held_;
  std::uint64_t fits_ = 0;
};

// A cluster's rows share half of a latent normal, which keeps the model exact for the population. Events are sampled
// more often, and most of all where x is high.
std::string informative_sample(Seeded& random) {
  std::string text = "y,x,z,weight,psu,stratum\n";
  for (int cluster = 0; cluster < 60; ++cluster) {
    const double shared = random.normal();
    const double z = random.normal();
    for (int person = 0; person < 30; ++person) {
      const double x = random.normal();
      const double latent = (shared + random.normal()) / std::numbers::sqrt2;
      const bool y = normal_cdf(latent) < sigmoid(-1 + 0.7 * x + 0.4 * z);
      const double chance = !y ? 0.3 : x > 0 ? 0.9 : 0.45;
      if (random.chance(chance))
        text += fmt::format("{:d},{:.4f},{:.4f},{:.4f},{},{}\n", y, x, z, 1 / chance, cluster % 12, cluster / 12);
    }
  }
  return text;
}

// The marker is mostly lost in treated patients with the event, so complete cases and mean imputation both mislead.
std::string missing_given_outcome(Seeded& random) {
  std::string text = "y,arm,marker\n";
  for (int patient = 0; patient < 300; ++patient) {
    const bool arm = random.chance(0.5);
    const double marker = random.normal() + (arm ? 0.3 : 0);
    const bool y = random.chance(sigmoid(-0.5 + 0.3 * marker + (arm ? -0.4 + 0.8 * marker : 0)));
    const bool is_lost = random.chance(y && arm ? 0.55 : 0.1);
    text += fmt::format("{:d},{:d},{}\n", y, arm, is_lost ? "" : fmt::format("{:.4f}", marker));
  }
  return text;
}

TEST_CASE("design-based intervals cover the truth under informative sampling of clusters") {
  const std::vector truth{-1.0, 0.7, 0.4};
  Spec spec = Spec("train").set("formula", "y ~ x + z");
  Coverage plain(spec, truth);
  spec.set("sampling-weights", "weight").set("cluster", "psu").set("design-strata", "stratum");
  Coverage design(spec, truth);
  Seeded random(1);
  const TemporaryFolder folder;
  for (int sample = 0; sample < 500; ++sample) {
    const std::string path = folder.write("sample.csv", informative_sample(random));
    design.add(path);
    if (sample < 50) plain.add(path);
  }
  design.check_each();
  for (std::size_t j = 0; j < truth.size(); ++j) CHECK(plain.of(j) < 0.8);
}

TEST_CASE("imputed intervals cover the truth with an interaction, where values are missing given the outcome") {
  const std::vector truth{-0.5, -0.4, 0.3, 0.8};
  Spec spec = Spec("train").set("formula", "y ~ arm * marker");
  Coverage complete_cases(spec, truth);
  spec.set("missing", "multiple");
  Coverage imputed(spec, truth);
  Seeded random(2);
  const TemporaryFolder folder;
  for (int sample = 0; sample < 500; ++sample) {
    const std::string path = folder.write("sample.csv", missing_given_outcome(random));
    imputed.add(path);
    if (sample < 50) complete_cases.add(path);
  }
  imputed.check_each();
  CHECK(complete_cases.of(1) < 0.8);
}

}  // namespace
}  // namespace bayeslogit::testing
