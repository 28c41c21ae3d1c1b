#pragma once

#include <span>
#include <string>
#include "bayeslogit/analysis/model/model.hpp"

namespace bayeslogit {

// A posterior as the base64 arrays of the model file.

// A file may leave out the last of these if they are empty.
std::span<const std::string_view> array_names(bool has_groups);

// Both are in the order of those names. The second throws std::invalid_argument unless the arrays fit the model.
std::vector<std::string> encode_posterior(const Posterior& posterior);
void decode_posterior(std::span<const std::string_view> arrays, Model& model);

// A lower triangle as one such array, and back. A factor must also have a positive diagonal.
std::string encode_triangle(const Matrix& square);
Matrix decode_triangle(std::string_view text, Index size);
Cholesky decode_factor(std::string_view text, Index size);

}  // namespace bayeslogit
