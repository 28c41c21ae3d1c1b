// A saved model beside its training rows, read again and shown to be the same.
#pragma once

#include "bayeslogit/analysis/model/model.hpp"
#include "bayeslogit/data/design/new_data.hpp"

namespace bayeslogit {

struct Study {
  std::string name;  // the model's path, as typed
  Model model;
  Dataset data;  // the rows of all its batches, under its encoding
};

// `data` is where the training rows are now, and how to read them. Without tables, they are where the model says.
// Fails, saying what to do, if they are missing or have changed. `dividing` is as in NewDataRules.
Study open_study(const std::string& name, Model model, DataSource data, std::vector<ColumnRequest> dividing,
                 const Context& context);

NewDataRules rules_for(const Model& model);

}  // namespace bayeslogit
