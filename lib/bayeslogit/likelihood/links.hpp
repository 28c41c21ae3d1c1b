// The link functions. This header is light, since every dataset and model names one.
#pragma once

#include <array>

namespace bayeslogit {

class BinomialLikelihood;

const BinomialLikelihood& logit_likelihood();

inline auto all_links() { return std::array{&logit_likelihood()}; }

}  // namespace bayeslogit
