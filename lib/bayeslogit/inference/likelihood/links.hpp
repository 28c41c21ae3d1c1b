// The link functions, and the likelihoods of the other outcomes. This header is light, since every dataset and model
// names one.
#pragma once

#include <array>
#include <string_view>
#include <vector>

namespace bayeslogit {

class BinomialLikelihood;
class Likelihood;

const BinomialLikelihood& logit_likelihood();

const BinomialLikelihood& probit_likelihood();
const BinomialLikelihood& cloglog_likelihood();

inline auto all_links() { return std::array{&logit_likelihood(), &probit_likelihood(), &cloglog_likelihood()}; }
std::vector<std::string_view> link_names();  // in the same order

const Likelihood& binomial_likelihood(const BinomialLikelihood& link);  // which is the link itself
// These learn the number of classes from the number of weights, so one of each serves all models.
const Likelihood& ordinal_likelihood(const BinomialLikelihood& link);
const Likelihood& multinomial_likelihood();
const Likelihood& matched_likelihood();

template <const Likelihood& (*only)()>
const Likelihood& without_link(const BinomialLikelihood& /*link*/) {
  return only();
}

}  // namespace bayeslogit
