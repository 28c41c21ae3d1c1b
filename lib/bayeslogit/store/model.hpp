#pragma once

#include "bayeslogit/design/encoding.hpp"
#include "bayeslogit/design/response.hpp"
#include "bayeslogit/design/screening.hpp"
#include "bayeslogit/inference/posterior.hpp"
#include "bayeslogit/model/prior_spec.hpp"

namespace bayeslogit {

// How the training data was read. New rows are read alike.
struct Provenance {
  std::vector<std::string> files;
  std::vector<std::string> missing_tokens;
  bool has_header = true;
  char decimal_mark = '.';
  Totals totals;
};

// A fitted model. It holds no training rows.
struct Model {
  Response response;
  Encoding encoding;
  PriorSettings prior;
  Method method = Method::laplace;
  Posterior posterior;  // over the working weights of Layout(encoding)
  std::optional<double> log_evidence;
  Provenance training;
};

}  // namespace bayeslogit
