// The coordinates, the prior and the likelihood, against their definitions as dense matrices.

#include "bayeslogit/inference/laplace/irls.hpp"

#include <fmt/format.h>

#include <Eigen/Cholesky>
#include <map>

#include "bayeslogit/data/design/coordinates.hpp"
#include "bayeslogit/data/design/priors/settings.hpp"
#include "bayeslogit/inference/likelihood/likelihood.hpp"
#include "harness/dense_rows.hpp"
#include "harness/random_matrix.hpp"
#include "harness/refusal.hpp"
#include "harness/training_data.hpp"

namespace bayeslogit::testing {
namespace {

using doctest::Approx;

constexpr Index row_count = 601;

// x is continuous, d has two values, g three levels and h four; w weighs and o offsets.
struct Example {
  Example() {
    Seeded random(1);
    for (Index n = 0; n < row_count; ++n) {
      x[n] = 3 + 4 * random.uniform();
      d[n] = random.pick({2, 2, 5});
      g[n] = random.pick({0, 1, 1, 2});
      h[n] = random.pick({0, 1, 2, 2, 3});
      w[n] = random.pick({1, 2, 6});
      o[n] = 1 + random.normal();
      csv += fmt::format("{},{},g{},h{},{},{},{}\n", x[n], d[n], g[n], h[n], w[n], o[n], random.below(2));
    }
  }
  TrainingData read(const std::string& formula) const {
    return TrainingData(csv, {.formula = formula, .weights = "w", .offset = "o"});
  }
  double mean(const Vector& values) const { return values.dot(w) / w.sum(); }
  Vector centred(const Vector& values) const { return values.array() - mean(values); }
  Vector standardised(const Vector& values) const {
    return centred(values) / (2 * std::sqrt(mean(centred(values).cwiseAbs2())));
  }

  // What is left of x² after regression on 1 and x.
  Vector bend() const {
    const Vector line = centred(x);
    const Vector square = centred(x.cwiseAbs2());
    return square - line * mean(square.cwiseProduct(line)) / mean(line.cwiseAbs2());
  }

  Vector x{row_count}, d{row_count}, g{row_count}, h{row_count}, w{row_count}, o{row_count};
  std::string csv = "x,d,g,h,w,o,y\n";
};

const Example& example() {
  static const Example table;
  return table;
}

Vector indicator(const Vector& levels, int level) { return (levels.array() == level).cast<double>(); }

Strings parts_of(const std::string& name) {
  Strings parts(1);
  for (const char letter : name) {
    if (letter == ':') {
      parts.emplace_back();
    } else {
      parts.back() += letter;
    }
  }
  return parts;
}

// Each variable's basis under the default prior, times its coefficients' sd for a scale of 1.
std::map<std::string, Matrix> default_bases() {
  const Example& e = example();
  std::map<std::string, Matrix> bases{{"x", e.standardised(e.x)},
                                      {"x^2", e.standardised(e.bend())},
                                      {"log(x)", e.standardised(e.x.array().log())},
                                      {"d", e.centred(e.d) / 3},
                                      {"g", Matrix(row_count, 3)},
                                      {"h", Matrix(row_count, 4)},
                                      {"spline(x)", Matrix(row_count, 2)}};
  for (int k = 0; k < 3; ++k) bases["g"].col(k) = e.centred(indicator(e.g, k)) / std::sqrt(2);
  for (int k = 0; k < 4; ++k) bases["h"].col(k) = e.centred(indicator(e.h, k)) / std::sqrt(2);
  std::vector<std::pair<double, double>> sample(row_count);
  for (Index n = 0; n < row_count; ++n) sample[n] = {e.x[n], e.w[n]};
  const WeightedScan scan = [&](const auto& visit) { visit(sample); };
  const Spline spline = fit_spline(scan, knots_at_quantiles(scan, 4)).value();
  for (Index n = 0; n < row_count; ++n) {
    for (const int part : {0, 1}) bases["spline(x)"](n, part) = spline(e.x[n], part) / std::sqrt(2);
  }
  return bases;
}

Prior stated_prior(const TrainingData& read, const Strings& texts, double scale = default_prior_scale) {
  std::vector<PriorClause> clauses(texts.size());
  std::ranges::transform(texts, clauses.begin(), parse_prior);
  return make_prior(resolve_priors(clauses, scale, read.data.encoding), read.data.encoding, read.rows.layout());
}

Quadratic expand(const Prior& prior, const Vector& w) {
  Quadratic sum{0, Vector::Zero(w.size()), dense_precision(Matrix::Zero(w.size(), w.size()))};
  prior.add_to(sum, w);
  return sum;
}

struct Moments {
  Vector mean;
  Matrix covariance;
};

// Of map·w under a normal prior, which must also integrate to 1.
Moments moments_of(const Prior& prior, const Matrix& map) {
  const Quadratic origin = expand(prior, Vector::Zero(map.cols()));
  const Eigen::LLT<Matrix> precision(negative_hessian_of(origin));
  const Vector mean = precision.solve(origin.gradient);
  const double log_peak = precision.matrixLLT().diagonal().array().log().sum() - map.cols() * log_two_pi / 2;
  CHECK(expand(prior, mean).value == Approx(log_peak).epsilon(1e-9));
  return {map * mean, map * precision.solve(Matrix(map.transpose()))};
}

Index index_of(const TrainingData& read, const std::string& name) {
  const std::vector<Coefficient> all = list_coefficients(read.data.encoding, read.rows.layout());
  return all.at(std::ranges::find(all, name, &Coefficient::name) - all.begin()).index;
}

Matrix map_to(const TrainingData& read, Centre centre) {
  return recentring(read.data.encoding, read.rows.layout(), centre);
}

TEST_CASE("recentred weights are the coefficients of R's treatment coding, or of its centred columns") {
  const Example& e = example();
  const TrainingData read = e.read("y ~ x*g*h + d:x^2");
  std::map<std::string, Vector> columns{{"x", e.x}, {"x^2", e.x.cwiseAbs2()}, {"d", e.d}};
  for (const int k : {1, 2, 3}) {
    columns[fmt::format("g[g{}]", k)] = indicator(e.g, k);
    columns[fmt::format("h[h{}]", k)] = indicator(e.h, k);
  }
  for (const Centre centre : {Centre::zero, Centre::mean}) {
    if (centre == Centre::mean) columns["x^2"] = e.bend();
    Matrix coded = Matrix::Ones(row_count, read.rows.shape().size());
    for (const Coefficient& coefficient : list_coefficients(read.data.encoding, read.rows.layout())) {
      if (coefficient.term == 0) continue;
      for (const std::string& part : parts_of(coefficient.name)) {
        const Vector column = centre == Centre::mean ? e.centred(columns.at(part)) : columns.at(part);
        coded.col(coefficient.index).array() *= column.array();
      }
    }
    CHECK(mismatch(coded * map_to(read, centre), DenseRows(read.rows).features) < 1e-13);
  }
}

TEST_CASE("a new level's weights are the unweighted mean of the old levels'") {
  const TrainingData read = example().read("y ~ g*h + x:g");
  Encoding wider = read.data.encoding;
  for (InputColumn& column : wider.columns) {
    if (column.is_categorical()) column.levels.emplace_back("new");
  }
  Seeded random(2);
  const Vector w = random_matrix(random, read.rows.shape().size());
  const auto old = [&](const std::string& name) { return w[index_of(read, name)]; };
  for (const bool averaged : {true, false}) {
    const Vector extended = level_extension(read.data.encoding, wider, std::vector(wider.terms.size(), averaged)) * w;
    std::map<std::string, double> found;
    for (const Coefficient& c : list_coefficients(wider, Layout(wider))) {
      found[c.name] = extended[c.index];
      if (c.name.find("new") == std::string::npos) CHECK(extended[c.index] == old(c.name));
    }
    const double share = averaged ? 1.0 / 3 : 0;
    CHECK(found.at("g[new]") == Approx(share * (old("g[g1]") + old("g[g2]"))));
    CHECK(found.at("x:g[new]") == Approx(share * (old("x:g[g1]") + old("x:g[g2]"))));
    CHECK(found.at("g[new]:h[h2]") == Approx(share * (old("g[g1]:h[h2]") + old("g[g2]:h[h2]"))));
    CHECK(found.at("g[new]:h[new]") ==
          Approx((found["g[new]:h[h1]"] + found["g[new]:h[h2]"] + found["g[new]:h[h3]"]) / 4));
  }
}

TEST_CASE("the default prior gives the log-odds the covariance that its K-column bases give") {
  constexpr double scale = 0.7;
  constexpr Index shown = 120;
  const std::map<std::string, Matrix> bases = default_bases();
  for (const std::string formula :
       {"y ~ 1", "y ~ x + d + g + h", "y ~ g*h*d", "y ~ x^2*d + log(x):g", "y ~ spline(x)*h"}) {
    INFO(formula);
    const TrainingData read = example().read(formula);
    Matrix expected = Matrix::Constant(shown, shown, 25);
    for (const Term& term : std::span(read.data.encoding.terms).subspan(1)) {
      // The Gram matrix of all products of columns is the elementwise product of the Gram matrices.
      Matrix gram = Matrix::Constant(shown, shown, scale * scale);
      for (const std::string& part : parts_of(term.name)) {
        const Matrix basis = bases.at(part).topRows(shown);
        gram = gram.cwiseProduct(basis * basis.transpose());
      }
      expected += gram;
    }
    const Moments log_odds = moments_of(stated_prior(read, {}, scale), DenseRows(read.rows).features.topRows(shown));
    CHECK(mismatch(log_odds.covariance, expected) < 1e-11);
    CHECK(mismatch(log_odds.mean, Vector::Constant(shown, -example().mean(example().o))) < 1e-10);
  }
}

TEST_CASE("normal and odds-ratio priors are in the user's units") {
  const TrainingData read = example().read("y ~ x*g + d");
  const Index size = read.rows.shape().size();
  const Moments textbook = moments_of(stated_prior(read, {"normal(0.5, 2)"}), map_to(read, Centre::zero));
  CHECK(mismatch(textbook.mean, Vector::Constant(size, 0.5)) < 1e-10);
  CHECK(mismatch(textbook.covariance, 4 * Matrix::Identity(size, size)) < 1e-10);

  const Moments chosen = moments_of(stated_prior(read, {"x=normal(-1,3)", "g:X=or(2,8)"}), map_to(read, Centre::mean));
  const auto check_normal = [&](const std::string& name, double mean, double sd) {
    const Index i = index_of(read, name);
    CHECK(chosen.mean[i] == Approx(mean).epsilon(1e-9));
    CHECK(mismatch(chosen.covariance.col(i), sd * sd * Vector::Unit(size, i)) < 1e-9);
  };
  check_normal("x", -1, 3);
  check_normal("x:g[g2]", std::log(4.0), std::log(2.0) / 1.959963984540054);
  check_normal("d", 0, 1.5 / 3);

  for (const std::string text : {"normal(0)", "normal(0,0)", "normal(a,1)", "or(1,2)", "x=or(2,1)", "x=flat", "t(0)",
                                 "cauchy", "z=normal(0,1)"}) {
    check_refusal(Fault::usage, {"--prior"}, [&] { stated_prior(read, {text}); });
  }
  check_refusal(Fault::usage, {"twice"}, [&] { stated_prior(read, {"x=t(3)", "x=t(4)"}); });
}

TEST_CASE("a Student-t term is a normal one mixed over its scale") {
  const TrainingData read = example().read("y ~ h");
  const Vector w{{0.3, -1, 2, 0.1}};
  // The precision's multiplier is Gamma(2, rate 2) for four degrees of freedom.
  constexpr double step = 0.05;
  double density = 0;
  for (int i = -200; i < 80; ++i) {
    const double multiplier = std::exp(i * step);
    const double given = expand(stated_prior(read, {}, default_prior_scale / std::sqrt(multiplier)), w).value;
    density += step * 4 * multiplier * multiplier * std::exp(given - 2 * multiplier);
  }
  CHECK(expand(stated_prior(read, {"t(4)"}), w).value == Approx(std::log(density)).epsilon(1e-10));
}

TEST_CASE("the likelihood is the textbook's, formed or by QR") {
  Seeded random(3);
  for (const std::string formula : {"y ~ 1", "y ~ x + d", "y ~ g", "y ~ g*h*d + spline(x)*g"}) {
    INFO(formula);
    const TrainingData read = example().read(formula);
    const DenseRows dense(read.rows);
    CHECK(mismatch(dense.trials, example().w) == 0);
    CHECK(mismatch(dense.offset, example().o) == 0);
    const Vector w = random_matrix(random, read.rows.shape().size());
    const Quadratic expected = dense.likelihood(w);
    const Matrix negative_hessian = negative_hessian_of(expected);
    for (const Derivatives derivatives : {Derivatives::first, Derivatives::second, Derivatives::second_by_qr}) {
      const Quadratic found = logit_likelihood().at(read.rows, w, derivatives, {2});
      CHECK(found.value == Approx(expected.value).epsilon(1e-13));
      CHECK(mismatch(found.gradient, expected.gradient) < 1e-13);
      if (derivatives != Derivatives::first) CHECK(mismatch(negative_hessian_of(found), negative_hessian) < 1e-13);
    }
  }
}

TEST_CASE("the log posterior's derivatives match finite differences, by either route") {
  const TrainingData read = example().read("y ~ g*h + x*g + d");
  const Index size = read.rows.shape().size();
  Seeded random(4);
  const Vector w = random_matrix(random, size) / 2;
  Matrix precision = symmetric(random_matrix(random, size, size));
  precision.diagonal().array() += 15;
  const std::vector<Prior> priors{
      Prior(),
      stated_prior(read, {}),
      stated_prior(read, {"normal(1,0.5)"}),
      stated_prior(read, {"t(3)"}),
      stated_prior(read, {"g:h=t(1)", "x=or(1,3)"}),
      Prior(Gaussian{random_matrix(random, size), dense_covariance(Cholesky::of(precision))})};
  const Context context = Context::serial();
  for (std::size_t p = 0; p < priors.size(); ++p) {
    INFO("prior ", p);
    const LogPosterior posterior({read.rows, logit_likelihood(), priors[p]}, context, 0.25);
    const Quadratic local = posterior.at(w, Derivatives::second);
    constexpr double step = 1e-5;
    Vector gradient(size);
    Matrix differences(size, size);
    for (Index j = 0; j < size; ++j) {
      const Quadratic up = posterior.at(w + step * Vector::Unit(size, j), Derivatives::first);
      const Quadratic down = posterior.at(w - step * Vector::Unit(size, j), Derivatives::first);
      gradient[j] = (up.value - down.value) / (2 * step);
      differences.col(j) = (down.gradient - up.gradient) / (2 * step);
    }
    CHECK(mismatch(local.gradient, gradient) < 1e-8);
    const Matrix formed = negative_hessian_of(local);
    CHECK(mismatch(formed, differences) < 1e-8);

    const Quadratic by_qr = posterior.at(w, Derivatives::second_by_qr);
    CHECK(by_qr.value == Approx(local.value).epsilon(1e-13));
    CHECK(mismatch(by_qr.gradient, local.gradient) < 1e-13);
    const SharedCovariance factored = std::move(*by_qr.negative_hessian).factor(context);
    REQUIRE(factored);
    CHECK(mismatch(factored->dense().matrix(), formed) < 1e-12);
  }
}

}  // namespace
}  // namespace bayeslogit::testing
