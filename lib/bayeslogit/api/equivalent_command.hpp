// The words with which the program would do the same. A model keeps them, and so Python, the report and the program's
// advice can say how it was fitted.
#pragma once

#include "bayeslogit/v1/options.hpp"
#include "bayeslogit/v1/table.hpp"

namespace bayeslogit::api {

// The options must be valid.
std::vector<std::string> train_command(const std::vector<std::string>& files, const v1::TrainOptions& options,
                                       const v1::CsvOptions& csv);
std::vector<std::string> update_flags(const v1::UpdateOptions& options, const v1::CsvOptions& csv);

}  // namespace bayeslogit::api
