#include "bayeslogit/analysis/search/search.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <map>

#include "bayeslogit/analysis/search/model_average.hpp"
#include "bayeslogit/support/linalg/products.hpp"
#include "bayeslogit/support/math/logistic.hpp"
#include "harness/refusal.hpp"
#include "harness/seeded.hpp"
#include "harness/training_data.hpp"

namespace bayeslogit::testing {
namespace {

const Context serial = Context::serial();

PriorSettings priors_of(const Dataset& data, const Strings& texts) {
  std::vector<PriorClause> clauses;
  for (const std::string& text : texts) clauses.push_back(parse_prior(text));
  return resolve_priors(clauses, default_prior_scale, data.encoding);
}

struct Problem {
  Problem(const std::string& csv, const ModelSpec& spec, const Strings& priors = {})
      : table(csv, spec), settings(priors_of(table.data, priors)), fitter(table.data, settings, serial) {}

  Search search(const SearchOptions& options = {}, int threads = 1) const {
    return search_models(fitter, options, {threads});
  }

  // From nothing, by the route that train takes.
  Fit plain_fit(const TermSet& terms, Method method = Method::laplace) const {
    const SubModel sub = keep_terms(table.data.encoding, settings, terms);
    return refit(table.data, sub.encoding, sub.prior, starting_point(table.data, Layout(sub.encoding)), {method},
                 RefitChecks::none, serial);
  }

  void check_each_evidence() const {
    for (const ScoredSubset& model : search().models) {
      CHECK(std::abs(model.log_evidence - plain_fit(model.terms).log_evidence) < 1e-6);
    }
  }

  TrainingData table;
  PriorSettings settings;
  SubsetFitter fitter;
};

// Columns x0, x1, … with these effects. Each odd one is much like the one before it.
std::string numeric_table(int rows, const std::vector<double>& effects) {
  Seeded random(5);
  std::string csv;
  for (std::size_t j = 0; j < effects.size(); ++j) csv += fmt::format("x{},", j);
  csv += "y\n";
  for (int n = 0; n < rows; ++n) {
    double a = 0;
    double x = 0;
    for (std::size_t j = 0; j < effects.size(); ++j) {
      x = j % 2 == 0 ? random.normal() : 0.9 * x + 0.4 * random.normal();
      a += effects[j] * x;
      csv += fmt::format("{:.4f},", x);
    }
    csv += random.chance(1 / (1 + std::exp(-a))) ? "1\n" : "0\n";
  }
  return csv;
}

std::string mixed_table(int rows, std::size_t levels) {
  Seeded random(3);
  std::string csv = "x,z,g,o,m,k\n";
  for (int n = 0; n < rows; ++n) {
    const double x = random.normal();
    const double offset = 1 + random.normal() / 2;
    const std::size_t level = random.below(levels);
    const std::size_t trials = random.below(4);
    int events = 0;
    for (std::size_t i = 0; i < trials; ++i) events += random.chance(1 / (1 + std::exp(1 - x - offset - level % 2)));
    csv += fmt::format("{},{},v{},{},{},{}\n", 500 + 30 * x, random.uniform(), level, offset, trials, events);
  }
  return csv;
}

double largest_difference(const std::vector<double>& a, const std::vector<double>& b) {
  REQUIRE(a.size() == b.size());
  double largest = 0;
  for (std::size_t i = 0; i < a.size(); ++i) largest = std::max(largest, std::abs(a[i] - b[i]));
  return largest;
}

TEST_CASE("a search lists each admissible subset once, under the stated prior") {
  const TrainingData table(numeric_table(30, {0, 0, 0, 0}), {.formula = "y ~ x0*x1*x2 + x3"});
  const Encoding& encoding = table.data.encoding;
  const std::size_t count = encoding.terms.size();
  for (const bool pinned : {false, true}) {
    const std::vector<std::size_t> always(pinned ? 1 : 0, find_term(encoding, "x1:x0", Option{"always"}));
    const SearchSpace space(encoding, always, ModelPrior::beta_binomial);
    const std::size_t free = pinned ? 5 : 8;
    std::map<TermSet, double> weights;
    for (unsigned bits = 1; bits < 1U << count; bits += 2) {
      TermSet terms(count);
      for (std::size_t t = 0; t < count; ++t) terms[t] = (bits >> t & 1) != 0;
      bool admissible = !pinned || terms[always.front()];
      for (std::size_t pair = 0; pair < count * count; ++pair) {
        admissible &= !(terms[pair / count] && encoding.holds(pair / count, pair % count) && !terms[pair % count]);
      }
      CHECK(space.admits(terms) == admissible);
      const double k = std::popcount(bits) - static_cast<double>(count - free);
      if (admissible) weights[terms] = std::tgamma(1 + k) * std::tgamma(1 + free - k) / std::tgamma(2.0 + free);
    }
    const std::vector<double> strength{0, 3, 1, 4, 1, 5, 9, 2, 6};
    CHECK(weights.size() == (pinned ? 12 : 38));  // 19 hierarchical models of three variables, with or without x3
    CHECK(!space.list(weights.size() - 1, strength));
    std::vector<TermSet> listed = space.list(weights.size(), strength).value();
    std::ranges::sort(listed);
    CHECK(std::ranges::equal(listed, weights, {}, {}, [](const auto& entry) { return entry.first; }));

    double total = 0;
    double with_last = 0;
    for (const auto& [terms, weight] : weights) {
      CHECK(std::exp(space.log_prior(terms)) == doctest::Approx(weight));
      total += weight;
      with_last += terms.back() ? weight : 0;
    }
    CHECK(space.prior_sums(100)->log_total == doctest::Approx(std::log(total)));
    CHECK(space.prior_sums(100)->inclusion.back() == doctest::Approx(with_last / total));
  }
}

TEST_CASE("each evidence of a search is that of a plain refit, under every prior") {
  const ModelSpec spec{.formula = "k ~ x*g + spline(z)", .trials = "m", .offset = "o"};
  for (const Strings& priors : {Strings{},
                                {"normal(0.01,2)"},
                                {"t(3)"},
                                {"x=or(1.01,1.1)", "x:g=normal(0.02,1e-5)", "(Intercept)=normal(-1,2)"},
                                {"normal(0,3)", "g=t(1)"}}) {
    INFO(joined(priors, " "));
    const Problem problem(mixed_table(80, 3), spec, priors);
    REQUIRE(DenseSubsets::suits(problem.fitter.rows()));
    problem.check_each_evidence();
  }
  const Problem two_blocks(mixed_table(700, 3), {.formula = "k ~ x + g", .trials = "m"});
  two_blocks.check_each_evidence();
  const Problem coded(mixed_table(900, 90), {.formula = "k ~ x + g", .trials = "m", .offset = "o"});
  REQUIRE(!DenseSubsets::suits(coded.fitter.rows()));
  coded.check_each_evidence();
}

TEST_CASE("a search keeps its digits on separated and ill-conditioned data") {
  for (const char* name : {"complete_separation", "duplicate_column", "collinear_money", "cancellation_offset",
                           "cancellation_silent", "sentinel_outlier", "newton_diverges"}) {
    for (const Strings& priors : {Strings{}, {"normal(0,100)"}}) {
      INFO(std::string(name), " ", joined(priors, ""));
      Problem(source_file(fmt::format("tests/inference/laplace/traps/{}.csv", name)), {}, priors).check_each_evidence();
    }
  }
}

TEST_CASE("chains agree with enumeration, to the error that they report") {
  const Problem problem(numeric_table(60, {1.5, 0, 0.7, 0, 0, 0}), {.formula = "y ~ . + x0:x2"});
  for (const ModelPrior prior : {ModelPrior::beta_binomial, ModelPrior::uniform}) {
    const Search exact = problem.search({prior});
    const Search walked = problem.search({.model_prior = prior, .most_listed = 10});
    REQUIRE((walked.chains && !exact.chains));
    CHECK(walked.chains->largest_se() < target_inclusion_se);
    CHECK(largest_difference(walked.inclusion, exact.inclusion) < 0.002);
    CHECK(walked.leading(1).front().terms == exact.leading(1).front().terms);
    CHECK(walked.leading(1).front().probability ==
          doctest::Approx(exact.leading(1).front().probability).epsilon(0.002));
  }
}

TEST_CASE("chains that see few of the models are still unbiased") {
  // A prior that allows no effect gives all 2^18 models one evidence, so the posterior over them is the prior.
  const Problem problem(numeric_table(8, std::vector<double>(18)), {}, {"normal(0,1e-6)"});
  const SearchSpace space(problem.table.data.encoding, {}, ModelPrior::beta_binomial);
  const ChainSample sample = run_chains(problem.fitter, space, TermHints(problem.fitter, serial), {}, 1, serial);
  double middling = 0;
  double coverage = 0;
  double true_coverage = 0;
  for (const ScoredSubset& model : sample.models) {
    middling += std::abs(std::count(model.terms.begin(), model.terms.end(), true) - 10) <= 4 ? model.share : 0;
    coverage += model.probability;
    true_coverage += std::exp(space.log_prior(model.terms));
  }
  REQUIRE(true_coverage < 0.6);
  CHECK(std::abs(middling - 9.0 / 19) < 0.15);  // renormalising over the models fitted gives under 0.2
  CHECK(std::abs(coverage - true_coverage) < 0.15);
  CHECK(sample.summary.largest_se() > poor_inclusion_se);
}

TEST_CASE("terms are set aside as certain only where that changes nothing") {
  const Problem problem(numeric_table(500, {2.5, 0, 0.3, 0, 2}), {}, {"x3=normal(1,0.2)"});
  const Search all = problem.search();
  const Search pruned = problem.search({.most_listed = 16});
  CHECK(all.certain.empty());
  CHECK(std::ranges::count(pruned.certain, 5) == 1);
  CHECK(!pruned.chains);
  CHECK(pruned.models.size() < all.models.size());
  CHECK(largest_difference(pruned.inclusion, all.inclusion) < 1e-7);
  CHECK(*pruned.log_evidence == doctest::Approx(*all.log_evidence).epsilon(1e-9));
  check_refusal(Fault::usage, {"--always", "--effort"}, [&] { problem.search({.effort = 1e-9}); });
}

TEST_CASE("a few refits by EP correct the evidence of the rest") {
  const Problem problem(numeric_table(30, {3, 0, 2, 0, 1, 0}), {}, {"normal(0,5)"});
  const Search all = problem.search({.method = Method::ep});
  REQUIRE(all.refits->count == 64);
  for (const ScoredSubset& model : all.leading(3)) {
    CHECK(std::abs(model.log_evidence - problem.plain_fit(model.terms, Method::ep).log_evidence) < 1e-5);
  }
  const Search some = problem.search({.method = Method::ep, .effort = 1e-5});
  CHECK(some.refits->count == 16);
  CHECK(some.refits->correction_error > 0);
  CHECK(largest_difference(some.inclusion, all.inclusion) <
        largest_difference(problem.search().inclusion, all.inclusion) / 3);
}

TEST_CASE("the model average predicts as the exact mixture does") {
  const Problem problem(mixed_table(40, 3), {.formula = "k ~ x*g + z", .trials = "m"});
  const Search found = problem.search();
  const Posterior average = average_models(found.models, problem.fitter, {}, serial).posterior;
  BlockScratch scratch;
  const Matrix features = design_matrix(problem.table.rows.block(0, scratch));

  Vector exact = Vector::Zero(features.rows());
  for (const ScoredSubset& model : found.models) {
    const Gaussian gaussian = problem.plain_fit(model.terms).posterior.gaussian;
    const std::vector<Index> sources = keep_terms(problem.table.data.encoding, problem.settings, model.terms).sources;
    for (Index n = 0; n < features.rows(); ++n) {
      const Vector phi = features(n, Places(sources));
      const double sd = gaussian.covariance->whiten_gradient(phi).norm();
      for (int i = -40; i <= 40; ++i) {
        const double z = i / 5.0;
        exact[n] += model.probability * std::exp(-(z * z + log_two_pi) / 2) / 5 /
                    (1 + std::exp(-phi.dot(gaussian.mean) - z * sd));
      }
    }
  }
  const Eigen::ArrayXXd p = 1 / (1 + (-product(features, average.draws).array()).exp());
  CHECK((p.rowwise().mean() - exact.array()).abs().maxCoeff() < 0.003);

  // Any part of the draws is a fair sample, and the moments are theirs.
  const Index z =
      problem.table.rows.layout().slots[find_term(problem.table.data.encoding, "z", Option{"always"})].start;
  const double included = found.inclusion[find_term(problem.table.data.encoding, "z", Option{"always"})];
  CHECK(std::abs((average.draws.row(z).array() != 0).count() / 4000.0 - included) < 0.003);
  CHECK(std::abs((average.draws.row(z).head(500).array() != 0).count() / 500.0 - included) < 0.08);
  const Matrix deviations = average.draws.colwise() - average.gaussian.mean;
  const Matrix white = product(average.gaussian.covariance->dense().lower().transpose(), deviations);
  CHECK((product(white, white.transpose()) / 4000).isIdentity(1e-5));
}

TEST_CASE("an average whose draws all lack a term still has moments") {
  const Problem problem(numeric_table(50, {1, 0}), {}, {"x1=normal(30,0.1)"});
  const Posterior average = average_models(problem.search().models, problem.fitter, {}, serial).posterior;
  CHECK(average.draws.row(2).isZero(0));
  CHECK(average.gaussian.covariance->dense().lower().allFinite());
  CHECK(average.gaussian.covariance->dense().lower().diagonal().minCoeff() > 0);
}

}  // namespace
}  // namespace bayeslogit::testing
