#pragma once

#include "bayeslogit/data/design/new_data.hpp"

namespace bayeslogit {

// Rows to average over in place of the training rows, such as a census table.
struct OtherRows {
  DataSource source;
  std::optional<std::string> weights;
  std::vector<std::size_t> unread;  // columns of the model that every scenario sets, and so the file need not have
};

// The rows need no outcome. The dataset has the trained encoding, except that group terms may gain levels. Fails if a
// predictor has a level that training did not see.
Dataset read_other_rows(const OtherRows& rows, const Response& response, const Encoding& trained, NewDataRules rules,
                        Notes& notes, const Context& context);

}  // namespace bayeslogit
