// Texts, results and models, as R's values.
#pragma once

#include <cpp11/list.hpp>
#include <cpp11/sexp.hpp>

#include "bayeslogit/commands/door.hpp"

namespace bayeslogit::r {

using Texts = std::vector<std::string>;

// Of one element of a character vector, in UTF-8.
std::string text_of(SEXP string);
Texts texts_of(SEXP strings);

cpp11::sexp vector_of(const Texts& texts);
// The columns that have keys.
cpp11::sexp data_frame_of(const ResultTable& table);
// Named by their keys.
cpp11::sexp entries_of(const Result& result);

// An external pointer that also holds the bytes of the model's file, so that the model survives saveRDS().
cpp11::sexp handle_of(std::shared_ptr<const Model> model);
std::shared_ptr<const Model> model_of(SEXP handle);

}  // namespace bayeslogit::r
