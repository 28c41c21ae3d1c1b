// Small simulated problems, and their exact posteriors by quadrature.
#pragma once

#include <limits>
#include <vector>

#include "bayeslogit/inference/laplace/laplace.hpp"
#include "bayeslogit/inference/likelihood/binomial.hpp"
#include "bayeslogit/inference/likelihood/links.hpp"
#include "bayeslogit/inference/prior/prior.hpp"
#include "bayeslogit/inference/rows/matrix_rows.hpp"
#include "bayeslogit/support/math/random.hpp"

namespace bayeslogit::simulated {

struct Data {
  Matrix features;
  std::vector<double> events;
  std::vector<double> trials;
  std::vector<double> offset;  // may be empty

  MatrixRows rows() const;
  // Multiplies the events and the trials.
  Data weighted(double weight) const;
  // One row for each trial.
  Data one_row_per_trial() const;
};

// An intercept and standard normal features, with outcomes drawn from the model.
Data draw_data(Index rows, const Vector& w, Random& random, int trials = 1);
// The same features, with an event wherever the log-odds are positive.
Data separated_data(Index rows, const Vector& w, Random& random);

// Passes the first `levels` columns, of which a row may use one, as a coded feature.
class CodedRows : public RowSource {
 public:
  CodedRows(const Data& data, Index levels) : dense_(data.rows()), levels_(levels) {}

  Shape shape() const override { return {levels_, dense_.shape().size() - levels_, 1}; }
  std::size_t row_count() const override { return dense_.row_count(); }
  std::size_t block_count() const override { return dense_.block_count(); }
  const RowBlock& block(std::size_t index, BlockScratch& scratch) const override;

 private:
  MatrixRows dense_;
  Index levels_;
};

// Three indicators, then an intercept and a number.
Data data_with_levels(Index rows, Random& random);

Prior independent_prior(Index size, double sd, double degrees_of_freedom = std::numeric_limits<double>::infinity());

Approximation laplace_of(const RowSource& rows, const Prior& prior);
Vector sds_of(const Gaussian& gaussian);

struct Exact {
  Vector mean;
  Vector sds;
  double log_evidence = 0;
};

// For one or two weights. The grid is laid about `frame`, and spreads out to 10⁴ of its sds or more.
Exact by_quadrature(const Data& data, const Prior& prior, const Gaussian& frame);

// The largest error in a mean or an sd, in sds.
double worst_error(const Gaussian& gaussian, const Vector& mean, const Vector& sds);

}  // namespace bayeslogit::simulated
