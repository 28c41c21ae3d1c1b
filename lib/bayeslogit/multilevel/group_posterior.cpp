#include "bayeslogit/multilevel/group_posterior.hpp"

#include "bayeslogit/base/fail.hpp"
#include "bayeslogit/math/random.hpp"
#include "bayeslogit/math/symmetric.hpp"
#include "bayeslogit/parallel/loops.hpp"

namespace bayeslogit {

Index GroupPosterior::group_size() const {
  Index size = 0;
  for (const LevelRange& range : ranges) size += range.size();
  return size;
}

Matrix GroupPosterior::root_of_spread_uncertainty() const {
  if (sensitivity.cols() == 0) return sensitivity;
  return product(sensitivity, map_eigenvalues(covariance_of_columns(spreads),
                                              [](double value) { return std::sqrt(std::max(value, 0.0)); }));
}

GroupPosterior::Draws GroupPosterior::draw(Index count, std::uint64_t seed, const Context& context) const {
  Draws out{Matrix(mean.size(), count), Matrix(spreads.rows(), count)};
  const Vector typical = spreads.rowwise().mean();
  const Index available = draws.cols() > 0 ? draws.cols() : spreads.cols();
  const Index first = Random(Stream{seed} / 0).below(available);
  for_each_index(context.workers(), count, [&](std::size_t job, int) {
    const auto s = static_cast<Index>(job);
    const Index source = (first + s) % available;
    out.spreads.col(s) = (draws.cols() > 0 ? spreads_of_draws : spreads).col(source);
    if (draws.cols() > 0) {
      out.weights.col(s) = draws.col(source);
      return;
    }
    out.weights.col(s) = mean + covariance->colour(Random(Stream{seed} / 1 / job).normals(mean.size(), 1));
    for (Index j = 0; j < sensitivity.cols(); ++j)
      out.weights.col(s) += (spreads(j, source) - typical[j]) * sensitivity.col(j);
  });
  return out;
}

Matrix covariance_of_columns(const Matrix& columns) {
  const Matrix centred = columns.colwise() - columns.rowwise().mean();
  return product(centred, centred.transpose()) / static_cast<double>(columns.cols());
}

Gaussian gaussian_with(Vector mean, const Matrix& covariance, const Context& context) {
  const std::optional<Cholesky> root = Cholesky::of(covariance, context);
  SharedCovariance factor =
      root ? dense_covariance(Cholesky::of(lower_gram(root->inverse_lower(context), context), context)) : nullptr;
  if (!factor)
    fail(Fault::fit,
         "the fixed effects are collinear to working precision. Leave one of them out, or use the default prior.");
  return {std::move(mean), std::move(factor)};
}

}  // namespace bayeslogit
