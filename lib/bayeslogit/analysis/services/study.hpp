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

// Where the training data is now, and how to read it. What is left empty is as it was in training.
struct StudySource {
  std::vector<InputTable> tables;
  std::optional<ReadOptions> reading;
  std::size_t memory = BlockStore::unlimited;
  std::vector<ColumnRequest> dividing_columns;  // as in NewDataRules
};

// Fails, saying what to do, if the data is missing or has changed.
Study open_study(const std::string& name, Model model, const StudySource& source, const Context& context);

NewDataRules rules_for(const Model& model);

}  // namespace bayeslogit
